r"""
An episode pays the rewards $r_0, \dots, r_{T-1}$, where $r_t$ comes from the step that leaves the
state $s_t$. The **return** from that state is

$$G_t = r_t + \gamma \, r_{t+1} + \gamma^2 r_{t+2} + \dots + \gamma^{T-1-t} \, r_{T-1}.$$

**The rule.** Return $G_0, \dots, G_{T-1}$, of shape `(T,)`. There is at least one reward, the
rewards may be a list or an array, and `gamma` may be 0 or 1.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gpikit.questions import Draws, Example, QuizItem, misunderstanding, printed, rule, slip
from gpikit_solutions import quiz_numbers as quiz

TITLE = "The returns of an episode"
POINTS = 6
MINUTES = 10
ORDER = 3
USES: list[str] = []


def returns(rewards: Sequence[float], gamma: float) -> np.ndarray:
    """G, of shape (T,)."""
    G = np.zeros(len(rewards))
    later = 0.0
    for t in reversed(range(len(rewards))):
        later = rewards[t] + gamma * later
        G[t] = later
    return G


def expected(rewards: Sequence[float], gamma: float) -> np.ndarray:
    delays = np.arange(len(rewards)) - np.arange(len(rewards))[:, None]
    G: np.ndarray = np.triu(float(gamma) ** abs(delays)) @ np.asarray(rewards)
    return G


def cases_discounted(draws: Draws) -> Iterator[Example]:
    """correctness: with a discount"""
    for length in (2, 3, 8):
        gamma = draws.choice([0.3, 0.5, 0.7, 0.8])
        yield Example(draws.decimals(-9, 9, length).tolist(), gamma, label=f"{length} rewards")


def cases_edges(draws: Draws) -> Iterator[Example]:
    """edges: one step, whole numbers, and a gamma of 0 or 1"""
    yield Example(draws.decimals(1, 9, 1), 0.5, label="one reward")
    yield Example(2 * draws.integers(1, 5, 4) + 1, 0.3, label="an array of integers")
    yield Example(draws.decimals(-9, 9, 4), 0.0, label="gamma = 0")
    yield Example(draws.decimals(-9, 9, 4), 1.0, label="gamma = 1")


STEP = "rewards[t] + gamma * later"

MISTAKES = [
    misunderstanding(
        "returns-forwards",
        "Your returns add up the rewards that came before. Which ones follow a state?",
        {"reversed(range(len(rewards)))": "range(len(rewards))"},
    ),
    slip(
        "returns-reversed",
        "Your returns are right, and come in reverse order.",
        {"return G": "return G[::-1]"},
    ),
    slip("returns-no-discount", "Your returns are plain sums. Where is `gamma`?", {"gamma * ": ""}),
    slip(
        "returns-discounts-the-first",
        "Your first reward is discounted too. Which power of gamma does it have?",
        {STEP: "gamma * (rewards[t] + later)"},
    ),
    slip(
        "returns-discounts-the-reward",
        "You discount the new reward, and not what follows it.",
        {STEP: "gamma * rewards[t] + later"},
    ),
    rule(
        "returns-from-the-start",
        "You count the powers of gamma from the episode's start. From where should G_t count them?",
        {STEP: "gamma**t * rewards[t] + later"},
    ),
    misunderstanding(
        "returns-one-step",
        "Each of your returns looks only one step ahead. What is the next return made of?",
        {STEP: "rewards[t] + gamma * (rewards[t + 1] if t + 1 < len(rewards) else 0)"},
    ),
    slip(
        "returns-integers",
        "Your returns lose their fractions where the rewards are integers. Which dtype has G?",
        {"np.zeros(len(rewards))": "np.zeros_like(rewards)"},
    ),
]

STYLES = {
    "a sum for each step": """
        def returns(rewards, gamma):
            T = len(rewards)
            return [sum(gamma**k * rewards[t + k] for k in range(T - t)) for t in range(T)]
    """,
    "a filter": """
        from scipy.signal import lfilter

        def returns(rewards, gamma):
            return lfilter([1], [1, -gamma], np.array(rewards, dtype=float)[::-1])[::-1]
    """,
}


def quiz_return(draws: Draws) -> QuizItem:
    """A return"""
    rewards = quiz.different(draws, [-8, -4, 4, 8, 12, 16, 20, 24], 4).tolist()
    return QuizItem(
        text=f"The four steps of an episode pay {quiz.listed(rewards)}, in that order. With "
        f"{quiz.GAMMA} = 0.5, what is the return from just before the second step?",
        arguments=(rewards, 0.5),
        ask=lambda function, *arguments: function(*arguments)[1],
        working=f"{printed(rewards[1])} + {quiz.weighted([0.5, 0.25], rewards[2:])}.",
        mistakes=["returns-forwards", "returns-no-discount", "returns-from-the-start"],
        minutes=1.5,
    )
