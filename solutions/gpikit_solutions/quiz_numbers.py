"""Numbers that can be worked by hand, and their tables, for the items of the quizzes."""

from collections.abc import Iterable

import numpy as np

from gpikit.questions import Draws, printed, table
from gpikit_reference.mdps import MDP

STATES = "XYZ"
GAMMA = "&gamma;"


def chances(draws: Draws, parts: int, *shape: int) -> np.ndarray:
    """Return rows that sum to 1, in multiples of 1 / parts. None is 0, so no row is easier."""
    spare = parts - shape[-1]
    return np.asarray((np.round(draws.distributions(spare, *shape) * spare) + 1) / parts)


def different(draws: Draws, options: Iterable[int], *shape: int) -> np.ndarray:
    """Return an array of options of which no two are the same."""
    size = int(np.prod(shape))
    return np.array(draws.shuffled(options)[:size], dtype=float).reshape(shape)


def stay_or_move(r: np.ndarray, gamma: float) -> MDP:
    """Return the MDP in which action 0 stays, and action 1 moves on round a ring of states."""
    stay = np.identity(len(r))
    return MDP(np.array([stay, np.roll(stay, 1, axis=1)]), r, gamma)


def by_state(titles: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a table with a row for each state."""
    named = [[state, *row] for state, row in zip(STATES, rows, strict=False)]
    return table(["state", *titles], named)


def q_table(Q: np.ndarray) -> str:
    """Return the table of action values."""
    return by_state([f"Q, action {a}" for a in range(Q.shape[1])], Q)


def mdp_table(mdp: MDP) -> str:
    """Return a table with the reward and the chances of each state and action."""
    rows = []
    for s in range(mdp.S):
        for a in range(mdp.A):
            rows.append([STATES[s], a, mdp.r[s, a], *mdp.P[a, s]])
    return table(["state", "action", "reward", *(f"to {to}" for to in STATES[: mdp.S])], rows)


def term(value: float) -> str:
    """Return a number as it stands after a sign, which is in brackets if it is negative."""
    return f"({printed(value)})" if value < 0 else printed(value)


def weighted(weights: Iterable[float], values: Iterable[float]) -> str:
    """Return a sum of products, written out."""
    pairs = zip(weights, values, strict=True)
    return " + ".join(f"{printed(weight)} &times; {term(value)}" for weight, value in pairs)


def listed(values: Iterable[object]) -> str:
    """Return the values with commas between them."""
    return ", ".join(map(printed, values))
