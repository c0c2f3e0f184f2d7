r"""
A plain `argmax` picks one of the best actions by the luck of rounding. It says more to find them
all.

**The rule.** With $Q(s, a) = r(s, a) + \sum_t P(t \mid s, a) \, V(t)$, return booleans of shape
`(S, A)` that mark each legal action whose $Q$ is within `tol` of the best *legal* one in its state.
The tolerance is absolute. A state with no legal action has none marked. Terminal states play no
part here. `V` is any vector, $Q$ can be as low as $-31{,}000$, and no gap that is checked lies near
`tol`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    before,
    misunderstanding,
    printed,
    require,
    rule,
    slip,
    table,
)
from gpikit_reference import episodes
from gpikit_reference.episodes import Episodic
from gpikit_solutions import quiz_numbers as quiz

TITLE = "Every best action"
POINTS = 8
MINUTES = 10
ORDER = 5
USES: list[str] = []


def best_actions(
    P: np.ndarray, r: np.ndarray, legal: np.ndarray, V: np.ndarray, tol: float
) -> np.ndarray:
    """Booleans, of shape (S, A): the legal actions that are within tol of the best."""
    Q = np.where(legal, r + (P @ V).T, -np.inf)
    best = Q.max(axis=1, keepdims=True)
    marked: np.ndarray = legal & (Q >= best - tol)
    return marked


def expected(
    P: np.ndarray, r: np.ndarray, legal: np.ndarray, V: np.ndarray, tol: float
) -> np.ndarray:
    gaps = episodes.shortfalls(Episodic(P, r, legal, np.zeros(len(V), bool)), V)
    episodes.require_clear_gaps(gaps, tol)
    return gaps < tol


def example(label: str, task: Episodic, V: np.ndarray, tol: float) -> Example:
    return Example(task.P, task.r, task.legal, V, tol, label=f"{label}, tol = {tol:g}")


def cases_gamblers(draws: Draws) -> Iterator[Example]:
    """tie-breaking: every stake that ties"""
    for goal in (8, 4 * draws.integer(3, 5)):
        task = episodes.gambler(goal, draws.integer(30, 45) / 100)
        yield example(f"a goal of {goal}, with V*", task, episodes.optimum(task), 1e-7)


def cases_tempting(draws: Draws) -> Iterator[Example]:
    """legal actions: the others pay more"""
    for S, A, low, high in (
        (3, 2, 1, 3),
        (4, 4, -3, 3),
        (6, 3, -9, -7),
        (12, 3, 1, 2),
        (4, 2, -30_000, -20_000),
    ):
        task = episodes.random_episodic(draws, S, A, 1, low, high)
        require(not task.legal.all(), "every action is legal")
        V = draws.decimals(-20, 0 if high < 0 else 20, S)
        yield example(f"S = {S}, A = {A}", task, V, 1e-7)


def cases_tolerances(draws: Draws) -> Iterator[Example]:
    """tie-breaking: the tolerance is the one given, and is absolute"""
    for level, tol in ((1, 0.01), (1, 1e-10), (50_000, 1e-5), (2, 4e-5)):
        gaps = np.array([0, tol / 20, 20 * tol, 100])[draws.uniforms(3, 4).argsort(axis=1)]
        task = Episodic(draws.distributions(4, 4, 3, 3), level - gaps, gaps >= 0, np.zeros(3, bool))
        yield example(f"rewards near {level}", task, np.zeros(3), tol)


MASK, NEAR = "np.where(legal, r + (P @ V).T, -np.inf)", "legal & (Q >= best - tol)"

MISTAKES = [
    rule(
        "best-illegal-marked",
        "You mark actions that are not legal. Where is `legal` used?",
        {MASK: "r + (P @ V).T", NEAR: "Q >= best - tol"},
    ),
    slip(
        "best-illegal-sets-the-bar",
        "An action that is not legal can be the best that the others are held against. "
        "When is it set aside?",
        {MASK: "r + (P @ V).T"},
    ),
    slip(
        "best-illegal-is-zero",
        "An action that is not legal is worth 0 in your code. What if all legal ones are worse?",
        {"-np.inf": "0"},
    ),
    slip(
        "best-small-penalty",
        "An action that is not legal sets the bar where all legal ones are very poor. "
        "Is its value low enough?",
        {"-np.inf": "-999"},
    ),
    slip(
        "best-no-legal-action",
        "In a state with no legal action you mark them all. Is -inf within tol of -inf?",
        {NEAR: "Q >= best - tol"},
    ),
    misunderstanding(
        "best-only-one",
        "You mark one action in each state. What if several tie?",
        {NEAR: "legal & (np.arange(len(P)) == Q.argmax(axis=1)[:, None])"},
        sign="verdicts",
    ),
    rule(
        "best-tolerance-fixed",
        "Your tolerance is the same whatever you are given. Where is `tol` used?",
        *(before("best = ", f"tol = {tol}") for tol in (1e-9, 1e-6)),
        *(before("best = ", f"tol = {tol}") for tol in (1e-3, 1e-12)),
    ),
    rule(
        "best-relative",
        "Your tolerance grows with the size of Q. The rule's is absolute: look at any `rtol`.",
        {NEAR: "legal & np.isclose(Q, best, atol=tol)"},
        {NEAR: "legal & np.isclose(Q, best)"},
        {"best - tol": "best - tol * abs(best)"},
    ),
    misunderstanding(
        "best-rewards-only",
        "You compare the immediate rewards. What is V for?",
        {"r + (P @ V).T": "r"},
    ),
    slip(
        "best-of-all-states",
        "You compare each action with the best of any state. Along which axis is the maximum?",
        {"Q.max(axis=1, keepdims=True)": "Q.max()"},
    ),
    rule(
        "best-exact-ties",
        "Only actions that equal the best to the last digit are marked. What is `tol` for?",
        {"best - tol": "best"},
    ),
    rule(
        "best-rounds-Q",
        "You seem to round Q before comparing. What should decide whether two are near enough?",
        {NEAR: "legal & (Q.round(5) == best.round(5))"},
    ),
    misunderstanding(
        "best-against-V",
        "You compare each Q with V. Must V be the best Q, for any V that you are given?",
        {NEAR: "legal & (abs(Q - V[:, None]) <= tol)"},
        {NEAR: "legal & (Q >= V[:, None] - tol)"},
    ),
    slip(
        "best-floor",
        "Where every Q is negative you mark nothing. What does your best-so-far start at?",
        {"keepdims=True": "keepdims=True, initial=0"},
    ),
    slip(
        "best-so-far",
        "You mark actions that were the best until a later one beat them. When is the best known?",
        {"Q.max(axis=1, keepdims=True)": "np.maximum.accumulate(Q, axis=1)"},
    ),
    slip(
        "best-wrong-side",
        "You mark every legal action, however poor. Which way round is your difference?",
        {"Q >= best - tol": "Q - best <= tol"},
    ),
]

STYLES = {
    "pure Python with lists": """
        def best_actions(P, r, legal, V, tol):
            marked = []
            for s, allowed in enumerate(legal):
                Q = {a: r[s][a] + np.dot(P[a][s], V) for a, ok in enumerate(allowed) if ok}
                marked.append([a in Q and max(Q.values()) - Q[a] <= tol for a in range(len(P))])
            return marked
    """,
    "isclose without rtol": {NEAR: "legal & np.isclose(Q, best, rtol=0, atol=tol)"},
    "zeros and ones for booleans": {"return marked": "return marked.astype(float)"},
    "einsum": {"(P @ V).T": "np.einsum('ast,t->sa', P, V)"},
}


def quiz_best_action(draws: Draws) -> QuizItem:
    """The best legal action"""
    V = quiz.different(draws, range(-30, 40, 10), 2)
    P = np.array([[[p, 1 - p], [0, 1]] for p in quiz.different(draws, range(1, 10), 5) / 10])
    r = np.array([quiz.different(draws, range(-9, 10), 5), np.zeros(5)])
    legal = np.array([draws.shuffled([False, True, True, True, True]), [True] * 5])
    Q = r[0] + P[:, 0] @ V
    require(np.diff(np.sort(Q)).min() > 0.5, "two actions tie")
    require(not legal[0, Q.argmax()], "the best action of all is legal")

    def marked(function: Callable[..., Any], *arguments: Any) -> str:
        return " and ".join(f"action {a}" for a in np.flatnonzero(function(*arguments)[0]))

    rows = [[a, "yes" if legal[0, a] else "no", r[0, a], *P[a, 0]] for a in range(5)]
    return QuizItem(
        text=f"V(X) = {printed(V[0])} and V(Y) = {printed(V[1])}, with no discount. State X has "
        f"these actions.{table(['action', 'legal', 'reward', 'to X', 'to Y'], rows)}"
        "Which action is best in X?",
        arguments=(P.round(1), r, legal, V, 1e-6),
        ask=marked,
        choices=[f"action {a}" for a in range(5)],
        working=f"Actions 0 to 4 have Q = {quiz.listed(Q)}, and action {Q.argmax()} is not legal.",
        mistakes=["best-illegal-marked", "best-rewards-only"],
        minutes=4,
        spare=True,
    )
