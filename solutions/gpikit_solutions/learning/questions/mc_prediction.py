r"""
A state may come up several times in one episode. Only its **first visit** counts, so that its
returns are independent of each other.

**The rule.** Play `episodes` episodes. In state `s`, take action `a` with chance `pi[s, a]`;
`draw_action(pi[s], rng)` does that. Return `V`, of shape `(S,)`: for each state, the mean of the
returns from its first visits, or 0 if it has none. An episode that is cut short, and has not
terminated, has no complete returns. It counts as played, and is otherwise left out.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from environments import Bandit, Environment, Maze, Playback, draw_action

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    assert_drawn_from,
    before,
    misunderstanding,
    printed,
    recorded,
    rule,
    slip,
)
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.learning import mazes, scripted
from gpikit_solutions.learning.mazes import UNLIMITED, Run, run_of
from gpikit_solutions.learning.questions.returns import returns

TITLE = "Monte Carlo prediction"
POINTS = 12
MINUTES = 25
ORDER = 4
TOLERANCE = 1e-4  # a table of single precision drifts
USES = ["returns"]


def mc_prediction(
    env: Environment, pi: np.ndarray, episodes: int, gamma: float, rng: np.random.Generator
) -> np.ndarray:
    """V, of shape (S,)."""
    S = env.observation_space.n
    totals, visits = np.zeros(S), np.zeros(S)
    for _ in range(episodes):
        state, _ = env.reset()
        states, rewards = [], []
        terminated = truncated = False
        while not (terminated or truncated):
            states.append(state)
            state, reward, terminated, truncated, _ = env.step(draw_action(pi[state], rng))
            rewards.append(reward)
        if terminated:
            G = returns(rewards, gamma)
            for t, state in enumerate(states):
                if state not in states[:t]:
                    totals[state] += G[t]
                    visits[state] += 1
    return totals / np.maximum(visits, 1)


def chances_of_draw_action(chances: np.ndarray, rng: Any) -> np.ndarray:
    return chances


def call(
    function: Callable[..., Any], maze: Any, pi: np.ndarray, episodes: int, gamma: float, seed: int
) -> Any:
    env = recorded(Maze(*maze, seed), seed)
    return function(env, pi, episodes, gamma, np.random.default_rng(seed))


def example(draws: Draws, run: Run, pi: np.ndarray | None = None) -> Example:
    states, actions, _, _ = run.maze
    if pi is None:
        pi = np.identity(actions)[draws.integers(0, actions - 1, states)]
    _, gamma = mazes.rates(draws)
    return Example(run.maze, pi, run.episodes, gamma, run.seed, label=run.label)


def cases_visits(draws: Draws) -> Iterator[Example]:
    """correctness: first visits"""
    yield example(draws, run_of(draws, (2, 1, 4, UNLIMITED), 2, steps=[6, 7]))
    yield example(draws, run_of(draws, (4, 3, 8, UNLIMITED), 9))


def cases_unvisited(draws: Draws) -> Iterator[Example]:
    """edges: states that are never visited"""
    yield example(draws, run_of(draws, (7, 2, 3, UNLIMITED), 2, steps=[4, 5]))


def cases_cut_short(draws: Draws) -> Iterator[Example]:
    """endings: episodes that are cut short"""
    yield example(draws, run_of(draws, (1, 1, 4, 2), 2, cut_short=[1]))
    yield example(draws, run_of(draws, (3, 2, 3, 2), 24, cut_short=range(4, 11)))


def cases_policy(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the policy: actions by their chances"""
    leaning = np.array([[0.25, 0, 0.75], [0, 0.75, 0.25]])
    yield example(draws, run_of(draws, (2, 3, 3, UNLIMITED), 2, steps=[5]), leaning)
    if tier is Tier.HIDDEN:
        yield example(draws, run_of(draws, (2, 3, 19, UNLIMITED), 40), leaning)


def test_public_policy(student: Any) -> None:
    """the policy: how often each action is taken"""
    env = Bandit([1, 2, 3], limit=30)
    student.mc_prediction(env, np.array([[0.2, 0.7, 0.1]]), 15, 0.5, np.random.default_rng(1))
    assert len(env.pulled) == 450, "You should play `episodes` episodes, each to its end."
    assert_drawn_from(env.pulled, [0.2, 0.7, 0.1])


FIRST, MEAN = "state not in states[:t]", "totals / np.maximum(visits, 1)"
DRAWN = "draw_action(pi[state], rng)"

