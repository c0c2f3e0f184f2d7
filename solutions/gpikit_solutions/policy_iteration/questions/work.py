"""
`my_big_P` and `my_big_r` are a random MDP with $S = 5$ states and $A = 3$ actions. Use `my_gamma`.
One **backup** is the computation of one $Q(s, a)$. A sweep under a fixed policy takes $S$ backups.
A maximisation takes $SA$, and serves both the improvement step and the residual. So a round of
modified policy iteration takes $mS + SA$.

Run it from action 0 everywhere, with `tol = 1e-3`, for $m = 1, 2, 5, 10, 50$. Set `sweeps_by_m` to
the five numbers of sweeps in all, and `backups_by_m` to the five numbers of backups in all.
"""

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_solutions.own_mdp import require_brief
from gpikit_solutions.policy_iteration.questions.backups import big_mdp
from gpikit_solutions.story import Numbers, with_public_shapes

TITLE = "What does a larger m save?"
POINTS = 3
MINUTES = 15
ORDER = 10.5


SOLUTION = """
sweeps_by_m, backups_by_m = [], []
for m in (1, 2, 5, 10, 50):
    history = modified_policy_iteration(my_big_P, my_big_r, my_gamma, np.zeros(5, int), m, 1e-3)[2]
    sweeps_by_m.append(len(history) * m)
    backups_by_m.append(len(history) * (5 * m + 15))
"""


SWEEPS, TOL = np.array([1, 2, 5, 10, 50]), 1e-3


def answers(problem: Numbers) -> dict[str, Answer]:
    mdp = big_mdp(problem)
    runs = [solvers.iterate_modified(mdp, mdp.first_actions(), m, TOL) for m in SWEEPS]
    rounds = np.array([len(run.history) for run in runs])
    backups = rounds * (SWEEPS * mdp.S + mdp.S * mdp.A)
    return with_public_shapes({"sweeps_by_m": rounds * SWEEPS, "backups_by_m": backups})


def certify(problem: Numbers) -> None:
    require_brief(big_mdp(problem), TOL)
