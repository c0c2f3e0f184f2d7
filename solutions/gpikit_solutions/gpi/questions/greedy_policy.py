"""
Every method below improves in the same way, so write that step once.

**The rule.** For each row of `Q`, return the *lowest* action index whose entry is within `1e-9` of
the row's largest. The tolerance is absolute. Gaps up to `1e-11` are tested as ties and gaps from
`1e-6` as real, with nothing between. So a chain of near ties, in which each action is within `1e-9`
of the next but the first is not within `1e-9` of the largest, is not tested. "Greedy" means this
rule throughout.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import Draws, Example, before, rule, slip
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_ties
from gpikit_solutions.gpi import examples as shared

TITLE = "The greedy step"
POINTS = 3
MINUTES = 10
ORDER = 1
USES: list[str] = []
TOLERANCE = 1e-6


def greedy_policy(Q: np.ndarray) -> np.ndarray:
    """S action indices, from Q of shape (S, A)."""
    near_best = Q >= Q.max(axis=1, keepdims=True) - 1e-9
    policy: np.ndarray = near_best.argmax(axis=1)
    return policy


def expected(Q: np.ndarray) -> np.ndarray:
    require_clear_ties(Q)
    return solvers.first_best(Q)


def example(label: str, Q: np.ndarray) -> Example:
    return Example(Q, label=label)


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: sizes, signs and dtypes"""
    return shared.tables_of_all_sizes(draws, example)


def cases_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: ties and small gaps, on repeated calls"""
    return shared.tables_with_ties(draws, example)


# Pieces of the model answer, which the edits below replace.
FIRST, NEAR = "near_best.argmax(axis=1)", "Q >= Q.max(axis=1, keepdims=True) - 1e-9"
LAST = "Q.shape[1] - 1 - near_best[:, ::-1].argmax(axis=1)"

MISTAKES = [
    rule(
        "greedy-no-tolerance",
        "A lead as small as rounding error wins in your code. How close must two Q be to tie?",
        {" - 1e-9": ""},
        {"1e-9": "1e-12"},
    ),
    rule(
        "greedy-last-on-tie",
        "Among tied actions you pick the highest index. Which one is asked for?",
        {FIRST: LAST},
        {FIRST: LAST, " - 1e-9": ""},
    ),
    rule(
        "greedy-random-on-tie",
        "The same call gives different answers when actions tie. What should settle a tie?",
        {FIRST: "np.array([np.random.choice(np.flatnonzero(row)) for row in near_best])"},
        sign="unsteady",
    ),
    rule(
        "greedy-relative-tolerance",
        "Your tolerance grows with the size of Q. The rule's is absolute: "
        "look at any `rtol` default.",
        {NEAR: "np.isclose(Q, Q.max(axis=1, keepdims=True))"},
        {NEAR: "np.isclose(Q, Q.max(axis=1, keepdims=True), atol=1e-9)"},
        {"- 1e-9": "- 1e-9 * abs(Q).max(axis=1, keepdims=True)"},
    ),
    rule(
        "greedy-rounds-Q",
        "You seem to round Q before comparing. Can two almost equal numbers round differently?",
        *({FIRST: f"Q.round({digits}).argmax(axis=1)"} for digits in range(6, 11)),
    ),
    slip(
        "greedy-wrong-axis",
        "You pick a state for each action. Along which axis of Q do the actions lie?",
        {NEAR: "Q.T >= Q.max(axis=0)[:, None] - 1e-9"},
    ),
    slip(
        "greedy-floor",
        "Where every Q is negative you fall back on action 0. What does your best-so-far start at?",
        *({NEAR: f"({NEAR}) & (Q > {floor})"} for floor in (0, 1e-9, -1)),
    ),
    rule(
        "greedy-wide-tolerance",
        "You treat small but real leads as ties. How wide is your tolerance?",
        *({"1e-9": f"1e-{k}"} for k in (2, 5)),
    ),
    slip(
        "greedy-minimises",
        "You pick the worst action. Are these rewards or costs?",
        before(f"near_best = {NEAR}", "Q = -Q"),
    ),
    slip(
        "greedy-global-best",
        "You compare with the best Q of all states together. Whose best should each state use?",
        {"Q.max(axis=1, keepdims=True)": "Q.max()"},
    ),
    slip(
        "greedy-skips-action",
        "One action is never considered. Where do your loop's bounds lie?",
        before(f"near_best = {NEAR}", "Q = Q[:, : max(1, Q.shape[1] - 1)]"),
    ),
]

STYLES = {
    "pure Python with lists": """
        def greedy_policy(Q):
            return [next(a for a, q in enumerate(row) if max(row) - q <= 1e-9) for row in Q]
    """,
    "a running best": """
        def greedy_policy(Q):
            policy = np.zeros(len(Q), dtype=int)
            for s, a in np.ndindex(Q.shape):
                if Q[s, a] > Q[s, policy[s]] + 1e-9:
                    policy[s] = a
            return policy
    """,
    "float policies and counts": {"return policy": "return policy.astype(float)"},
}
