r"""
Q-learning puts the improvement inside the target, whatever it does next. It is value iteration,
sampled:

$$Q(s, a) \leftarrow Q(s, a) +
\alpha \big[ \text{reward} + \gamma \max_b Q(s', b) - Q(s, a) \big].$$

**The rule.** Return a new table with that one entry moved. Leave `Q` as it was.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    misunderstanding,
    slip,
)
from gpikit_reference import learning
from gpikit_reference.learning import Step
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import update_mistakes

TITLE = "Q-learning"
POINTS = 4
MINUTES = 10
ORDER = 9
USES = ["greedy_policy", "sarsa_update"]
TOLERANCE = 1e-6


def q_learning_update(
    Q: np.ndarray, s: int, a: int, reward: float, s_next: int, alpha: float, gamma: float
) -> np.ndarray:
    """The new Q, of shape (S, A)."""
    Q = np.array(Q, dtype=float)
    target = reward + gamma * Q[s_next].max()
    Q[s, a] += alpha * (target - Q[s, a])
    return Q


def expected(
    Q: np.ndarray, s: int, a: int, reward: float, s_next: int, alpha: float, gamma: float
) -> np.ndarray:
    return learning.towards(Q, Step(s, a, reward, s_next), Q[s_next].max(), alpha, gamma)


def example(label: str, Q: np.ndarray, step: Step, alpha: float, gamma: float) -> Example:
    return Example(Q, *step, alpha, gamma, label=label)


def cases_usual(draws: Draws) -> Iterator[Example]:
    """correctness: one transition"""
    return shared.usual_steps(draws, example)


def cases_edges(draws: Draws) -> Iterator[Example]:
    """correctness: edge cases"""
    return shared.edge_steps(draws, example)


def cases_integers(draws: Draws) -> Iterator[Example]:
    """correctness: integer tables"""
    return shared.integer_steps(draws, example)


# Pieces of the model answer, which the edits below replace.
TAKEN, BEST = "Q[s_next, a_next]", "Q[s_next].max()"
STEP = "Q[s, a] += alpha * (target - Q[s, a])"

MISTAKES = [
    *update_mistakes("q-learning", BEST),
    misunderstanding(
        "q-learning-is-sarsa",
        "Your target follows an action that was taken, as SARSA's does. "
        "Which next action does Q-learning assume?",
        {BEST: "Q[s_next, a]"},
    ),
    slip(
        "q-learning-floor",
        "Where every Q is negative your target is too high. What does your best-so-far start at?",
        {BEST: f"max(0, {BEST})"},
    ),
    misunderstanding(
        "q-learning-wrong-maximum",
        "Your target is not the next state's best value. "
        "Over what is the maximum, and is it a value?",
        *(
            {BEST: best}
            for best in (
                "Q.max()",
                "Q[:, a].max()",
                "Q[s_next].argmax()",
                "Q[s_next].mean()",
            )
        ),
    ),
]

STYLES = {
    "pure Python with lists": {"return Q": "return Q.tolist()"},
    "updates as mixtures": {STEP: "Q[s, a] = (1 - alpha) * Q[s, a] + alpha * target"},
    "Q-learning through SARSA": """
        def q_learning_update(table, state, action, gain, following, rate, discount):
            best = np.argmax(table[following])
            return sarsa_update(table, state, action, gain, following, best, rate, discount)
    """,
}


def quiz_q_learning(draws: Draws) -> QuizItem:
    """Q-learning"""
    step = shared.quiz_step(draws)
    Q, s, a, reward, s_next, _, alpha, gamma = step
    return QuizItem(
        text=step.question("Q-learning"),
        arguments=(Q, s, a, reward, s_next, alpha, gamma),
        ask=lambda function, *arguments: function(*arguments)[s, a],
        working=step.working(Q[s_next].max()),
        mistakes=[
            "q-learning-is-sarsa",
            "q-learning-current-state",
            "q-learning-no-discount",
            "q-learning-step",
            "q-learning-alpha",
        ],
        minutes=1.5,
    )
