r"""
A randomised policy takes action $a$ in state $s$ with chance `pi[s, a]`. Averaging over that choice
gives a Markov chain again:

$$r^\pi(s) = \sum_a \pi(a \mid s) \, r(s, a), \qquad
P^\pi(s, s') = \sum_a \pi(a \mid s) \, P(s' \mid s, a), \qquad V^\pi = r^\pi + \gamma P^\pi V^\pi.$$

**The rule.** Return $V^\pi$, of shape `(S,)`, within `1e-6`.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import Draws, Example, Tier, before, misunderstanding, rule, slip
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import gamma_fixed, lookahead_mistakes

TITLE = "Evaluate a randomised policy"
POINTS = 6
MINUTES = 20
ORDER = 2
USES: list[str] = []
TOLERANCE = 1e-6


def evaluate_random_policy(
    P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray
) -> np.ndarray:
    """V, of shape (S,), for chances pi of shape (S, A)."""
    P_pi = np.einsum("sa,ast->st", pi, P)
    r_pi = (pi * r).sum(axis=1)
    V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)
    return V


def expected(P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray) -> np.ndarray:
    return solvers.mixed_values(MDP(P, r, gamma), pi)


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
MIXED_P, MIXED_R = 'P_pi = np.einsum("sa,ast->st", pi, P)', "(pi * r).sum(axis=1)"
SOLVE = "V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)"

MISTAKES = [
    *gamma_fixed("evaluate", MIXED_P),
    *lookahead_mistakes("evaluate", MIXED_P),
    slip(
        "evaluate-sign",
        "Your values solve a system with one sign flipped. "
        "Move the terms of V = r + gamma P V again.",
        {"- gamma": "+ gamma"},
    ),
    misunderstanding(
        "evaluate-likeliest-action",
        "You evaluate the policy that always takes the likeliest action. What of the others?",
        before(MIXED_P, "pi = np.eye(len(P))[pi.argmax(axis=1)]"),
    ),
    misunderstanding(
        "evaluate-unweighted-rewards",
        "Your transitions follow the policy's chances, but your rewards do not. "
        "How are they averaged?",
        {MIXED_R: "r.mean(axis=1)"},
        {MIXED_R: "r.sum(axis=1)"},
    ),
    slip(
        "evaluate-rewards-averaged-twice",
        "Your rewards are too small, by the number of actions. What do the chances add up to?",
        {MIXED_R: "(pi * r).mean(axis=1)"},
    ),
    misunderstanding(
        "evaluate-unweighted-transitions",
        "Your rewards follow the policy's chances, but your transitions do not. "
        "Whose chances weight a row?",
        {MIXED_P: "P_pi = P.mean(axis=0)"},
        {'"sa,': '"ta,'},
    ),
    slip(
        "evaluate-transposed",
        "Your values are those of a chain whose matrix is transposed. Which state do you leave?",
        {"->st": "->ts"},
    ),
    slip(
        "evaluate-integer-dtype",
        "Your averages lose their fractions when P or r holds integers. "
        "Which dtype do they inherit?",
        {MIXED_P: f"{MIXED_P}.astype(P.dtype)"},
        {MIXED_R: f"{MIXED_R}.astype(r.dtype)"},
    ),
    rule(
        "evaluate-inexact",
        "Wherever your values fail they are close, but not within 1e-6. Does something stop early?",
        {"return V": "return V * (1 - gamma**1000)"},
        sign="close",
    ),
]

STYLES = {
    "evaluation by sweeps": {
        SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() > 1e-10:\n"
        "    V, old = r_pi + gamma * P_pi @ V, V"
    },
    "the inverse": {SOLVE: "V = np.linalg.inv(np.eye(len(r)) - gamma * P_pi) @ r_pi"},
}
