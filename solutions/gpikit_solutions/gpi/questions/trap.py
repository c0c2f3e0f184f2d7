r"""
The second trap is to turn greedy before exploring. `run_q_learning`, below, runs your Q-learning
for 400 steps on your problem, with the same luck every time.

Set `explored_Q` to the table learnt with $\varepsilon = 0.5$. The **loss** of a table is
$\max_s \big( V^*(s) - V^\pi(s) \big)$, where $\pi$ is greedy for the table and does not explore.
Set `losses` to the losses of the tables learnt with $\varepsilon = 0$ and with $\varepsilon = 0.5$,
in that order. (`epsilon_greedy(Q, 0)` gives that policy as chances. A loss of 0 may come out as
`-1e-6`.) Look at `run_q_learning(0)`: which actions did that learner ever try?
"""

import numpy as np

from gpikit.questions import Answer, require
from gpikit_reference import learning, solvers
from gpikit_reference.margins import require_clear_of_the_tolerance
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import require_brief
from gpikit_solutions.story import Numbers, mdp_of, supplied_draws, with_public_shapes

TITLE = "Greedy too soon"
POINTS = 6
MINUTES = 20
ORDER = 13
NEEDS = ["epsilon_greedy", "q_learning_update"]
TELLING = True


SOLUTION = """
def loss_of(Q):
    learned = np.eye(len(my_actions))[np.intp(greedy_policy(Q))]
    return np.max(V_star - evaluate_random_policy(my_P, my_r, my_gamma, learned))


V_star = np.asarray(value_iteration(my_P, my_r, my_gamma)[1])
explored_Q = run_q_learning(0.5)
losses = [loss_of(run_q_learning(0.0)), loss_of(explored_Q)]
"""


# The lesson states each of these.
STEPS, ALPHA, EPSILON = 400, 0.5, 0.5


def learnt(problem: Numbers, epsilon: float) -> np.ndarray:
    """Return the table after each step."""
    luck = supplied_draws(problem["seed"], STEPS, 2)
    return learning.q_learn(mdp_of(problem), epsilon, ALPHA, luck)


def loss(mdp: MDP, Q: np.ndarray) -> float:
    return float((solvers.optimum(mdp).V - solvers.values(mdp, solvers.first_best(Q))).max())


def answers(problem: Numbers) -> dict[str, Answer]:
    greedy, explored = learnt(problem, 0)[-1], learnt(problem, EPSILON)[-1]
    mdp = mdp_of(problem)
    losses = [loss(mdp, greedy), loss(mdp, explored)]
    return with_public_shapes({"explored_Q": explored, "losses": losses})


def certify(problem: Numbers) -> None:
    require_brief(mdp_of(problem), 1e-7)  # V* comes from value iteration
    require_clear_of_the_tolerance(learnt(problem, 0))
    tables = learnt(problem, EPSILON)
    require_clear_of_the_tolerance(tables)
    earns = abs(tables[-1]).max() > 0.01
    require(earns, f"from state 0 the learner earns nothing in {STEPS} steps")
