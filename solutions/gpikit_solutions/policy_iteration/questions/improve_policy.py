r"""
A policy is **greedy** for $V$ if it takes an action of largest $Q$ in every state. The
**improvement theorem** says that if $\pi'$ is greedy for $V^\pi$, then $V^{\pi'} \ge V^\pi$ in
every state. It rests on two facts: $T^{\pi'}$ keeps order, and repeating it leads to $V^{\pi'}$.

Two actions that are equally good on paper can differ in their last digits on a computer. A greedy
step needs a rule that rounding cannot sway.

**The rule.** In each state, return the *lowest* action index whose $Q$ is within `1e-9` of the
best. The tolerance is absolute, however large $Q$ is. The same call always gives the same answer.
`P` is valid. Gaps up to `1e-11` are tested as ties and gaps from `1e-6` as real, with nothing
between. So a chain of near ties, in which each action is within `1e-9` of the next but the first is
not within `1e-9` of the best, is not tested.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    misunderstanding,
    printed,
    rule,
    slip,
    table,
)
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_ties
from gpikit_reference.mdps import MDP, random_mdp
from gpikit_solutions import models
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.policy_iteration import examples as shared
from gpikit_solutions.policy_iteration.mistakes import model_mistakes
from gpikit_solutions.policy_iteration.questions.q_from_v import q_from_v

TITLE = "Improve a policy"
POINTS = 6
MINUTES = 20
ORDER = 4
USES = ["check_transitions", "q_from_v"]
TOLERANCE = 1e-6


def improve_policy(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    """The policy, of shape (S,), that is greedy for V."""
    Q = q_from_v(P, r, gamma, V)
    best = Q.max(axis=1, keepdims=True)
    tied = best - Q <= 1e-9
    policy: np.ndarray = tied.argmax(axis=1)  # the first True in each row
    return policy


def expected(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    action_values = solvers.action_values(MDP(P, r, gamma), V)
    require_clear_ties(action_values)
    return solvers.first_best(action_values)


def cases_study(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the study-planning MDP"""
    return shared.lookaheads_on_the_study_mdp(draws, tier)


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: other sizes and dtypes"""
    return shared.lookaheads_of_other_sizes(draws)


def cases_signs(draws: Draws) -> Iterator[Example]:
    """correctness: other discounts and signs"""
    return shared.lookaheads_of_other_signs(draws)


def staged(draws: Draws, label: str, level: float, gaps: list[float]) -> list[Example]:
    """Return one call twice. In each state a later action leads an earlier one by a gap."""
    rows = []
    for gap in gaps:
        early = draws.integer(1, 2)
        row = level - draws.decimals(1, 3, 4)
        row[[early, draws.integer(early + 1, 3)]] = level - gap / 2, level + gap / 2
        rows.append(row)
    S = len(rows)
    mdp = MDP(np.stack([draws.distributions(20, S, S)] * 4), np.array(rows), 0.5)
    return [shared.example(label, mdp, np.zeros(S))] * 2


def cases_exact_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: exact ties, on repeated calls"""
    yield from staged(draws, "two best actions, neither of them action 0", 2, [0] * 4)
    mdp = models.doubled(random_mdp(draws, 5, 2, 0.7))
    yield from [shared.example("every action twice", mdp, draws.decimals(-9, 9, 5))] * 3
    flat = MDP(draws.distributions(4, 3, 4, 4), np.ones((4, 3)), 0.5)
    yield from [shared.example("all actions tie", flat, np.full(4, 2.0))] * 3


def cases_rounding(draws: Draws) -> Iterator[Example]:
    """tie-breaking: rounding ties and small real gaps"""
    yield from staged(draws, "a lead below 1e-11 is a tie", 3, [1e-13, 1e-12, 8e-12])
    yield from staged(draws, "ties at Q near 0", 0, [1e-13, 1e-12, 8e-12])
    # Rounding Q to some number of decimals splits a tie that lies across a half.
    for digits in (6, 7, 8, 9, 10):
        half = 1 + 0.5 * 10**-digits
        yield from staged(draws, f"ties across decimal {digits}", half, [4e-12] * 2)
    yield from staged(draws, "a lead of 2e-6 or more is real", 3, [2e-6, 2e-5, 2e-3])
    yield from staged(draws, "a lead of 2e-6 is real where Q is near 0", 0, [2e-6] * 2)
    yield from staged(draws, "a lead of 2e-6 is real even where Q is large", 50_000, [2e-6] * 2)


