r"""
Here the two processes have a table each. The **critic** `V` evaluates. The **actor** keeps
preferences `theta`, and acts by their softmax,
$\pi(b \mid s) = e^{\theta_{sb}} / \sum_c e^{\theta_{sc}}$. Both learn from the TD error
$\delta = \text{reward} + \gamma V(s') - V(s)$:

$$V(s) \leftarrow V(s) + \alpha \delta, \qquad
\theta_{sb} \leftarrow \theta_{sb} + \beta \delta \big( 1[b = a] - \pi(b \mid s) \big)
\quad \text{for every } b.$$

The bracket is the gradient of $\log \pi(a \mid s)$.

**The rule.** Return the new `(theta, V)`, and leave the arguments as they were. Both $\delta$ and
$\pi$ come from the tables that you are given. Preferences lie anywhere from $-1000$ to $1000$, and
one state's may be far from another's. `np.exp` overflows near 710.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    Parts,
    QuizItem,
    before,
    misunderstanding,
    printed,
    rule,
    slip,
)
from gpikit_reference import learning
from gpikit_reference.learning import Step
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import copy_mistakes, gamma_fixed

TITLE = "Actor-critic"
POINTS = 8
MINUTES = 30
ORDER = 11
USES: list[str] = []
TOLERANCE = 1e-6


def actor_critic_update(
    theta: np.ndarray,
    V: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    alpha: float,
    beta: float,
    gamma: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The new theta, of shape (S, A), and the new V, of shape (S,)."""
    theta, V = np.array(theta, dtype=float), np.array(V, dtype=float)
    delta = reward + gamma * V[s_next] - V[s]
    weights = np.exp(theta[s] - theta[s].max())
    pi = weights / weights.sum()
    gradient = np.eye(len(pi))[a] - pi
    V[s] += alpha * delta
    theta[s] += beta * delta * gradient
    return theta, V


def expected(
    theta: np.ndarray,
    V: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    alpha: float,
    beta: float,
    gamma: float,
) -> Parts:
    theta, V = learning.actor_critic(theta, V, Step(s, a, reward, s_next), alpha, beta, gamma)
    return Parts(theta=theta, V=V)


def example(
    draws: Draws, label: str, table: np.ndarray, step: Step, alpha: float, gamma: float
) -> Example:
    """Return a call whose preferences are a scaled copy of the table."""
    if table.dtype.kind == "i":
        theta, V = table // 4, draws.integers(-9, 9, len(table))
    else:
        theta, V = (table / 5).round(3), draws.decimals(-9, 9, len(table))
    beta = draws.integer(51, 90) / 100
    return Example(theta, V, *step, alpha, beta, gamma, label=label)


def cases_usual(draws: Draws) -> Iterator[Example]:
    """correctness: one transition"""
    return shared.usual_steps(draws, partial(example, draws))


def cases_edges(draws: Draws) -> Iterator[Example]:
    """correctness: edge cases"""
    return shared.edge_steps(draws, partial(example, draws))


def cases_integers(draws: Draws) -> Iterator[Example]:
    """correctness: integer tables"""
    return shared.integer_steps(draws, partial(example, draws))


def cases_large(draws: Draws) -> Iterator[Example]:
    """correctness: large preferences"""
    table, step = draws.decimals(-9, 9, 2, 3) + 4990, Step(0, 1, 2.0, 1)
    yield example(draws, "preferences near 1000", table, step, 0.2, 0.7)
    yield example(draws, "preferences far apart", table * [[1, 0, -1], [0, 0, 0]], step, 0.2, 0.7)
    yield example(draws, "a row far below another", table * [[-1], [1]], step, 0.2, 0.7)


# Pieces of the model answer, which the edits below replace.
COPIES = "theta, V = np.array(theta, dtype=float), np.array(V, dtype=float)"
GRADIENT, CRITIC = "np.eye(len(pi))[a] - pi", "V[s] += alpha * delta"

