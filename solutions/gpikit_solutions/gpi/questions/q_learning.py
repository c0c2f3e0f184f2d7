r"""
Now close the loop: act by the table, see what happens, and learn from it. Here `P` and `r` only
play the world, and the luck is given to you, so that a run can be marked. To **pick** from a list
of chances with a number $u$ in $[0, 1)$, take the lowest index at which their running sum exceeds
$u$.

**The rule.** Start in state 0, with $Q = 0$. Make one step for each row `(u, v)` of `draws`:

1. Pick the action with `u`, from this state's $\varepsilon$-greedy chances under the current table.
2. Pick the next state with `v`, from `P[a, s]`. The reward is `r[s, a]`.
3. Make a Q-learning update, and move to the next state.

Return the last table. No draw lies where rounding could decide a pick, and no check has over 30
steps.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import Draws, Example, Tier, before, misunderstanding, require, rule, slip
from gpikit_reference import learning
from gpikit_reference.margins import require_clear_ties
from gpikit_reference.mdps import MDP
from gpikit_solutions import models
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import gamma_fixed
from gpikit_solutions.gpi.questions.epsilon_greedy import epsilon_greedy
from gpikit_solutions.gpi.questions.q_learning_update import q_learning_update

TITLE = "The learning loop"
POINTS = 10
MINUTES = 25
ORDER = 10
USES = ["greedy_policy", "epsilon_greedy", "sarsa_update", "q_learning_update"]
TOLERANCE = 1e-6


def q_learning(
    P: np.ndarray, r: np.ndarray, gamma: float, epsilon: float, alpha: float, draws: np.ndarray
) -> np.ndarray:
    """Q, of shape (S, A), after one step for each row of draws."""
    table, s = np.zeros(r.shape), 0
    for u, v in draws:
        chances = epsilon_greedy(table, epsilon)[s]
        a = int(np.argmax(np.cumsum(chances) > u))
        s_next = int(np.argmax(np.cumsum(P[a, s]) > v))
        table = np.asarray(q_learning_update(table, s, a, r[s, a], s_next, alpha, gamma))
        s = s_next
    return table


def expected(
    P: np.ndarray, r: np.ndarray, gamma: float, epsilon: float, alpha: float, luck: np.ndarray
) -> np.ndarray:
    tables = learning.q_learn(MDP(P, r, gamma), epsilon, alpha, luck)
    require_clear_ties(tables)
    last: np.ndarray = tables[-1]
    require(last.any(), "nothing is learnt")
    return last


def example(
    draws: Draws, label: str, mdp: MDP, steps: int, epsilon: float, alpha: float = 0.3
) -> Example:
    # The last digit keeps each number off every boundary between two choices.
    luck = (draws.integers(0, 99, steps, 2) / 100 + 0.0013).round(4)
    return Example(*mdp, epsilon, alpha, luck, label=f"{label}, {steps} steps, epsilon = {epsilon}")


def cases_two_states(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the two-state MDP"""
    for steps in (3, 12):
        yield example(draws, *shared.two_state_mdp(draws, tier), steps, 0.8)


def cases_others(draws: Draws) -> Iterator[Example]:
    """correctness: random transitions, at other sizes and discounts"""
    for label, mdp in shared.other_mdps(draws):
        yield example(draws, label, mdp, 15, 0.5)


def cases_extremes(draws: Draws) -> Iterator[Example]:
    """correctness: never exploring, and always"""
    label, mdp = models.build(draws, ("negative rewards", 3, 3, 0.8, -9, -1))
    for epsilon in (0.0, 1.0):
        yield example(draws, label, mdp, 30, epsilon, alpha=1.0)


# Pieces of the model answer, which the edits below replace.
BEGIN, MOVE_ON = "table, s = np.zeros(r.shape), 0", "s = s_next"

MISTAKES = [
    *gamma_fixed("loop", BEGIN),
    slip(
        "loop-stays",
        "Your learner never leaves state 0. Where does its next step begin?",
        {MOVE_ON: "pass"},
    ),
    slip(
        "loop-draws-swapped",
        "Your two random numbers have changed roles. Which picks the action?",
        {"u, v": "v, u"},
    ),
    rule(
        "loop-one-draw",
        "One random number picks both your action and your next state. Are those independent?",
        {"> v": "> u"},
    ),
    slip(
        "loop-rates-swapped",
        "Two of your rates have changed places. In which order does each function take them?",
        {"alpha, gamma))": "gamma, alpha))"},
        before(BEGIN, "alpha, epsilon = epsilon, alpha"),
    ),
    slip(
        "loop-reward-on-arrival",
        "You earn the reward of the next state. When is r(s, a) earned?",
        {"r[s, a]": "r[s_next, a]"},
    ),
    slip(
        "loop-integer-dtype",
        "Your table loses its fractions when r holds integers. Which dtype does it keep?",
        {"gamma))": "gamma), r.dtype)"},
    ),
    misunderstanding(
        "loop-fixed-policy",
        "You act by the first table throughout. Where does the improvement come in?",
        {"epsilon_greedy(table,": "epsilon_greedy(0 * table,"},
    ),
    misunderstanding(
        "loop-never-explores",
        "You always take the greedy action. What is epsilon for?",
        {"table, epsilon)": "table, 0.0)"},
    ),
    misunderstanding(
        "loop-likeliest-state",
        "You always move to the likeliest next state. What is the second random number for?",
        {"np.cumsum(P[a, s]) > v": "P[a, s]"},
    ),
]