# Pieces of the model answer, which the edits below replace.
LOOK, TIED = "Q = q_from_v(P, r, gamma, V)", "best - Q <= 1e-9"
FIRST = "tied.argmax(axis=1)"
LAST = "len(P) - 1 - tied[:, ::-1].argmax(axis=1)"

MISTAKES = [
    *model_mistakes("improve", LOOK),
    slip(
        "improve-floor",
        "Where every Q is very low you fall back on action 0. What does your best-so-far start at?",
        *(
            {TIED: f"({TIED}) & (Q > {floor})"}
            for floor in ("1e-9", "0", "-1", "-100", "-1000", "-9999")
        ),
    ),
    slip(
        "improve-last-positive",
        "You pick the last action whose Q is positive. Is your best-so-far ever updated?",
        {TIED: "Q > 0", FIRST: f"np.where(tied.any(axis=1), {LAST}, 0)"},
    ),
    slip(
        "improve-best-not-updated",
        "You pick the last action that beats one fixed rival. Is your best-so-far ever updated?",
        {TIED: "Q > Q[:, :1] + 1e-9", FIRST: f"np.where(tied.any(axis=1), {LAST}, 0)"},
        {TIED: "Q > -np.inf", FIRST: LAST},
    ),
    slip(
        "improve-compares-neighbours",
        "You pick the last action that beats the one just before it. Which rival must it beat?",
        {
            TIED: "np.diff(Q, axis=1, prepend=-np.inf) > 1e-9",
            FIRST: LAST,
        },
    ),
    rule(
        "improve-last-on-tie",
        "Among tied actions you pick the highest index. Which one is asked for?",
        {FIRST: LAST},
        {FIRST: LAST, "<= 1e-9": "<= 0"},
    ),
    rule(
        "improve-random-on-tie",
        "The same call gives different answers when actions tie. What should settle a tie?",
        {FIRST: "np.array([np.random.choice(np.flatnonzero(row)) for row in tied])"},
        sign="unsteady",
    ),
    rule(
        "improve-no-tolerance",
        "A lead as small as rounding error wins in your code. How close must two Q be to tie?",
        {"<= 1e-9": "<= 0"},
        {"1e-9": "1e-12"},
    ),
    rule(
        "improve-wide-tolerance",
        "You treat small but real leads as ties. How wide is your tolerance?",
        *({"1e-9": f"1e-{k}"} for k in (2, 3, 4, 5)),
    ),
    rule(
        "improve-relative-tolerance",
        "Your tolerance grows with the size of Q. The rule's is absolute: "
        "look at any `rtol` default.",
        {TIED: "np.isclose(Q, best)"},
        {TIED: "np.isclose(Q, best, atol=1e-9)"},
        {"1e-9": "1e-9 * abs(best)"},
        {"1e-9": "1e-9 * np.maximum(1, abs(best))"},
    ),
    rule(
        "improve-rounds-Q",
        "You seem to round Q before comparing. Can two almost equal numbers round differently?",
        *({FIRST: f"Q.round({digits}).argmax(axis=1)"} for digits in (6, 7, 8, 9, 10)),
    ),
    misunderstanding(
        "improve-rewards-only",
        "You pick the best immediate reward. What is V for?",
        {LOOK: "Q = r"},
        {LOOK: "Q = r", "<= 1e-9": "<= 0"},
        common=True,
    ),
    misunderstanding(
        "improve-no-rewards",
        "You pick the best next-state value and ignore what is earned now. What is in Q?",
        {LOOK: "Q = (P @ V).T"},
        {LOOK: "Q = gamma * (P @ V).T"},
    ),
    slip(
        "improve-no-discount",
        "Your choices are those of an undiscounted lookahead. Where is gamma?",
        {LOOK: "Q = r + (P @ V).T"},
    ),
    misunderstanding(
        "improve-beats-V",
        "You pick the first action whose Q reaches V. With what should Q be compared?",
        {TIED: "Q >= V[:, None] - 1e-9"},
    ),
    slip(
        "improve-minimises",
        "You pick the worst action. Are these rewards or costs?",
        {LOOK: "Q = -q_from_v(P, r, gamma, V)"},
    ),
    slip(
        "improve-wrong-axis",
        "You pick a state for each action. Along which axis of Q do the actions lie?",
        {LOOK: f"{LOOK}.T"},
    ),
    slip(
        "improve-global-best",
        "You compare with the best Q of all states together. Whose best should each state use?",
        {"Q.max(axis=1, keepdims=True)": "Q.max()"},
    ),
    slip(
        "improve-skips-action",
        "One action is never considered. Where do your loop's bounds lie?",
        {LOOK: f"{LOOK}[:, : max(1, len(P) - 1)]"},
    ),
    slip(
        "improve-changes-arguments",
        "An array that you were given is different afterwards. Which line writes into it, "
        "or into a view?",
        {"return policy": "V[:] = best[:, 0]\nreturn policy"},
        sign="changed",
    ),
]