MISTAKES = [
    *gamma_fixed("actor", COPIES),
    *copy_mistakes(
        "actor",
        {COPIES: COPIES.replace("array", "asarray")},
        {COPIES: "theta, V = theta.astype(float), V.copy()"},
    ),
    misunderstanding(
        "actor-no-baseline",
        "Only the chosen action's preference moves. "
        "Differentiate the log of the softmax's denominator too.",
        {GRADIENT: "np.eye(len(pi))[a]"},
        {GRADIENT: "np.eye(len(pi))[a] * (1 - pi)"},
    ),
    misunderstanding(
        "actor-gradient-of-pi",
        "Your step is scaled by the action's chance. Is it the gradient of pi, or of log pi?",
        {GRADIENT: f"pi[a] * ({GRADIENT})"},
    ),
    slip(
        "actor-descends",
        "A good surprise makes your action less likely. Should the actor go up, or down?",
        {"theta[s] +=": "theta[s] -="},
    ),
    misunderstanding(
        "actor-no-critic-baseline",
        "Your actor follows the whole target. What should it be compared with?",
        {"beta * delta": "beta * (delta + V[s] - alpha * delta)"},
    ),
    rule(
        "actor-late-delta",
        "Your actor's TD error uses the critic after its step. Which V do both steps share?",
        {CRITIC: f"{CRITIC}\ndelta = reward + gamma * V[s_next] - V[s]"},
    ),
    slip(
        "actor-step-sizes",
        "Your two step sizes are mixed up. Which belongs to the critic?",
        before(COPIES, "alpha, beta = beta, alpha"),
        before(COPIES, "beta = alpha"),
    ),
    rule(
        "actor-overflow",
        "Your softmax overflows for large preferences. What can be subtracted from all of them?",
        {" - theta[s].max()": ""},
    ),
    rule(
        "actor-softmax-extremes",
        "Your softmax goes wrong only for extreme preferences. "
        "Which shift suits one state's own row?",
        {"theta[s].max())": "theta.max())"},
        {"theta[s] - theta[s].max()": "theta[s].clip(-500, 500)"},
    ),
    misunderstanding(
        "actor-global-softmax",
        "Your softmax runs over all states together. Which row holds this state's chances?",
        {"theta[s].max())": "theta.max())", "weights.sum()": "np.exp(theta - theta.max()).sum()"},
    ),
    slip(
        "actor-td-error",
        "Both of your steps follow another TD error than the rule's. Compare its three terms.",
        {"gamma * V[s_next]": "V[s_next]"},
        {"gamma * V[s_next] - V[s]": "gamma * V[s] - V[s_next]"},
        {"gamma * V[s_next] - V[s]": "gamma * (V[s_next] - V[s])"},
        {" - V[s]": ""},
    ),
    slip(
        "actor-order",
        "Your results are right, but swapped. In which order are they asked for?",
        {"return theta, V": "return V, theta"},
    ),
]

STYLES = {
    "SciPy's softmax": {
        "pi = weights / weights.sum()": "from scipy.special import softmax\npi = softmax(theta[s])"
    },
    "a loop over actions": {
        "theta[s] += beta * delta * gradient": "for b, p in enumerate(pi):\n"
        "    theta[s, b] += beta * delta * ((b == a) - p)"
    },
}


def quiz_actor(draws: Draws) -> QuizItem:
    """The actor's step"""
    A, start = draws.choice([4, 5]), draws.integer(1, 3)
    V = quiz.different(draws, range(2, 22, 2), 2)
    a, reward, gamma = draws.integer(0, A - 1), float(draws.integer(1, 9)), 0.5
    alpha, beta = draws.shuffled([0.2, 0.4])
    delta = reward + gamma * V[1] - V[0]
    return QuizItem(
        text=f"In state X a softmax actor has {A} actions, and each has the preference "
        f"&theta; = {start}. The critic has V(X) = {printed(V[0])} and V(Y) = {printed(V[1])}. "
        f"The agent takes action {a} in X, earns {printed(reward)} and reaches Y. The critic's "
        f"step size is {alpha}, the actor's is {beta}, and {quiz.GAMMA} = {gamma}. "
        f"What is &theta;(X, {a}) after one update?",
        arguments=(np.full((2, A), float(start)), V, 0, a, reward, 1, alpha, beta, gamma),
        ask=lambda function, *arguments: function(*arguments)[0][0, a],
        working=f"&delta; = {printed(reward)} + {gamma} &times; {printed(V[1])} &minus; "
        f"{printed(V[0])} = {printed(delta)}, and the step is {beta} &times; &delta; &times; "
        f"(1 &minus; 1/{A}).",
        mistakes=[
            "actor-gradient-of-pi",
            "actor-descends",
            "actor-no-critic-baseline",
            "actor-late-delta",
            "actor-step-sizes",
        ],
        minutes=3,
    )