MISTAKES = [
    rule(
        "mc-every-visit",
        "Every visit to a state counts in your mean. Which one of an episode should?",
        {FIRST: "True"},
    ),
    rule(
        "mc-last-visit",
        "You keep a state's last visit. Going backwards, which visit do you meet first?",
        {FIRST: "state not in states[t + 1 :]"},
    ),
    slip(
        "mc-once-in-all",
        "A state counts only in the first episode that visits it. When is your record cleared?",
        {FIRST: "not visits[state]"},
    ),
    rule(
        "mc-cut-short-counts",
        "An episode that was cut short counts as if it had ended. Are its returns complete?",
        {"if terminated:": "if True:"},
    ),
    rule(
        "mc-both-flags",
        "You leave out an episode that terminates just at the limit. Which flag decides?",
        {"if terminated:": "if not truncated:"},
    ),
    misunderstanding(
        "mc-by-episodes",
        "You divide by all episodes, though some never visit the state.",
        {MEAN: "totals / episodes"},
    ),
    slip("mc-sums", "Your values are sums of returns, and not their means.", {MEAN: "totals"}),
    slip(
        "mc-unvisited",
        "A state that has no visit gets 0 / 0. What should it get?",
        {MEAN: "totals / visits"},
    ),
    slip(
        "mc-counts-every-visit",
        "You add up first visits, but divide by all visits.",
        {"visits[state] += 1": "visits[state] += states.count(state)"},
    ),
    slip(
        "mc-next-states",
        "Each return goes to the state that its step led to. Which state did the step leave?",
        before("G = returns", "states = [*states[1:], state]"),
    ),
    misunderstanding(
        "mc-whole-return",
        "Every state gets the return of the whole episode. From where should its return count?",
        {"G[t]": "G[0]"},
    ),
    misunderstanding(
        "mc-last-return",
        "Each state keeps only its latest return. What is a value the mean of?",
        {"totals[state] += G[t]": "totals[state] = G[t]", "visits[state] += 1": "pass"},
    ),
    slip(
        "mc-no-discount",
        "Your returns are not discounted. Is `gamma` passed on?",
        {"returns(rewards, gamma)": "returns(rewards, 1)"},
    ),
    rule(
        "mc-likeliest-action",
        "You always take the likeliest action. What do the other entries of `pi` say?",
        {DRAWN: "pi[state].argmax()"},
    ),
]

STYLES = {
    "backwards, with running means": """
        def mc_prediction(env, pi, episodes, gamma, rng):
            V, N = np.zeros(len(pi)), np.zeros(len(pi))
            for _ in range(episodes):
                s, steps, over = env.reset()[0], [], False
                while not over:
                    s2, r, ended, cut, _ = env.step(np.random.choice(len(pi[s]), p=pi[s]))
                    steps, s, over = [*steps, (s, r)], s2, ended or cut
                G, first = 0, {}
                for s, r in reversed(steps if ended else []):
                    G = first[s] = r + gamma * G
                for s, G in first.items():
                    N[s] += 1
                    V[s] += (G - V[s]) / N[s]
            return V
    """,
    "a spare reset, and a list": {
        "S = env.observation_space.n": "S = env.observation_space.n\nenv.reset(seed=0)",
        MEAN: "[total / count if count else 0 for total, count in zip(totals, visits)]",
    },
}


def quiz_first_visit(draws: Draws) -> QuizItem:
    """First visits"""
    episodes = [scripted.episode_through(draws, [1, 0, 0]), scripted.episode_through(draws, [0, 1])]

    def value_of_x(function: Callable[..., Any], played: list[Any]) -> Any:
        return function(Playback(2, played), np.ones((2, 1)), 2, 0.5, np.random.default_rng(0))[0]

    first, second = (returns([reward for reward, _ in each[1:]], 0.5) for each in episodes)
    return QuizItem(
        text=f"These two episodes were played.{''.join(map(scripted.steps_table, episodes))}"
        f"With {quiz.GAMMA} = 0.5, what value does first-visit Monte Carlo give X?",
        arguments=(episodes,),
        ask=value_of_x,
        working=f"The mean of the returns {printed(first[1])} and {printed(second[0])}.",
        mistakes=["mc-every-visit", "mc-last-visit", "mc-no-discount", "mc-whole-return"],
        minutes=2.5,
    )
