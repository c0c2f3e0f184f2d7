"""The parts of the three problems that are supplied. Read them, but leave them as they are."""

from collections.abc import Collection

import numpy as np

Lot = tuple[np.ndarray, np.ndarray]


def gridworld(
    rows: int, columns: int, exits: Collection[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (P, r, terminal). The actions are up, right, down and left, and each pays -1."""
    S = rows * columns
    P, terminal = np.zeros((4, S, S)), np.zeros(S, dtype=bool)
    for s in range(S):
        terminal[s] = s in exits
        for a, (down, right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
            row, column = s // columns + down, s % columns + right
            is_inside = 0 <= row < rows and 0 <= column < columns
            P[a, s, row * columns + column if is_inside else s] = 1
    return P, np.full((S, 4), -1.0), terminal


def rental_values(
    first: Lot, second: Lot, moves: np.ndarray, cost: float, gamma: float
) -> np.ndarray:
    """Return the values of a policy that moves `moves[n1, n2]` cars from the first lot."""
    (T1, income1), (T2, income2) = first, second
    shape = np.shape(moves)
    rewards, chances = [], []
    for (n1, n2), move in np.ndenumerate(np.asarray(moves, dtype=int)):
        if move > n1 or -move > n2:
            raise ValueError(f"with {n1} and {n2} cars, a move of {move} is not legal")
        here, there = np.minimum([n1 - move, n2 + move], np.subtract(shape, 1))
        rewards.append(income1[here] + income2[there] - cost * abs(move))
        chances.append(np.outer(T1[here], T2[there]).ravel())
    V: np.ndarray = np.linalg.solve(np.eye(len(rewards)) - gamma * np.array(chances), rewards)
    return V.reshape(shape)
