"""Episodes with no discount, in which the actions that are allowed depend on the state."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gpikit.questions import Draws, require

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left


class Episodic(NamedTuple):
    """What P and r hold for a terminal state, or for an action that is not legal, means nothing."""

    P: np.ndarray
    r: np.ndarray
    legal: np.ndarray
    terminal: np.ndarray

    @property
    def uniform_policy(self) -> np.ndarray:
        return np.full(self.r.shape, 1 / self.r.shape[1])


def gridworld(rows: int, columns: int, exits: Collection[int]) -> Episodic:
    """Return a grid in which every move costs 1, even from an exit, where none is made."""
    S = rows * columns
    row, column = np.divmod(np.arange(S), columns)
    P = np.zeros((4, S, S))
    for a, (down, right) in enumerate(MOVES):
        lands = (row + down).clip(0, rows - 1) * columns + (column + right).clip(0, columns - 1)
        P[a, np.arange(S), lands] = 1
    return Episodic(P, -np.ones((S, 4)), np.ones((S, 4), bool), np.isin(np.arange(S), list(exits)))


def gambler(goal: int, heads: float) -> Episodic:
    """Return the gambler's problem. A state is a capital, and an action a stake."""
    capital, stake = np.arange(goal + 1)[:, None], np.arange(goal // 2 + 1)
    legal = (stake > 0) & (stake <= capital) & (capital + stake <= goal)
    step = capital.T - capital  # from the row's capital to the column's
    P = heads * (step == stake[:, None, None]) + (1 - heads) * (-step == stake[:, None, None])
    P = P * legal.T[:, :, None]
    return Episodic(P, P[:, :, goal].T.copy(), legal, np.isin(capital[:, 0], (0, goal)))


def random_episodic(draws: Draws, S: int, A: int, ends: int, low: int, high: int) -> Episodic:
    """Return a task that every policy ends. What is to be ignored in it is tempting."""
    terminal = np.zeros(S, bool)
    terminal[draws.uniforms(S).argsort()[:ends]] = True
    P = 0.8 * draws.distributions(20, A, S, S)
    P[:, :, terminal.argmax()] += 0.2
    legal = draws.uniforms(S, A) < 0.6
    legal[np.arange(S), draws.integers(0, A - 1, S)] = True
    r = draws.decimals(low, high, S, A) + 20 * ~legal
    return Episodic(P.round(2), r, legal, terminal)


def reaches_an_end(task: Episodic, pi: np.ndarray) -> np.ndarray:
    """Return, for each state, whether some path under the policy leads to a terminal state."""
    found = set(np.flatnonzero(task.terminal))
    waiting = list(found)
    while waiting:
        leads_there = (task.P[:, :, waiting.pop()].T * pi).sum(axis=1) > 0
        new = set(np.flatnonzero(leads_there)) - found
        found |= new
        waiting += new
    return np.isin(np.arange(len(pi)), list(found))


def values(task: Episodic, pi: np.ndarray) -> np.ndarray:
    """Return the values of a policy that ends. Nothing flows out of a terminal state."""
    going = ~task.terminal[:, None]
    flow = np.einsum("sa,ast->st", going * pi, task.P)
    V: np.ndarray = np.linalg.inv(np.identity(len(pi)) - flow) @ (going * pi * task.r).sum(axis=1)
    return V


def shortfalls(task: Episodic, V: np.ndarray) -> np.ndarray:
    """Return how far each action is behind the best legal one. It is inf if it is not legal."""
    Q = task.r + np.tensordot(task.P, V, 1).T
    best = Q.max(axis=1, where=task.legal, initial=-1e300, keepdims=True)
    return np.where(task.legal, best - Q, np.inf)


def optimum(task: Episodic) -> np.ndarray:
    """Return V*, by policy iteration from the uniform policy, which must end."""
    choices = task.legal | task.terminal[:, None]
    pi = choices / choices.sum(axis=1, keepdims=True)
    while True:
        V = values(task, pi)
        gaps = shortfalls(task._replace(legal=choices), V)
        can_gain = (np.where(pi > 0, gaps, 0) * pi).sum(axis=1) > 1e-13
        can_gain &= ~task.terminal
        if not can_gain.any():
            break
        pi = np.where(can_gain[:, None], np.identity(pi.shape[1])[gaps.argmin(axis=1)], pi)
    return V


def require_clear_gaps(gaps: np.ndarray, tol: float) -> None:
    """Have it drawn again if some action is behind the best by about the tolerance."""
    require(np.all((gaps <= tol / 10) | (gaps >= 10 * tol)), "a gap is neither tie nor real")
