"""
Run modified policy iteration with `tol = 1e-3`, for $m = 1, 2, 5, 10$. Set `rounds_by_m` to the
four lengths of the history. A small $m$ may well make the fewest sweeps in all. But every round
also maximises over all $A$ actions, which costs as much as $A$ sweeps. Which $m$ is cheapest then?
"""

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_of_the_tolerance, require_clear_stop
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_brief
from gpikit_solutions.story import Numbers, mdp_of, with_public_shapes

TITLE = "How many sweeps a round?"
POINTS = 3
MINUTES = 15
ORDER = 10


SOLUTION = """
rounds_by_m = [
    len(modified_policy_iteration(my_P, my_r, my_gamma, my_start, m, 1e-3)[2])
    for m in (1, 2, 5, 10)
]
"""


SWEEPS, TOL = (1, 2, 5, 10), 1e-3


def with_each_m(mdp: MDP) -> list[solvers.Run]:
    return [solvers.iterate_modified(mdp, mdp.first_actions(), m, TOL) for m in SWEEPS]


def answers(problem: Numbers) -> dict[str, Answer]:
    runs = with_each_m(mdp_of(problem))
    return with_public_shapes({"rounds_by_m": [len(run.history) for run in runs]})


def certify(problem: Numbers) -> None:
    mdp = mdp_of(problem)
    require_brief(mdp, TOL)
    for run in with_each_m(mdp):
        Vs = np.array([V for _, V in run.history])
        Qs = solvers.each_action_values(mdp, Vs)
        require_clear_of_the_tolerance(Qs)
        require_clear_stop(abs(Qs.max(axis=-1) - Vs).max(axis=-1), TOL, 1e-6)
