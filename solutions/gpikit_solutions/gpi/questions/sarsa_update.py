r"""
SARSA evaluates the policy that it follows, through the action $a'$ that it really takes next:

$$Q(s, a) \leftarrow Q(s, a) + \alpha \big[ \text{reward} + \gamma \, Q(s', a') - Q(s, a) \big].$$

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

TITLE = "SARSA"
POINTS = 4
MINUTES = 10
ORDER = 8
USES: list[str] = []
TOLERANCE = 1e-6


def sarsa_update(
    Q: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    a_next: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    """The new Q, of shape (S, A)."""
    Q = np.array(Q, dtype=float)
    target = reward + gamma * Q[s_next, a_next]
    Q[s, a] += alpha * (target - Q[s, a])
    return Q


def expected(
    Q: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    a_next: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    return learning.towards(Q, Step(s, a, reward, s_next), Q[s_next, a_next], alpha, gamma)


def example(label: str, Q: np.ndarray, step: Step, alpha: float, gamma: float) -> Example:
    """Return a call whose next action is never the best of several."""
    ranked = Q[step.s_next].argsort(kind="stable")
    a_next = ranked[len(ranked) // 2 if len(ranked) > 2 else 0]
    return Example(Q, *step, a_next, alpha, gamma, label=label)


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
    *update_mistakes("sarsa", TAKEN),
    misunderstanding(
        "sarsa-is-q-learning",
        "This is Q-learning's update. Which next action does SARSA learn from?",
        {TAKEN: BEST},
    ),
    slip(
        "sarsa-same-action",
        "Your target repeats the action just taken. What is a_next for?",
        {TAKEN: "Q[s_next, a]"},
    ),
]

STYLES = {
    "pure Python with lists": {"return Q": "return Q.tolist()"},
    "updates as mixtures": {STEP: "Q[s, a] = (1 - alpha) * Q[s, a] + alpha * target"},
}


def quiz_sarsa(draws: Draws) -> QuizItem:
    """SARSA"""
    step = shared.quiz_step(draws)
    return QuizItem(
        text=step.question("SARSA"),
        arguments=tuple(step),
        ask=lambda function, *arguments: function(*arguments)[step.s, step.a],
        working=step.working(step.Q[step.s_next, step.a_next]),
        mistakes=[
            "sarsa-is-q-learning",
            "sarsa-same-action",
            "sarsa-no-discount",
            "sarsa-step",
            "sarsa-alpha",
        ],
        minutes=1.5,
    )