STYLES = {
    "pure Python with lists": """
        def improve_policy(P, r, gamma, V):
            rows = q_from_v(P, r, gamma, V)
            return [min(a for a, q in enumerate(row) if q >= max(row) - 1e-9) for row in rows]
    """,
    "a running best": """
        def improve_policy(P, r, gamma, V):
            policy = np.zeros(len(V), dtype=np.int32)
            for s, row in enumerate(q_from_v(P, r, gamma, V)):
                for a, q in enumerate(row):
                    if q > row[policy[s]] + 1e-9:
                        policy[s] = a
            return policy
    """,
    "isclose without rtol": {"best - Q <= 1e-9": "np.isclose(Q, best, rtol=0, atol=1e-9)"},
    "float policies": {"return policy": "return policy.astype(float)"},
    "unsigned bytes": {"return policy": "return policy.astype(np.uint8)"},
    "tuples": {"return policy": "return tuple(policy)"},
    "a lambda and a decorator": """
        def as_array(function):
            return lambda *arguments: np.array(function(*arguments))

        @as_array
        def improve_policy(P, r, gamma, V):
            return [np.flatnonzero(q.max() - q < 1e-9)[0] for q in q_from_v(P, r, gamma, V)]
    """,
}


def quiz_greedy(draws: Draws) -> QuizItem:
    """A greedy step"""
    gamma, V = 0.5, quiz.different(draws, range(-20, 50, 10), 2)
    to_x = quiz.different(draws, range(1, 5), 4) / 5
    P = np.array([[[p, 1 - p], [0, 1]] for p in to_x])
    # The rewards are whatever gives these Q. If the best always tied, or never had the largest
    # reward, the answer could be found by striking rows out.
    gaps = draws.integers(1, 3, 4)
    best = draws.shuffled(range(4))[: draws.choice([1, 1, 2])]
    gaps[best] = 0
    Q = draws.integer(12, 24) - gaps
    r = np.array([np.round(Q - gamma * P[:, 0] @ V), np.zeros(4)])
    without_a_tie = draws.choice(["improve-rewards-only", "improve-no-rewards"])
    mistake = "improve-last-on-tie" if len(best) > 1 else without_a_tie
    order = draws.shuffled(range(4))
    rows = table(["action", "reward", "to X", "to Y"], [[a, r[0, a], *P[a, 0]] for a in order])
    return QuizItem(
        text=f"State X has four actions. V(X) = {printed(V[0])}, V(Y) = {printed(V[1])} and "
        f"{quiz.GAMMA} = {gamma}.{rows}A tie goes to the lowest index. "
        "Which action does the greedy step pick in X?",
        arguments=(P, r, gamma, V),
        ask=lambda function, *arguments: f"action {function(*arguments)[0]}",
        choices=[f"action {a}" for a in order],
        working=f"Actions 0 to 3 have Q = {quiz.listed(Q)}.",
        mistakes=[mistake],
        minutes=2.5,
    )
