"""A windy gridworld, certified to have a lesson in it."""

import functools
import itertools

import numpy as np

from gpikit.questions import Draws, redraw, require

from .mdps import MDP
from .solvers import Run, action_gaps, optimum, values

SIDE, PITS, GAMMA = 5, 4, 0.9
CALM, WINDY = 0.02, 0.4
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
REWARDS = {"G": 1.0, "X": -1.0, ".": 0.0}


@functools.lru_cache(maxsize=8)
def grid_mdp(grid: tuple[str, ...], slip: float) -> MDP:
    cells, moves = "".join(grid), list(MOVES.values())
    P = np.zeros((4, len(cells), len(cells)))
    for a, s in itertools.product(range(4), range(len(cells))):
        for turn, chance in ((0, 1 - slip), (1, slip / 2), (-1, slip / 2)):
            down, right = moves[(a + turn) % 4] if cells[s] == "." else (0, 0)
            row, column = (min(max(x, 0), SIDE - 1) for x in (s // SIDE + down, s % SIDE + right))
            P[a, s, SIDE * row + column] += chance
    return MDP(P, np.array([[REWARDS[cell]] * 4 for cell in cells]), GAMMA)


@functools.lru_cache(maxsize=8)
def solved(grid: tuple[str, ...], slip: float) -> Run:
    return optimum(grid_mdp(grid, slip))


def losses(grid: tuple[str, ...]) -> np.ndarray:
    """Of keeping to the calm policy in the wind."""
    kept = values(grid_mdp(grid, WINDY), solved(grid, CALM).policy)
    lost: np.ndarray = solved(grid, WINDY).V - kept
    return lost


def grid_of(seed: int) -> tuple[str, ...]:
    """A problem of format 1 has no grid stored, so that of a seed must never change."""
    draws = Draws("grid", seed)

    def draw() -> tuple[str, ...]:
        cells = ["."] * SIDE**2
        for sign in "G" + "X" * PITS:
            cells[draws.choice([s for s, cell in enumerate(cells) if cell == "."])] = sign
        grid = tuple("".join(cells[row : row + SIDE]) for row in range(0, SIDE**2, SIDE))
        free = np.array(cells) == "."
        for slip in (CALM, WINDY):
            gaps = action_gaps(grid_mdp(grid, slip), solved(grid, slip).V)
            require(gaps[free].min() > 1e-4, "a tie depends on V")
        second, first = np.sort(losses(grid))[-2:]
        require(first > max(0.3, second + 0.01), "no one cell clearly suffers most")
        return grid

    return redraw(draw)
