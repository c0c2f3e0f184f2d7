"""
Add the same amount $c$ to the *last* action's reward in every state. When $c$ is large enough, that
action is optimal everywhere. Set `smallest_shift` to the least such $c$, within `0.01`. It is
positive, and in a study-planning problem less than 20. Find it by bisection, or derive it from the
advantages of one policy: a fine grid may run out of time. Work on a copy of `my_r`.
"""

from typing import Any

import numpy as np

from gpikit.questions import require
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_agreement
from gpikit_solutions.story import Numbers, mdp_of

TITLE = "When is the last action always best?"
POINTS = 3
MINUTES = 15
ORDER = 8
NEEDS = ["policy_iteration"]


SOLUTION = """
# Under always-the-last-action, a shift of c lowers every other action's advantage by c.
always_last = np.full(len(my_states), len(my_actions) - 1)
V_last = np.asarray(evaluate_policy(my_P, my_r, my_gamma, always_last))
smallest_shift = (q_from_v(my_P, my_r, my_gamma, V_last) - V_last[:, None]).max()
"""


TOLERANCE = 0.01


def smallest(mdp: MDP) -> float:
    """Return the largest advantage under always-the-last-action. A shift lowers each by as much."""
    V = solvers.values(mdp, np.full(mdp.S, mdp.A - 1))
    return float((solvers.action_values(mdp, V) - V[:, None]).max())


def solve(mdp: MDP) -> dict[str, Any]:
    return {"smallest_shift": smallest(mdp)}


def answers(problem: Numbers) -> dict[str, Any]:
    return solve(mdp_of(problem))


def certify(problem: Numbers) -> None:
    mdp = mdp_of(problem)
    require_agreement(mdp, solve, TOLERANCE)
    require(smallest(mdp) > 0.02, "the last action is optimal with next to no shift")
