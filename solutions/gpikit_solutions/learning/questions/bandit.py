r"""
**The rule.** Call `env.reset()` once, and then pull an arm `steps` times, with `env.step`. Before
each pull, choose the arm $\varepsilon$-greedily on the estimates as they stand. An arm's estimate
is the mean of the rewards that it has paid, and is 0 until it is first pulled. Return the
estimates, of shape `(A,)`. Here, and in all later questions, you may break ties in any way.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from environments import Bandit, Environment, Maze

from gpikit.questions import (
    Chances,
    Draws,
    Example,
    Tier,
    assert_drawn_from,
    epsilon_greedy_chances,
    misunderstanding,
    recorded,
    redraw,
    require,
    rule,
    slip,
)
from gpikit_solutions.learning.questions.epsilon_greedy import epsilon_greedy

TITLE = "A bandit"
POINTS = 10
MINUTES = 15
ORDER = 2
TOLERANCE = 1e-4  # a table of single precision drifts


def bandit(env: Environment, steps: int, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """The estimate of each arm, of shape (A,)."""
    A = env.action_space.n
    values, pulls = np.zeros(A), np.zeros(A)
    env.reset()
    for _ in range(steps):
        arm = epsilon_greedy(values, epsilon, rng)
        reward = env.step(arm)[1]
        pulls[arm] += 1
        values[arm] += (reward - values[arm]) / pulls[arm]
    return values


def chances_of_epsilon_greedy(values: np.ndarray, epsilon: float, rng: Any) -> Chances:
    return epsilon_greedy_chances(values, epsilon)


def call(function: Callable[..., Any], arms: int, steps: int, epsilon: float, seed: int) -> Any:
    env = recorded(Maze(1, arms, 10**9, np.inf, seed), seed)
    return function(env, steps, epsilon, np.random.default_rng(seed))


def example(draws: Draws, arms: int, steps: int, epsilon: float) -> Example:
    label = f"A = {arms}, {steps} pulls, epsilon = {epsilon:g}"
    return Example(arms, steps, epsilon, draws.integer(1, 10**6), label=label)


def with_only_losses(draws: Draws) -> Example:
    """Return a greedy run in which the best mean is not the best total."""
    case = example(draws, 2, 12, 0)
    env = Maze(1, 2, 10**9, np.inf, case.arguments[-1])
    env.reset(seed=0)
    first, second = (np.mean([env.step(arm)[1] for _ in range(30)]) for arm in (0, 1))
    require(max(first, second) < -2.5 and abs(first - second) > 1.5, "the arms are otherwise")
    return case


def cases_one_arm(draws: Draws) -> Iterator[Example]:
    """the mean: one arm"""
    for steps in (3, 7, 40):
        yield example(draws, 1, steps, 0)


def cases_several(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the means: several arms"""
    yield example(draws, 2, 5, 1)
    yield example(draws, 4, 2, 1)
    if tier is not Tier.PUBLIC:
        yield example(draws, 5, 40, 0.6)


def cases_choices(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the choice of an arm"""
    yield example(draws, 3, 9, 0)
    yield redraw(lambda: with_only_losses(draws))
    if tier is Tier.HIDDEN:
        yield example(draws, 3, 1200, 0.6)


def test_public_exploring(student: Any) -> None:
    """exploring: how often, and among which arms"""
    env = Bandit([1, 3, 2], noise=0)
    student.bandit(env, 900, 0.6, np.random.default_rng(1))
    assert len(env.pulled) == 900, "You should pull just `steps` times."
    assert 1 in env.pulled[:200], "In 200 pulls you never tried arm 1."
    # Once arm 1 has paid, it is the greedy one for good.
    assert_drawn_from(env.pulled[env.pulled.index(1) + 1 :], [0.2, 0.6, 0.2])


UPDATE = "values[arm] += (reward - values[arm]) / pulls[arm]"
CHOICE = "epsilon_greedy(values, epsilon, rng)"

MISTAKES = [
    slip(
        "bandit-counted-late",
        "You divide by one pull too many. Does the count start at 1, or is it raised twice?",
        {"/ pulls[arm]": "/ (pulls[arm] + 1)"},
    ),
    misunderstanding(
        "bandit-all-pulls",
        "You divide by the pulls of all arms together. Whose mean is it?",
        {"/ pulls[arm]": "/ pulls.sum()"},
    ),
    rule(
        "bandit-fixed-step",
        "Your step size is fixed, so late rewards count for more. What makes it a plain mean?",
        *({"/ pulls[arm]": f"* {size}"} for size in (0.1, 0.5)),
    ),
    misunderstanding(
        "bandit-last-reward",
        "Your estimate is the last reward alone. Is the count ever raised?",
        {UPDATE: "values[arm] = reward"},
    ),
    misunderstanding(
        "bandit-sums",
        "Your estimates are sums of rewards, and not their means.",
        {UPDATE: "values[arm] += reward"},
    ),
    slip(
        "bandit-old-value-kept",
        "You add a share of the reward, but take none of the old estimate away.",
        {"(reward - values[arm])": "reward"},
    ),
    slip(
        "bandit-overwrites",
        "Your estimate becomes the correction itself. Should it be set, or added to?",
        {"values[arm] += (": "values[arm] = ("},
    ),
    slip(
        "bandit-integers",
        "Your estimates lose their fractions. Which dtype do they have?",
        {"np.zeros(A), np.zeros(A)": "np.zeros(A, int), np.zeros(A)"},
    ),
    rule(
        "bandit-greedy-on-sums",
        "You choose by each arm's total, and not by its mean.",
        {CHOICE: "epsilon_greedy(values * pulls, epsilon, rng)"},
    ),
    rule(
        "bandit-only-others",
        "You explore more than epsilon says. May exploring pick the greedy arm too?",
        {CHOICE: "epsilon_greedy(values, min(1, epsilon * A / max(A - 1, 1)), rng)"},
    ),
    slip(
        "bandit-one-pull-short",
        "You pull once too seldom. Where does your loop start?",
        {"range(steps)": "range(1, steps)"},
    ),
]

STYLES = {
    "sums and counts": """
        def bandit(env, steps, epsilon, rng):
            env.reset(seed=3)
            paid = [[] for _ in range(env.action_space.n)]
            means = [0] * len(paid)
            for _ in range(steps):
                explores = rng.uniform() < epsilon
                arm = env.action_space.sample() if explores else means.index(max(means))
                paid[arm].append(env.step(arm)[1])
                means[arm] = sum(paid[arm]) / len(paid[arm])
            return means
    """,
    "a seed of its own": {"env.reset()": "env.reset()\nrng = np.random.default_rng(42)"},
    "all draws in advance": {
        "_ in range(steps)": "u, other in zip(rng.random(steps), rng.integers(A, size=steps))",
        CHOICE: "other if u < epsilon else A - 1 - values[::-1].argmax()",
    },
}
