"""Named and random MDPs. P[a, s, s_next] has shape (A, S, S) and r[s, a] has shape (S, A)."""

import itertools
from typing import NamedTuple

import numpy as np

from gpikit.questions import Draws


class MDP(NamedTuple):
    P: np.ndarray
    r: np.ndarray
    gamma: float

    @property
    def S(self) -> int:
        return len(self.r)

    @property
    def A(self) -> int:
        return len(self.P)

    def policies(self, most: int | None = None) -> list[np.ndarray]:
        """The deterministic policies in dictionary order."""
        every = itertools.product(range(self.A), repeat=self.S)
        return [np.array(policy) for policy in itertools.islice(every, most)]

    def as_computed(self, V: np.ndarray) -> np.ndarray:
        """A policy's values as a program finds them. See `margins.Blurred`."""
        return V

    def first_actions(self) -> np.ndarray:
        return np.zeros(self.S, dtype=np.int64)


def study(gamma: float = 0.9) -> MDP:
    """States Review, Practice, Mastery; actions Consolidate, Challenge."""
    consolidate = [[0.70, 0.25, 0.05], [0.15, 0.70, 0.15], [0.05, 0.10, 0.85]]
    challenge = [[0.45, 0.45, 0.10], [0.20, 0.40, 0.40], [0.10, 0.20, 0.70]]
    return MDP(np.array([consolidate, challenge]), np.array([[1.0, 0], [2, 4], [5, 6]]), gamma)


def two_states() -> MDP:
    """Action a leads to state a."""
    P = np.array([[[1.0, 0], [1, 0]], [[0, 1], [0, 1]]])
    return MDP(P, np.array([[1.0, 3], [0, 2]]), 0.5)


def chain(length: int, prize: float = 100.0) -> MDP:
    """Policy iteration from action 0 needs `length` rounds: the prize is seen one state a round.

    Action 0 quits to the absorbing state 0, and action 1 pays a small toll to step down by one.
    Every run ends, and leads through states that a sweep has already met, so sweeps are quick too.
    """
    P = np.zeros((2, length, length))
    P[0, :, 0] = 1
    P[1, np.arange(length), np.maximum(np.arange(length) - 1, 0)] = 1
    r = np.zeros((length, 2))
    r[:, 1] = -0.01
    r[1, 1] = prize
    return MDP(P, r, 0.95)


def random_mdp(draws: Draws, S: int, A: int, gamma: float, low: int = -5, high: int = 5) -> MDP:
    return MDP(draws.distributions(100, A, S, S), draws.decimals(low, high, S, A), gamma)
