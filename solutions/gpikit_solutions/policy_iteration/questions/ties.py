"""
In `twin_P` and `twin_r`, every action `a` has an exact copy `a + len(my_actions)`, so every best
action ties with its copy. From `my_start`, make exactly 30 steps of evaluating and improving on
this model, without stopping early. Count the steps after which the policy differs from the one
before (at first, from `my_start`), under two rules:

- **Fixed:** the policy that `improve_policy` returns.
- **Random:** the same, except that in step `k` (from 0) state `s` takes the copy of that action
  wherever `coins[k, s] >= 0.5`.

Set `policy_changes` to the two counts, `[fixed, random]`. Do the values differ between the rules?
"""

from typing import Any

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_agreement
from gpikit_solutions.story import Numbers, mdp_of, supplied_draws, with_public_shapes

TITLE = "Random against fixed tie-breaking"
POINTS = 3
MINUTES = 15
ORDER = 9


SOLUTION = """
def count_changes(takes_copy):
    policy, changes = my_start, 0
    for copies in takes_copy:
        V = evaluate_policy(twin_P, twin_r, my_gamma, policy)
        improved = improve_policy(twin_P, twin_r, my_gamma, V) + len(my_actions) * copies
        changes += not np.array_equal(improved, policy)
        policy = improved.astype(int)
    return changes


policy_changes = [count_changes(coins < 0), count_changes(coins >= 0.5)]
"""


STEPS = 30


def changes_with(mdp: MDP, takes_copy: np.ndarray) -> int:
    """Return how often the policy changes, with every action listed twice."""
    policies = [mdp.first_actions()]
    for copies in takes_copy:
        best = solvers.greedy(mdp, solvers.values(mdp, policies[-1] % mdp.A))
        policies.append(best + mdp.A * copies.astype(int))
    return int(np.diff(policies, axis=0).any(axis=1).sum())


def solve(mdp: MDP, seed: int) -> dict[str, Any]:
    never = np.zeros((STEPS, mdp.S), dtype=bool)
    by_coin = supplied_draws(seed, STEPS, mdp.S) >= 0.5
    return {"policy_changes": [changes_with(mdp, never), changes_with(mdp, by_coin)]}


def answers(problem: Numbers) -> dict[str, Answer]:
    return with_public_shapes(solve(mdp_of(problem), problem["seed"]))


def certify(problem: Numbers) -> None:
    require_agreement(mdp_of(problem), lambda mdp: solve(mdp, problem["seed"]))
