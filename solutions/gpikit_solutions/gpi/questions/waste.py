"""
The first trap is to evaluate, to full precision, a policy that is about to be dropped. Run
generalized policy iteration on `my_P`, `my_r` and `my_gamma` with `tol = 1e-4`, for `sweeps` of 1,
3, 10 and 1000. Set `sweeps_by_k` to the four totals of sweeps. Set `optimal_values` to $V^*$, from
value iteration at its default `tol`. All four runs end close to it: what did the extra work buy?
"""

import numpy as np

from gpikit.questions import Answer
from gpikit_reference import generalized, solvers
from gpikit_reference.margins import require_clear_of_the_tolerance, require_clear_stop
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_brief
from gpikit_solutions.story import Numbers, mdp_of, with_public_shapes

TITLE = "The price of exact evaluation"
POINTS = 6
MINUTES = 20
ORDER = 12
TELLING = True


SOLUTION = """
runs = [generalized_policy_iteration(my_P, my_r, my_gamma, k, 1e-4) for k in (1, 3, 10, 1000)]
sweeps_by_k = [total for _, _, total, _ in runs]
optimal_values = value_iteration(my_P, my_r, my_gamma)[1]
"""


GRAINS, TOL = (1, 3, 10, 1000), 1e-4


def traces(mdp: MDP) -> list[generalized.Trace]:
    return [generalized.interleave(mdp, sweeps, TOL) for sweeps in GRAINS]


def answers(problem: Numbers) -> dict[str, Answer]:
    mdp = mdp_of(problem)
    sweeps = [len(trace.changes) for trace in traces(mdp)]
    return with_public_shapes({"sweeps_by_k": sweeps, "optimal_values": solvers.optimum(mdp).V})


def certify(problem: Numbers) -> None:
    mdp = mdp_of(problem)
    require_brief(mdp, 1e-7)  # V* comes from value iteration
    for trace in traces(mdp):
        require_clear_of_the_tolerance(solvers.each_action_values(mdp, np.array(trace.values)))
        require_clear_stop(trace.changes, TOL, 1e-6)
