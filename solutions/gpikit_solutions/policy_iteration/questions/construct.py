r"""
Build two MDPs, each with 2 states and 2 actions, and each given as a tuple `(P, r, gamma)`. Keep
$0 \le \gamma \le 0.999$, and rewards between $-1000$ and $1000$. Any MDP with the property earns
the marks. `grader.check` does not test the property: use your own functions for that.

- `patient_mdp`: in some state, the action with the strictly larger reward is *not* optimal.
- `tied_mdp`: in some state, both actions are optimal (their $Q^*$ agree within `1e-6`), although
  their rewards differ by at least `0.01`.
"""

from typing import Any

import numpy as np

from gpikit.questions import Answer, Parts, Shape
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions.story import Numbers

TITLE = "Build your own MDPs"
POINTS = 3
MINUTES = 15
ORDER = 15


SOLUTION = """
# State 1 is absorbing. From state 0, action 0 stays and earns 1, and action 1 moves on for nothing.
stay_or_move = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 1]]])
patient_mdp = (stay_or_move, np.array([[1.0, 0], [3, 3]]), 0.5)  # staying is worth 2, moving 3
tied_mdp = (stay_or_move, np.array([[1.0, 0], [2, 2]]), 0.5)  # both are worth 2
"""


FORM = Parts(P=Shape((2, 2, 2)), r=Shape((2, 2)), gamma=Shape(()))
STAY_OR_MOVE = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 1]]])


def as_mdp(result: Any) -> MDP:
    P, r, gamma = result
    return MDP(np.array(P, dtype=float), np.array(r, dtype=float), float(gamma))


def unsound(mdp: MDP) -> str | None:
    if not solvers.is_stochastic(mdp.P):
        return "Its P is not a valid transition array."
    if not 0 <= mdp.gamma <= 0.999 or abs(mdp.r).max() > 1000:
        return "It needs 0 <= gamma <= 0.999 and rewards between -1000 and 1000."
    return None


def optimal_shortfalls(mdp: MDP) -> np.ndarray:
    """Return how far each action is from optimal, by brute force, which cannot cycle on ties."""
    V = np.max([solvers.values(mdp, policy) for policy in mdp.policies()], axis=0)
    return solvers.shortfalls(solvers.action_values(mdp, V))


def not_patient(result: Any, expected: Any) -> str | None:
    mdp = as_mdp(result)
    if objection := unsound(mdp):
        return objection
    is_tempting = mdp.r > mdp.r[:, ::-1]
    if (is_tempting & (optimal_shortfalls(mdp) > 1e-7)).any():
        return None
    return "In no state does the action with the strictly larger reward fail to be optimal."


def not_tied(result: Any, expected: Any) -> str | None:
    mdp = as_mdp(result)
    if objection := unsound(mdp):
        return objection
    both_optimal = optimal_shortfalls(mdp).max(axis=1) <= 1e-6
    if (both_optimal & (abs(mdp.r[:, 0] - mdp.r[:, 1]) >= 0.01 - 1e-9)).any():
        return None
    return "In no state are both actions optimal while their rewards differ by 0.01 or more."


def answers(problem: Numbers) -> dict[str, Answer]:
    patient = STAY_OR_MOVE, np.array([[1.0, 0], [3, 3]]), 0.5
    tied = STAY_OR_MOVE, np.array([[1.0, 0], [2, 2]]), 0.5
    return {
        "patient_mdp": Answer(patient, form=FORM, objection=not_patient),
        "tied_mdp": Answer(tied, form=FORM, objection=not_tied),
    }
