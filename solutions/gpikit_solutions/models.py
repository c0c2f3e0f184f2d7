"""Test MDPs that more than one assignment uses, each built to expose something."""

from collections.abc import Iterable

import numpy as np

from gpikit.questions import Draws
from gpikit_reference.mdps import MDP, random_mdp

Labelled = tuple[str, MDP]
# Each is a description with the arguments of random_mdp: states, actions, gamma, reward range.
Recipe = tuple[str, int, int, float, int, int]
SIZES: tuple[Recipe, ...] = (
    ("one state", 1, 3, 0.6, -5, 5),
    ("one action", 3, 1, 0.7, -5, 5),
    ("more actions than states", 2, 4, 0.5, -5, 5),
    ("as many actions as states", 3, 3, 0.9, -5, 5),
    ("more states than actions", 6, 3, 0.8, -5, 5),
)
SIGNS: tuple[Recipe, ...] = (
    ("gamma = 0", 3, 2, 0.0, -5, 5),
    ("negative rewards", 3, 2, 0.75, -9, -1),
    ("positive rewards", 4, 3, 0.3, 1, 9),
)


def build(draws: Draws, recipe: Recipe) -> Labelled:
    """Return a random MDP of this kind."""
    trait, S, A, gamma, low, high = recipe
    return f"{trait} (S = {S}, A = {A}, gamma = {gamma})", random_mdp(draws, S, A, gamma, low, high)


def built(draws: Draws, recipes: Iterable[Recipe]) -> list[Labelled]:
    """Return a random MDP of each kind."""
    return [build(draws, recipe) for recipe in recipes]


def with_integers(draws: Draws, mdp: MDP) -> MDP:
    return mdp._replace(r=draws.integers(-9, 9, mdp.S, mdp.A))


def deterministic(draws: Draws, S: int, A: int, gamma: float) -> MDP:
    """Even P has an integer dtype."""
    P = np.identity(S, dtype=np.int64)[draws.integers(0, S - 1, A, S)]
    return MDP(P, draws.integers(-9, 9, S, A), gamma)


def absorbing(mdp: MDP, state: int) -> MDP:
    """A state whose value is right from the first sweep, long before the others are."""
    P, r = mdp.P.copy(), mdp.r.copy()
    P[:, state] = np.identity(mdp.S)[state]
    r[state] = 0
    return MDP(P, r, mdp.gamma)


def doubled(mdp: MDP, bonus: float = 0.0) -> MDP:
    """Every action again under a higher index, with `bonus` added to its reward."""
    return MDP(np.concatenate([mdp.P, mdp.P]), np.hstack([mdp.r, mdp.r + bonus]), mdp.gamma)


def mixed_policy(draws: Draws, mdp: MDP) -> np.ndarray:
    """Neighbouring states take different actions, wherever there are two."""
    steps = draws.integers(1, max(1, mdp.A - 1), mdp.S)
    policy: np.ndarray = np.cumsum(steps) % mdp.A
    return policy
