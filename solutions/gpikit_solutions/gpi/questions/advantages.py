r"""
The advantage $Q^\pi(s, a) - V^\pi(s)$, where $Q^\pi$ is the lookahead from $V^\pi$, says how much
better an action is than the policy's own average. Any policy whose average advantage is nowhere
negative is at least as good, so a small move towards the best actions is an improvement too.

**The rule.** Return the advantages, of shape `(S, A)`. As $V^\pi$ enters twice, `1e-5` is close
enough.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import Draws, Example, Tier, misunderstanding, slip
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import lookahead_mistakes
from gpikit_solutions.gpi.questions.evaluate_random_policy import evaluate_random_policy

TITLE = "Advantages"
POINTS = 5
MINUTES = 15
ORDER = 3
USES = ["evaluate_random_policy"]
TOLERANCE = 1e-5


def advantages(P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray) -> np.ndarray:
    """Q - V under pi, of shape (S, A)."""
    V = np.asarray(evaluate_random_policy(P, r, gamma, pi))
    Q = r + gamma * (P @ V).T
    gains: np.ndarray = Q - V[:, None]
    return gains


def expected(P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray) -> np.ndarray:
    mdp = MDP(P, r, gamma)
    values = solvers.mixed_values(mdp, pi)
    leads: np.ndarray = solvers.action_values(mdp, values) - values[:, None]
    return leads


def cases_two_states(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the two-state MDP"""
    yield shared.with_a_random_policy(draws, *shared.two_state_mdp(draws, tier))


def cases_others(draws: Draws) -> Iterator[Example]:
    """correctness: other sizes, discounts and signs"""
    for label, mdp in shared.other_mdps(draws):
        yield shared.with_a_random_policy(draws, label, mdp)


def cases_distant(draws: Draws) -> Iterator[Example]:
    """correctness: a discount near 1"""
    yield shared.with_a_random_policy(draws, *shared.distant_mdp(draws))


# Pieces of the model answer, which the edits below replace.
BASELINE = "Q - V[:, None]"

MISTAKES = [
    misunderstanding(
        "advantage-no-baseline",
        "You return Q itself. An advantage is a gain over what?",
        {BASELINE: "Q"},
    ),
    misunderstanding(
        "advantage-wrong-baseline",
        "You compare Q with its largest or its plain mean. "
        "What does the policy itself get in a state?",
        {BASELINE: "Q - Q.max(axis=1, keepdims=True)"},
        {BASELINE: "Q - Q.mean(axis=1, keepdims=True)"},
    ),
    slip(
        "advantage-sign",
        "Your advantages have the wrong sign. Is a good action above zero, or below?",
        {BASELINE: "V[:, None] - Q"},
    ),
    slip(
        "advantage-broadcast",
        "V is being subtracted along the actions. Which axis of Q are the states?",
        {BASELINE: "Q - V"},
    ),
    slip(
        "advantage-integer-dtype",
        "Your result loses its fractions when r holds integers. "
        "Which dtype does your table inherit?",
        {BASELINE: f"({BASELINE}).astype(r.dtype)"},
        {BASELINE: "Q.astype(r.dtype) - V[:, None]"},
    ),
    slip(
        "advantage-no-discount",
        "Your Q counts the future at full worth. Where is gamma?",
        {"r + gamma * ": "r + "},
    ),
    *lookahead_mistakes("advantage", "Q = r + gamma * (P @ V).T"),
]

STYLES = {
    "a baseline from Q": {"Q - V[:, None]": "Q - (pi * Q).sum(axis=1, keepdims=True)"},
}
