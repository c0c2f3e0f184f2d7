"""An instructor's own MDP: whether it is sound, and whether an experiment on it is fair."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gpikit.questions import Draws, require
from gpikit_reference.margins import blurred_copies
from gpikit_reference.mdps import MDP

from .story import Numbers

MOST_ENTRIES = 5_000_000  # of P
MOST_SWEEPS = 5000  # that an experiment may need, for plain code to stay within its time
NEEDED, OPTIONAL = ("P", "r", "gamma"), ("states", "actions", "legal")
UNDISCOUNTED = (
    "gamma is 1, but this assignment's functions are for discounts below 1. For episodes without "
    "a discount, see the assignment textbook, or write one of your own"
)


def adopted(given: Mapping[str, Any], draws: Draws) -> tuple[Numbers, str]:
    """Return the problem's numbers, and what students must be told beyond its story.

    Raises ValueError if what the instructor's problem.py returned is unsound.
    """
    for key in (*given, *NEEDED):
        if key not in (*NEEDED, *OPTIONAL) or key not in given:
            keys = "P, r, gamma, and perhaps states, actions and legal"
            raise ValueError(f"{key!r} is amiss. The keys are {keys}")
    P, r, gamma = np.array(given["P"], float), np.array(given["r"], float), float(given["gamma"])
    _require_shapes(P, r)
    remark = _replace_illegal_actions(P, r, given.get("legal"))
    _require_distributions(P, r)
    if gamma == 1:
        raise ValueError(UNDISCOUNTED)
    if not 0 <= gamma < 1:
        raise ValueError(f"gamma is {gamma:g}, but must be at least 0 and less than 1")
    S, A = r.shape
    states = [str(name) for name in given.get("states", range(S))]
    actions = [str(name) for name in given.get("actions", range(A))]
    if (len(states), len(actions)) != (S, A):
        named = f"{len(states)} states and {len(actions)} actions"
        raise ValueError(f"it names {named}, not {S} and {A}")
    seed = draws.integer(100_000, 999_999)
    numbers = {"states": states, "actions": actions, "P": P, "r": r, "gamma": gamma, "seed": seed}
    return numbers, remark


def _require_shapes(P: np.ndarray, r: np.ndarray) -> None:
    if P.ndim != 3 or P.shape[1] != P.shape[2] or min(P.shape) < 2:
        raise ValueError(f"P has shape {P.shape}, not (actions, states, states) with two of each")
    if P.size > MOST_ENTRIES:
        raise ValueError(f"P has {P.size:,} entries, and {MOST_ENTRIES:,} is the most")
    A, S = P.shape[:2]
    if r.shape != (S, A):
        raise ValueError(f"r must be of shape (states, actions) = {S, A}, not {r.shape}")


def _require_distributions(P: np.ndarray, r: np.ndarray) -> None:
    if not np.isfinite(r).all():
        raise ValueError("r must be finite, or -inf for an action that is not allowed")
    is_distribution = (abs(P.sum(axis=2) - 1) <= 1e-9) & (P >= 0).all(axis=2)
    for a, s in np.argwhere(~is_distribution):
        found = f"it sums to {P[a, s].sum():.12g}, and its least entry is {P[a, s].min():g}"
        raise ValueError(f"P[{a}, {s}] is no distribution: {found}")


def _replace_illegal_actions(P: np.ndarray, r: np.ndarray, stated: Any) -> str:
    """Make each action that is not allowed a worse copy of one that is, and say so.

    The lessons' functions know of no such actions. This way none is ever greedy, the optimal values
    stay as they are, and no number is so large that it swamps the others.
    """
    legal = r != -np.inf
    if stated is not None:
        if np.shape(stated) != r.shape:
            raise ValueError(f"legal must be of shape {r.shape}, as r is, not {np.shape(stated)}")
        legal &= np.asarray(stated, bool)
    if legal.all():
        return ""
    penalty = max(1, round(float(np.nan_to_num(abs(r[legal])).max(initial=0))))
    for s, allowed in enumerate(legal):
        if not allowed.any():
            raise ValueError(f"state {s} has no legal action. Let a final state lead to itself")
        first = allowed.argmax()
        P[~allowed, s], r[s, ~allowed] = P[first, s], r[s, first] - penalty
    return (
        "An action that is not allowed in a state has the effect of the first one that is, and "
        f"earns {penalty} less. So no greedy policy takes it."
    )


def require_brief(mdp: MDP, tol: float) -> None:
    """Refuse a discount at which sweeps could go on for too long."""
    left = abs(mdp.r).max() * mdp.gamma**MOST_SWEEPS
    require(left < tol, f"at this discount it can take more than {MOST_SWEEPS} sweeps")


def require_agreement(
    mdp: MDP, solve: Callable[[MDP], Mapping[str, Any]], tolerance: float = 1e-3
) -> None:
    """Refuse an MDP on which the answers change with errors in V that the handout allows."""
    exact, *others = map(solve, blurred_copies(mdp))
    for name, value in exact.items():
        for other in others:
            same_shape = np.shape(other[name]) == np.shape(value)
            agree = same_shape and np.allclose(other[name], value, rtol=0, atol=tolerance / 2)
            require(agree, f"{name} depends on ties that the last digits of V decide")
