"""Guards that keep a case clear of every boundary at which right programs may disagree."""

from collections.abc import Iterable

import numpy as np

from .draws import require
from .mdps import MDP
from .solvers import Run, shortfalls

SURELY_TIED = 1e-11
SURELY_APART = 1e-6
# Inside an iteration V may be off by 1e-6, and that must never change a choice.
APART_DESPITE_ERROR = 1e-4


def require_clear_ties(Q: np.ndarray) -> None:
    gaps = shortfalls(Q)
    require(np.all((gaps <= SURELY_TIED) | (gaps >= SURELY_APART)), "a gap is neither tie nor real")


def require_clear_choices(mdp: MDP, Vs: Iterable[np.ndarray]) -> None:
    """Near-ties are allowed only between actions with equal rows, where V cancels out."""
    Q = mdp.r + mdp.gamma * np.einsum("ast,kt->ksa", mdp.P, np.array(list(Vs)))
    require_clear_ties(Q)
    same_row = (mdp.P[:, None] == mdp.P[None, :]).all(axis=-1)
    twin_of_best = same_row[Q.argmax(axis=-1), :, np.arange(mdp.S)]
    require(np.all(twin_of_best | (shortfalls(Q) >= APART_DESPITE_ERROR)), "a tie depends on V")


def require_clear_stop(changes: Iterable[float], tol: float) -> None:
    margin = max(1e-3 * tol, 1e-11)
    require(all(abs(change - tol) > margin for change in changes), "rounding decides the stop")


def require_clear_run(mdp: MDP, run: Run, tol: float | None = None) -> None:
    Vs = np.array([V for _, V in run.history])
    require_clear_choices(mdp, Vs)
    if tol is not None:
        backed_up = (mdp.r + mdp.gamma * np.einsum("ast,kt->ksa", mdp.P, Vs)).max(axis=-1)
        require_clear_stop(abs(backed_up - Vs).max(axis=-1), tol)


def require_clear_rows(P: np.ndarray) -> None:
    error = abs(P.sum(axis=-1) - 1)
    require(not np.any((error > 1e-9) & (error < 1e-4)), "a row sum is neither right nor wrong")
