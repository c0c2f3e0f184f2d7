"""Study-planning problems with blackboard numbers, certified to be worth solving."""

import numpy as np

from gpikit.questions import Draws, require

from .mdps import MDP
from .solvers import action_gaps, optimum

STATES = range(2, 11)
ACTIONS = range(2, 6)
ROUNDS = 3  # the same for everyone, so that no student has more to do by hand
# The excess keeps a gap of exactly 0.05 from being decided by one machine's rounding.
LEAST_GAP = 0.05 + 1e-7


def draw_variant(draws: Draws, S: int, A: int) -> MDP:
    """One draw, which raises UnfitError unless it can be certified."""
    mdp = MDP(draws.distributions(20, A, S, S), draws.integers(0, 9, S, A).astype(float), 0.9)
    certify(mdp)
    return mdp


def certify(mdp: MDP) -> None:
    run = optimum(mdp)
    require(len(run.history) == ROUNDS, f"policy iteration does not take {ROUNDS} rounds")
    require(len(set(run.policy)) > 1, "the optimal policy is constant")
    sacrifices = mdp.r[np.arange(mdp.S), run.policy] < mdp.r.max(axis=1)
    require(sacrifices.any(), "the best immediate reward is optimal")
    gaps = [action_gaps(mdp, V).min() for _, V in run.history]
    require(min(gaps) >= LEAST_GAP, "an action gap is too small")
