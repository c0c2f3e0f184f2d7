r"""
A learner finds out only about actions that it takes. So with chance $\varepsilon$ it draws
uniformly from *all* $A$ actions, the greedy one included. Otherwise it takes the greedy action.

**The rule.** Return the chance of each action in each state, of shape `(S, A)`, for
$0 \le \varepsilon \le 1$. Each state has one greedy action, by the tie rule above.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    before,
    misunderstanding,
    require,
    rule,
    slip,
    table,
)
from gpikit_reference import learning
from gpikit_reference.margins import require_clear_ties
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.questions.greedy_policy import greedy_policy

TITLE = "Explore a little"
POINTS = 5
MINUTES = 15
ORDER = 7
USES = ["greedy_policy"]
TOLERANCE = 1e-6


def epsilon_greedy(Q: np.ndarray, epsilon: float) -> np.ndarray:
    """Chances pi, of shape (S, A)."""
    S, A = Q.shape
    pi = np.full((S, A), epsilon / A)
    best = np.asarray(greedy_policy(Q), dtype=int)
    pi[np.arange(S), best] += 1 - epsilon
    return pi


def expected(Q: np.ndarray, epsilon: float) -> np.ndarray:
    require_clear_ties(Q)
    return learning.exploring(Q, epsilon)


def example(draws: Draws, label: str, Q: np.ndarray) -> Example:
    extremes: dict[tuple[int, ...], float] = {(1, 3): 1.0, (2, 5): 0.0}
    epsilon = extremes.get(Q.shape, draws.integer(5, 45) / 100)
    return Example(Q, epsilon, label=f"{label}, epsilon = {epsilon}")


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: sizes, signs and dtypes"""
    return shared.tables_of_all_sizes(draws, partial(example, draws))


def cases_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: ties and small gaps, on repeated calls"""
    return shared.tables_with_ties(draws, partial(example, draws))


# Pieces of the model answer, which the edits below replace.
SHARE, REST = "epsilon / A", "+= 1 - epsilon"

MISTAKES = [
    misunderstanding(
        "epsilon-wrong-share",
        "You spread epsilon over the other actions alone. "
        "Can a random draw pick the greedy action too?",
        {SHARE: "epsilon / max(1, A - 1)", REST: "= 1 - epsilon"},
        {SHARE: "epsilon / max(1, A - 1)", REST: "= 1 - epsilon if A > 1 else 1"},
        {SHARE: "epsilon / (A - 1)", REST: "= 1 - epsilon"},
    ),
    slip(
        "epsilon-not-a-distribution",
        "Your rows do not sum to 1. "
        "Add up each action's chance from exploring and from exploiting.",
        {REST: "= 1 - epsilon"},
        {SHARE: "float(epsilon)"},
        {SHARE: "float(epsilon)", REST: "= 1 - epsilon"},
        {SHARE: "epsilon / S"},
    ),
    slip(
        "epsilon-reversed",
        "You explore with chance 1 - epsilon. Which policy does epsilon = 0 give?",
        before("S, A = Q.shape", "epsilon = 1 - epsilon"),
    ),
    rule(
        "epsilon-plain-argmax",
        "A lead as small as rounding error wins here. Is your tie rule used?",
        {"greedy_policy(Q)": "Q.argmax(axis=1)"},
    ),
    rule(
        "epsilon-shares-ties",
        "You share the greedy part among tied actions. To which one does the rule give it?",
        *(
            {
                f"pi[np.arange(S), best] {REST}": f"tied = Q >= Q.max(axis=1)[:, "
                f"None] - {tol}\npi += (1 - epsilon) * tied / tied.sum(axis=1)[:, None]"
            }
            for tol in (0, 1e-9)
        ),
    ),
]

STYLES = {
    "a mixture of two policies": """
        def epsilon_greedy(Q, eps):
            return (1 - eps) * np.eye(Q.shape[1])[greedy_policy(Q)] + eps / Q.shape[1]
    """,
}


def quiz_exploring(draws: Draws) -> QuizItem:
    """Exploring"""
    A = draws.choice([3, 4, 5, 6])
    epsilon = A * draws.integer(2, 90 // A) / 100  # so that each action's share has two decimals
    Q = quiz.different(draws, range(-5, 10), 1, A)
    best, twin = sorted(draws.shuffled(range(A))[:2])
    Q[0, [best, twin]] = Q.max()
    require((Q == Q.max()).sum() == 2, "three actions tie")
    asked = draws.choice([best, twin])
    visits = 100 * draws.integer(2, 9)  # a chance alone has too few values to be hard to guess
    share = f"{epsilon} / {A}"
    chance = f"1 &minus; {epsilon} + {share}" if asked == best else share
    rows = table(["action", *range(A)], [["Q", *Q[0]]])
    return QuizItem(
        text=f"One state has these action values.{rows}Of tied actions, only the one with the "
        f"lowest index is greedy. In {visits} visits, how many times on average does the "
        f"&epsilon;-greedy policy take action {asked}, if &epsilon; = {epsilon}?",
        arguments=(Q, epsilon),
        ask=lambda function, *arguments: visits * function(*arguments)[0, asked],
        working=f"The tie goes to action {best}, so the chance on each visit is {chance}.",
        mistakes=["epsilon-wrong-share", "epsilon-reversed", "epsilon-shares-ties"],
        minutes=1.5,
    )
