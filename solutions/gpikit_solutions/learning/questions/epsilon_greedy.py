r"""
An **$\varepsilon$-greedy** policy explores with chance $\varepsilon$: it then picks among *all* $A$
actions alike, the best one included. Otherwise it takes an action of largest value. So a single
best action has chance $1 - \varepsilon + \varepsilon / A$.

**The rule.** Return one action, drawn with those chances. If several actions have exactly the
largest value, the greedy choice falls on each of them alike. Each call is a fresh draw, so do not
seed a generator inside this function. `epsilon` may be 0 or 1.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpikit.questions import (
    Chances,
    Draws,
    Example,
    QuizItem,
    before,
    epsilon_greedy_chances,
    misunderstanding,
    printed,
    rule,
    slip,
)
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.learning.scripted import Scripted

TITLE = "Explore a little"
POINTS = 10
MINUTES = 10
ORDER = 1
USES: list[str] = []


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """One action, where `values` has the value of each."""
    if rng.random() < epsilon:
        options = np.arange(len(values))
    else:
        options = np.flatnonzero(values == values.max())
    return int(options[int(rng.random() * len(options))])


def call(
    function: Callable[..., Any], values: np.ndarray, epsilon: float, calls: int, seed: int
) -> list[Any]:
    rng = np.random.default_rng(seed)
    given = values.copy()
    actions = [function(given, epsilon, rng) for _ in range(calls)]
    if not np.array_equal(given, values):
        raise RuntimeError("Your function changed its argument values.")
    return actions


def expected(values: np.ndarray, epsilon: float, calls: int, seed: int) -> Chances:
    return Chances(epsilon_greedy_chances(values, epsilon, ties="uniform").chances, draws=calls)


def example(draws: Draws, values: list[float], epsilon: float, calls: int) -> Example:
    arguments = (np.array(values), epsilon, calls, draws.integer(1, 10**6))
    return Example(*arguments, label=f"{calls} calls with epsilon = {epsilon:g}")


def cases_exploring(draws: Draws) -> Iterator[Example]:
    """exploring: how often, and among which actions"""
    yield example(draws, draws.shuffled([1.5, 4.0]), 0.4, 1200)
    yield example(draws, draws.shuffled([0.5, 2.0, 3.5, 7.0]), 0.8, 1200)


def cases_extremes(draws: Draws) -> Iterator[Example]:
    """extremes: negative values, near values, and an epsilon of 0 or 1"""
    yield example(draws, [-7.0, *draws.shuffled([-3.0, -3.01]), -5.0], 0, 200)
    yield example(draws, draws.shuffled([1.0, 2.0, 6.0]), 1, 400)
    yield example(draws, [2.0], 0.5, 200)


def cases_ties(draws: Draws) -> Iterator[Example]:
    """ties: each best action alike"""
    yield example(draws, draws.shuffled([2.0, 2.0, 2.0, -1.0]), 0, 400)
    yield example(draws, draws.shuffled([0.0, 0.0, -4.0]), 0.3, 600)


EVERY, BEST = "np.arange(len(values))", "np.flatnonzero(values == values.max())"

MISTAKES = [
    rule(
        "explore-only-others",
        "When you explore, you never pick the greedy action. Among how many should you choose?",
        {EVERY: "np.delete(np.arange(len(values)), values.argmax() if len(values) > 1 else [])"},
        {EVERY: f"np.flatnonzero(values < values.max()) if np.ptp(values) else {EVERY}"},
    ),
    slip(
        "explore-turned-round",
        "You explore with chance 1 - epsilon. Which way should the comparison go?",
        {"< epsilon": "> epsilon"},
    ),
    misunderstanding(
        "explore-never",
        "You never explore. Where is `epsilon` used?",
        {"rng.random() < epsilon": "False"},
    ),
    slip(
        "explore-fixed-rate",
        "You explore with chance 0.1 whatever you are given. Is `epsilon` the argument?",
        {"< epsilon": "< 0.1"},
    ),
    rule(
        "explore-divided",
        "You explore with chance epsilon / A. That is the chance of each action, and not of all.",
        {"< epsilon": "< epsilon / len(values)"},
    ),
    slip(
        "explore-normal-draw",
        "You compare epsilon with a normal variable. Which kind of draw should it be?",
        {"rng.random() < epsilon": "rng.normal() < epsilon"},
    ),
    slip(
        "explore-misses-the-last",
        "You never explore the last action. Does your range of integers include its end?",
        {EVERY: "np.arange(max(len(values) - 1, 1))"},
    ),
    rule(
        "explore-first-of-ties",
        "Among tied actions you always take the same one. What does `argmax` do with a tie?",
        {BEST: "[values.argmax()]"},
        {BEST: f"{BEST}[-1:]"},
    ),
    slip(
        "explore-smallest",
        "Your greedy action is the one of smallest value.",
        {"values.max()": "values.min()"},
    ),
    slip(
        "explore-floor",
        "Your greedy choice is wrong where all values are negative. What does your best start at?",
        {BEST: f"{BEST} if values.max() > 0 else [0]"},
    ),
    misunderstanding(
        "explore-one-draw",
        "The number that decides whether to explore also picks the action, so some are favoured.",
        before("if rng", "number = rng.random()")
        | {"rng.random() < epsilon": "number < epsilon", "rng.random() * len": "number * len"},
    ),
]

STYLES = {
    "NumPy's old functions": """
        def epsilon_greedy(values, epsilon, rng):
            if np.random.rand() < epsilon:
                return np.random.randint(len(values))
            return np.random.choice(np.where(values == np.max(values))[0])
    """,
    "one draw from the chances": """
        def epsilon_greedy(values, epsilon, rng):
            best = np.isclose(values, np.max(values))
            chances = epsilon / len(values) + (1 - epsilon) * best / best.sum()
            return rng.choice(len(values), p=chances)
    """,
    "the module random": """
        import random

        def epsilon_greedy(values, epsilon, rng):
            actions = list(range(len(values)))
            random.shuffle(actions)
            if random.random() >= epsilon:
                actions.sort(key=lambda action: -values[action])
            return actions[0]
    """,
    "a generator with no seed": before("if rng", "rng = OWN")
    | {"def epsilon_greedy": "OWN = np.random.default_rng()\ndef epsilon_greedy"},
}


def quiz_best_arm(draws: Draws) -> QuizItem:
    """The chance of an action"""
    A, tenths = draws.choice([4, 5]), draws.integer(1, 9)
    values = quiz.different(draws, range(1, 20), A)
    tied = sorted(draws.shuffled(range(A))[: draws.integer(2, A - 1)])
    values[tied] = values.max() + 1
    asked = draws.choice(tied[1:])

    def its_chance(function: Callable[..., Any], *arguments: Any) -> float:
        # Every pair of draws on a fine grid, which gives the chance exactly.
        grid = itertools.product((np.arange(10) + 0.5) / 10, (np.arange(60) + 0.5) / 60)
        return float(np.mean([function(*arguments, Scripted(pair)) == asked for pair in grid]))

    epsilon = tenths / 10
    return QuizItem(
        text=f"Actions 0 to {A - 1} have the values {quiz.listed(values)}. A policy is "
        f"&epsilon;-greedy with &epsilon; = {epsilon}, and shares its greedy choice equally among "
        f"tied actions. What is the chance, in percent, that it takes action {asked}?",
        arguments=(values, epsilon),
        ask=lambda function, *arguments: 100 * its_chance(function, *arguments),
        working=f"{printed(1 - epsilon)} / {len(tied)} + {epsilon} / {A}.",
        mistakes=["explore-turned-round", "explore-never", "explore-first-of-ties"],
        minutes=1.5,
    )
