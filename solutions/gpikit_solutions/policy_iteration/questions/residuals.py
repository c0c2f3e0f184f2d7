r"""
Run exact policy iteration. Set `residual_by_round` to the Bellman residual
$\lVert TV - V \rVert_\infty$ of each `V` in its history, in order. Why must the last one be zero?
"""

from typing import Any

from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_agreement
from gpikit_solutions.story import Numbers, mdp_of

TITLE = "The Bellman residual"
POINTS = 3
MINUTES = 15
ORDER = 11
TELLING = True


SOLUTION = """
residual_by_round = [
    np.abs(np.max(q_from_v(my_P, my_r, my_gamma, V), axis=1) - V).max()
    for _, V in policy_iteration(my_P, my_r, my_gamma, my_start)[2]
]
"""


def answers(problem: Numbers) -> dict[str, Any]:
    return solve(mdp_of(problem))


def solve(mdp: MDP) -> dict[str, Any]:
    history = solvers.optimum(mdp).history
    return {"residual_by_round": [solvers.residual(mdp, V) for _, V in history]}


def certify(problem: Numbers) -> None:
    require_agreement(mdp_of(problem), solve)
