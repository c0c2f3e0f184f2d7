"""An instructor's own MDP: whether it is sound, and whether an experiment on it is fair."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gpikit_reference.draws import Draws, require
from gpikit_reference.margins import blurred_copies
from gpikit_reference.mdps import MDP

from .answers import Answer
from .story import StudyProblem

MOST_ENTRIES = 1_000_000  # of P
MOST_SWEEPS = 5000  # that an experiment may need, for plain code to stay within its time
KEYS = ("P", "r", "gamma", "states", "actions")


def adopted(given: Mapping[str, Any], about: str, draws: Draws) -> StudyProblem:
    for key in [
        *(key for key in given if key not in KEYS),
        *(k for k in KEYS[:3] if k not in given),
    ]:
        raise ValueError(
            f"{key!r} is amiss. The keys are P, r, gamma, and perhaps states and actions"
        )
    P, r, gamma = np.array(given["P"], float), np.array(given["r"], float), float(given["gamma"])
    if P.ndim != 3 or P.shape[1] != P.shape[2] or min(P.shape) < 2:
        raise ValueError(f"P has shape {P.shape}, not (actions, states, states) with two of each")
    A, S = P.shape[:2]
    if P.size > MOST_ENTRIES:
        raise ValueError(f"P has {P.size:,} entries, and {MOST_ENTRIES:,} is the most")
    if r.shape != (S, A) or not np.isfinite(r).all():
        raise ValueError(f"r must be finite, of shape (states, actions) = {S, A}, not {r.shape}")
    for a, s in np.argwhere(~((abs(P.sum(axis=2) - 1) <= 1e-9) & (P >= 0).all(axis=2))):
        found = f"it sums to {P[a, s].sum():.12g}, and its least entry is {P[a, s].min():g}"
        raise ValueError(f"P[{a}, {s}] is no distribution: {found}")
    if not 0 <= gamma < 1:
        raise ValueError(f"gamma is {gamma:g}, but must be at least 0 and less than 1")
    states, actions = (
        [str(name) for name in given.get(key, range(count))]
        for key, count in (("states", S), ("actions", A))
    )
    if (len(states), len(actions)) != (S, A):
        raise ValueError(
            f"it names {len(states)} states and {len(actions)} actions, not {S} and {A}"
        )
    seed = draws.integer(100_000, 999_999)
    return StudyProblem(states, actions, P.tolist(), r.tolist(), gamma, seed, about=about)


def require_brief(mdp: MDP, tol: float) -> None:
    """Refuses a discount at which sweeps could go on for too long."""
    left = abs(mdp.r).max() * mdp.gamma**MOST_SWEEPS
    require(left < tol, f"at this discount it can take more than {MOST_SWEEPS} sweeps")


def require_agreement(mdp: MDP, solve: Callable[[MDP], list[Answer]]) -> None:
    exact, *others = map(solve, blurred_copies(mdp))
    for ours, *theirs in zip(exact, *others, strict=True):
        agree = all(
            np.shape(other.value) == np.shape(ours.value)
            and np.allclose(other.value, ours.value, rtol=0, atol=ours.tolerance / 2)
            for other in theirs
        )
        require(agree, f"{ours.variable} depends on ties that the last digits of V decide")
