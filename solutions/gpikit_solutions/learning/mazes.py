"""Runs in a `Maze` that have just the steps and the endings that a case is about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gpikit.questions import Draws, Example, Tier, recorded, redraw, require
from gpikit_assignments.learning.given.environments import Maze

UNLIMITED = 99  # steps, which no episode of a case reaches
ANY = range(100_000)


class Run(NamedTuple):
    """Some episodes in a maze. Their lengths do not depend on the actions."""

    maze: tuple[int, int, int, int]  # its states, its actions, its longest episode and its limit
    episodes: int
    seed: int

    @property
    def label(self) -> str:
        """Return what the feedback calls it."""
        states, actions, _, _ = self.maze
        return f"S = {states}, A = {actions}, {self.episodes} episodes"


def run_of(
    draws: Draws,
    maze: tuple[int, int, int, int],
    episodes: int,
    steps: Sequence[int] = ANY,
    cut_short: Sequence[int] = ANY,
) -> Run:
    """Return a run with one of these numbers of steps, and of episodes that are cut short."""

    def drawn() -> Run:
        seed = draws.integer(1, 10**6)
        env = recorded(Maze(*maze, seed), seed)
        rewards, cuts = [], 0
        for _ in range(episodes):
            env.reset()
            terminated = truncated = False
            while not (terminated or truncated):
                _, reward, terminated, truncated, _ = env.step(0)
                rewards.append(reward)
            cuts += not terminated
        require(len(rewards) in steps and cuts in cut_short, "the run has other episodes")
        require(all(rewards[:5]), "an early reward is 0, which would hide a mistake")
        return Run(maze, episodes, seed)

    return redraw(drawn)


def rates(draws: Draws) -> tuple[float, float]:
    """Return a step size and a discount, which no usual constant is."""
    return draws.choice([0.2, 0.3, 0.4, 0.6]), draws.choice([0.5, 0.7, 0.8])


def control_example(draws: Draws, run: Run, epsilon: float) -> Example:
    """Return a case of SARSA or of Q-learning."""
    arguments = (run.maze, run.episodes, *rates(draws), epsilon, run.seed)
    return Example(*arguments, label=f"{run.label}, epsilon = {epsilon:g}")


def with_one_action(draws: Draws) -> Iterator[Example]:
    """Yield cases in which nothing is left to chance, and every episode terminates."""
    yield control_example(draws, run_of(draws, (2, 1, 3, UNLIMITED), 2, steps=[4, 5]), 0)
    yield control_example(draws, run_of(draws, (4, 1, 6, UNLIMITED), 9), 0)


def cut_short(draws: Draws) -> Iterator[Example]:
    """Yield cases in which some episodes are cut short, and some end just at the limit."""
    yield control_example(draws, run_of(draws, (1, 1, 4, 2), 2, cut_short=[2]), 0)
    yield control_example(draws, run_of(draws, (3, 1, 3, 2), 24, cut_short=range(4, 11)), 0)
    yield control_example(draws, run_of(draws, (1, 2, 5, 2), 2, steps=[4], cut_short=[1]), 1)


def with_choices(draws: Draws, tier: Tier) -> Iterator[Example]:
    """Yield cases in which the next action is often not the greedy one."""
    for _ in range(6 if tier is Tier.HIDDEN else 3):
        yield control_example(draws, run_of(draws, (1, 2, 5, UNLIMITED), 1, steps=[5]), 1)
    if tier is not Tier.PUBLIC:
        yield control_example(draws, run_of(draws, (3, 3, 9, UNLIMITED), 12), 0.6)


def exploring(draws: Draws, tier: Tier) -> Iterator[Example]:
    """Yield cases that show how the actions are chosen."""
    yield control_example(draws, run_of(draws, (1, 3, 5, UNLIMITED), 2, steps=[7]), 0)
    yield control_example(draws, run_of(draws, (2, 2, 9, UNLIMITED), 3, steps=range(16, 21)), 0)
    if tier is Tier.HIDDEN:
        yield control_example(draws, run_of(draws, (2, 3, 9, UNLIMITED), 20), 0)
        yield control_example(draws, run_of(draws, (3, 3, 19, UNLIMITED), 130), 0.6)
