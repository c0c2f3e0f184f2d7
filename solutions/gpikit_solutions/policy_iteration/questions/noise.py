"""
In practice $V^*$ is estimated. A state's **action gap** is the lead of its best $Q$ over its second
best, both computed from $V^*$. Set `action_gaps` to the gap in each state.

Each of the 25 rows of `noise` is one pattern of error. For each level in `noise_levels`, count the
rows for which the policy greedy for `V + level * row`, where `V` is $V^*$, differs from the optimal
policy in at least one state. Set `flips_by_level` to the four counts.
"""

from typing import Any

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_agreement
from gpikit_solutions.story import Numbers, mdp_of, supplied_draws, with_public_shapes

TITLE = "Noisy values and action gaps"
POINTS = 3
MINUTES = 15
ORDER = 12
TELLING = True


SOLUTION = """
best_policy, V_star, _ = policy_iteration(my_P, my_r, my_gamma, my_start)
ranked = np.sort(q_from_v(my_P, my_r, my_gamma, V_star), axis=1)
action_gaps = ranked[:, -1] - ranked[:, -2]
flips_by_level = [
    sum(
        not np.array_equal(improve_policy(my_P, my_r, my_gamma, V_star + level * row), best_policy)
        for row in noise
    )
    for level in noise_levels
]
"""


# The lesson states each of these.
LEVELS, TRIALS = (0.3, 1, 3, 10), 25


def estimates(V: np.ndarray, seed: int) -> np.ndarray:
    """Return V with noise, by level, trial and state."""
    noise = 2 * supplied_draws(seed, TRIALS, len(V)) - 1
    noisy: np.ndarray = V + np.multiply.outer(LEVELS, noise)
    return noisy


def flips(mdp: MDP, best: solvers.Run, seed: int) -> list[int]:
    """Return, for each level, in how many trials the greedy policy is not the optimal one."""
    policies = solvers.first_best(solvers.each_action_values(mdp, estimates(best.V, seed)))
    return [int(count) for count in (policies != best.policy).any(axis=-1).sum(axis=-1)]


def solve(mdp: MDP, seed: int) -> dict[str, Any]:
    best = solvers.optimum(mdp)
    gaps = solvers.action_gaps(mdp, best.V)
    return {"action_gaps": gaps, "flips_by_level": flips(mdp, best, seed)}


def answers(problem: Numbers) -> dict[str, Answer]:
    return with_public_shapes(solve(mdp_of(problem), problem["seed"]))


def certify(problem: Numbers) -> None:
    require_agreement(mdp_of(problem), lambda mdp: solve(mdp, problem["seed"]))
