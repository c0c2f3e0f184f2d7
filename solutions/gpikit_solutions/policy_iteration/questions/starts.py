"""
Run policy iteration from every policy in `start_policies` (all policies, or the first few in a
larger problem). Set `rounds_by_start` to the length of each run's history, in the same order. All
runs end at the same vector of `S` values: set `optimal_values` to it.
"""

from typing import Any

from gpikit.questions import Answer
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_agreement
from gpikit_solutions.story import Numbers, mdp_of, with_public_shapes

TITLE = "Every starting policy"
POINTS = 3
MINUTES = 15
ORDER = 7
TELLING = True


SOLUTION = """
runs = [policy_iteration(my_P, my_r, my_gamma, start) for start in start_policies]
rounds_by_start = [len(history) for _, _, history in runs]
optimal_values = runs[0][1]
"""


# The lesson states each of these.
MOST_STARTS, FEW_STARTS, MANY_STATES = 32, 4, 30


def from_each_start(mdp: MDP) -> list[solvers.Run]:
    starts = mdp.policies(MOST_STARTS if mdp.S <= MANY_STATES else FEW_STARTS)
    return [solvers.iterate(mdp, start) for start in starts]


def solve(mdp: MDP) -> dict[str, Any]:
    runs = from_each_start(mdp)
    return {"rounds_by_start": [len(run.history) for run in runs], "optimal_values": runs[0].V}


def answers(problem: Numbers) -> dict[str, Answer]:
    return with_public_shapes(solve(mdp_of(problem)))


def certify(problem: Numbers) -> None:
    require_agreement(mdp_of(problem), solve)
