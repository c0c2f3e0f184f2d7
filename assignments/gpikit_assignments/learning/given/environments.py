"""Environments with Gymnasium's interface. States and actions are numbered from 0.

state, info = env.reset()
state, reward, terminated, truncated, info = env.step(action)
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Step = tuple[int, float, bool, bool, dict[str, Any]]
STICK, HIT = 0, 1
UP, RIGHT, DOWN, LEFT = range(4)


def draw_action(chances: Sequence[float] | np.ndarray, rng: np.random.Generator) -> int:
    """Return an action, where `chances` has the chance of each."""
    left = rng.random()
    for action, chance in enumerate(chances):
        left -= chance
        if left < 0:
            return action
    return int(np.argmax(chances))  # only rounding can lead here


class Discrete:
    """The numbers from 0 to n - 1."""

    def __init__(self, n: int) -> None:
        self.n = n

    def sample(self) -> int:
        """Return one of them at random."""
        return np.random.randint(self.n)


class Environment:
    """What all environments share. An episode is cut short after `limit` steps."""

    def __init__(self, states: int, actions: int, limit: float = math.inf) -> None:
        self.observation_space = Discrete(states)
        self.action_space = Discrete(actions)
        self._limit = limit
        self._rng: Any = None  # until the first reset
        self._state = 0
        self._steps = 0
        self._is_over = True

    def reset(self, seed: int | None = None) -> tuple[int, dict[str, Any]]:
        """Begin an episode, and return its first state."""
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(seed)
        self._steps, self._is_over = 0, False
        self._state = self._first_state()
        return self._state, {}

    def step(self, action: int) -> Step:
        """Return the next state, the reward, `terminated`, `truncated`, and an empty dict."""
        if self._is_over:
            raise RuntimeError("No episode is running. Call env.reset() first.")
        if not 0 <= action < self.action_space.n:
            raise ValueError(
                f"{action} is no action. They run from 0 to {self.action_space.n - 1}."
            )
        self._steps += 1
        self._state, reward, terminated = self._move(int(action))
        truncated = self._steps >= self._limit
        self._is_over = terminated or truncated
        return self._state, float(reward), terminated, truncated, {}

    def _below(self, n: int) -> int:
        return int(self._rng.random() * n)

    def _first_state(self) -> int:
        return 0

    def _move(self, action: int) -> tuple[int, float, bool]:
        raise NotImplementedError


class Bandit(Environment):
    """One state, and an action for each arm. An arm pays its mean plus noise. Nothing ends."""

    def __init__(
        self, means: Sequence[float] | np.ndarray, noise: float = 1, limit: float = math.inf
    ) -> None:
        super().__init__(states=1, actions=len(means), limit=limit)
        self._means, self._noise = list(means), noise
        self.pulled: list[int] = []

    def _move(self, action: int) -> tuple[int, float, bool]:
        self.pulled.append(action)
        return 0, self._means[action] + self._noise * self._rng.normal(), False


class RandomWalk(Environment):
    """Five states in a row. A walk starts in the middle, and pays 1 if it leaves at the right."""

    TRUE_VALUES = (1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6)

    def __init__(self) -> None:
        super().__init__(states=5, actions=2)  # a step to the left, or to the right

    def _first_state(self) -> int:
        return 2

    def _move(self, action: int) -> tuple[int, float, bool]:
        reached = self._state + (1 if action else -1)
        if 0 <= reached < 5:
            return reached, 0, False
        return self._state, action, True


class Hand(NamedTuple):
    """What a player of blackjack sees."""

    total: int  # from 12 to 21
    usable_ace: bool  # it counts 11, and can still count 1
    shown: int  # the dealer's card, from 1 for an ace to 10

    @property
    def state(self) -> int:
        """Its number, from 0 to 199."""
        return 100 * int(self.usable_ace) + 10 * (int(self.total) - 12) + int(self.shown) - 1


def sticking_on(threshold: int) -> np.ndarray:
    """Return the policy for blackjack that sticks on this total or more, and otherwise hits."""
    totals = 12 + np.arange(200) % 100 // 10
    return np.stack([totals >= threshold, totals < threshold], axis=1).astype(float)


class Blackjack(Environment):
    """Blackjack with an endless deck. A win pays 1, and a loss -1. The dealer sticks on 17.

    Each episode begins with the hand `start`, or else with one of the 200 at random.
    """

    def __init__(self, start: Hand | None = None) -> None:
        super().__init__(states=200, actions=2)
        self._start = None if start is None else Hand(*start).state

    def _first_state(self) -> int:
        return self._below(200) if self._start is None else self._start

    def _move(self, action: int) -> tuple[int, float, bool]:
        state = self._state
        total, has_ace, shown = 12 + state % 100 // 10, state >= 100, 1 + state % 10
        if action == HIT:
            total, has_ace = self._after_a_card(total, has_ace)
            if total > 21:
                return state, -1, True
            return Hand(total, has_ace, shown).state, 0, False
        dealers, has_ace = (11, True) if shown == 1 else (shown, False)
        while dealers < 17:
            dealers, has_ace = self._after_a_card(dealers, has_ace)
        return state, 1 if dealers > 21 else (total > dealers) - (total < dealers), True

    def _after_a_card(self, total: int, has_ace: bool) -> tuple[int, bool]:
        card = min(1 + self._below(13), 10)
        if card == 1 and total <= 10:
            return total + 11, True
        if total + card > 21 and has_ace:
            return total + card - 10, False
        return total + card, has_ace


class Cliff(Environment):
    """A grid of 4 by 12, numbered row by row. The lowest row has the start, a cliff and the goal.

    Each step pays -1. One into the cliff pays -100, and leads back to the start.
    """

    ROWS, COLUMNS, START, GOAL = 4, 12, 36, 47

    def __init__(self, limit: float = 500) -> None:
        super().__init__(states=48, actions=4, limit=limit)

    def _first_state(self) -> int:
        return self.START

    def _move(self, action: int) -> tuple[int, float, bool]:
        row, column = divmod(self._state, self.COLUMNS)
        row = min(max(row + (action == DOWN) - (action == UP), 0), self.ROWS - 1)
        column = min(max(column + (action == RIGHT) - (action == LEFT), 0), self.COLUMNS - 1)
        reached = row * self.COLUMNS + column
        if self.START < reached < self.GOAL:
            return self.START, -100, False
        return reached, -1, reached == self.GOAL


class Playback(Environment):
    """Plays recorded episodes one after another, whatever the actions are.

    An episode is its first state, and then a pair (reward, next state) for each step.
    """

    def __init__(self, states: int, episodes: Sequence[Any], actions: int = 1) -> None:
        super().__init__(states, actions)
        self._episodes = list(episodes)
        self._played = 0

    def _first_state(self) -> int:
        return int(self._episodes[self._played % len(self._episodes)][0])

    def _move(self, action: int) -> tuple[int, float, bool]:
        episode = self._episodes[self._played % len(self._episodes)]
        reward, state = episode[self._steps]
        terminated = self._steps == len(episode) - 1
        self._played += terminated
        return int(state), reward, terminated


class Maze(Environment):
    """What the checks use: small whole rewards, and moves that only chance and the seed explain.

    An episode terminates after 1 to `longest` steps, unless it is cut short after `limit`.
    """

    def __init__(self, states: int, actions: int, longest: int, limit: float, seed: int) -> None:
        super().__init__(states, actions, limit)
        luck = np.random.default_rng([seed, 1]).random((states, actions))
        self._pays = (luck * 13 - 6).round().tolist()
        self._longest = longest
        self._length = 0

    def _first_state(self) -> int:
        self._length = 1 + self._below(self._longest)
        return self._below(self.observation_space.n)

    def _move(self, action: int) -> tuple[int, float, bool]:
        states = self.observation_space.n
        reward = self._pays[self._state][action] + self._below(5) - 2
        return (self._below(states) + action) % states, reward, self._steps == self._length
