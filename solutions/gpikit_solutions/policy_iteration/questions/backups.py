r"""
`my_big_P` and `my_big_r` are a random MDP with $S = 5$ states and $A = 3$ actions. Use `my_gamma`.
One **backup** is the computation of one $Q(s, a)$. Count the backups that two methods need. Both
sweep synchronously from $V = 0$ until a sweep changes every value by less than `1e-3`, and that
last sweep counts.

- **Policy iteration:** take the policies in the history of `policy_iteration`, started from action
  0 everywhere. Evaluate each by sweeps, from zero again, at $S$ backups a sweep. Add $SA$ backups
  for each policy's improvement step.
- **Value iteration:** sweep $V \leftarrow TV$, at $SA$ backups a sweep.

Set `backups_needed` to `[policy iteration, value iteration]`.
"""

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_run, require_clear_stop
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_brief
from gpikit_solutions.story import Numbers, with_public_shapes

TITLE = "Policy iteration against value iteration"
POINTS = 3
MINUTES = 15
ORDER = 13


SOLUTION = '''
def count_sweeps(choose):
    """`choose` takes one value for each state out of Q."""
    V, count, change = np.zeros(5), 0, np.inf
    while change >= 1e-3:
        new = choose(np.asarray(q_from_v(my_big_P, my_big_r, my_gamma, V)))
        V, count, change = new, count + 1, np.abs(new - V).max()
    return count


visited = policy_iteration(my_big_P, my_big_r, my_gamma, np.zeros(5, dtype=int))[2]
backups_needed = [
    sum(5 * count_sweeps(lambda Q: Q[range(5), np.intp(policy)]) + 15 for policy, _ in visited),
    15 * count_sweeps(lambda Q: Q.max(axis=1)),
]
'''


TOL = 1e-3


def big_mdp(problem: Numbers) -> MDP:
    return MDP(problem["big_P"], problem["big_r"], problem["gamma"])


def sweeps_from_zero(mdp: MDP, margin: float) -> int:
    """Return how many sweeps value iteration takes, if no change is within the margin of TOL."""
    V, changes = np.zeros(mdp.S), [np.inf]
    while changes[-1] >= TOL:
        V, old = solvers.action_values(mdp, V).max(axis=1), V
        changes.append(abs(V - old).max())
    require_clear_stop(changes, TOL, margin)
    return len(changes) - 1


def counted(mdp: MDP, margin: float) -> list[int]:
    """Return the backups of policy iteration, and of value iteration."""
    states, pairs = np.arange(mdp.S), mdp.S * mdp.A
    by_policies = 0
    for policy, _ in solvers.optimum(mdp).history:
        without_choice = MDP(mdp.P[policy, states][None], mdp.r[states, policy][:, None], mdp.gamma)
        by_policies += mdp.S * sweeps_from_zero(without_choice, margin) + pairs
    return [by_policies, pairs * sweeps_from_zero(mdp, margin)]


def answers(problem: Numbers) -> dict[str, Answer]:
    return with_public_shapes({"backups_needed": counted(big_mdp(problem), margin=0)})


def certify(problem: Numbers) -> None:
    mdp = big_mdp(problem)
    require_brief(mdp, TOL)
    require_clear_run(mdp, solvers.optimum(mdp))
    counted(mdp, margin=1e-6)
