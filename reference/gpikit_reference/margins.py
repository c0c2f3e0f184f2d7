"""Guards that keep a case clear of every boundary at which right programs may disagree."""

from collections.abc import Iterable, Iterator

import numpy as np

from gpikit.questions import Draws, require

from .mdps import MDP
from .solvers import TIE, Run, each_action_values, shortfalls

SURELY_TIED = 1e-11
SURELY_APART = 1e-6
# Inside an iteration V may be off by 1e-6, and that must never change a choice.
APART_DESPITE_ERROR = 1e-4


def require_clear_ties(Q: np.ndarray) -> None:
    gaps = shortfalls(Q)
    require(np.all((gaps <= SURELY_TIED) | (gaps >= SURELY_APART)), "a gap is neither tie nor real")


def require_clear_choices(mdp: MDP, Vs: Iterable[np.ndarray]) -> None:
    """Near-ties are allowed only between actions with equal rows, where V cancels out."""
    Q = each_action_values(mdp, np.array(list(Vs)))
    require_clear_ties(Q)
    same_row = (mdp.P[:, None] == mdp.P[None, :]).all(axis=-1)
    twin_of_best = same_row[Q.argmax(axis=-1), :, np.arange(mdp.S)]
    require(np.all(twin_of_best | (shortfalls(Q) >= APART_DESPITE_ERROR)), "a tie depends on V")


def require_clear_stop(changes: Iterable[float], tol: float, share: float = 1e-3) -> None:
    margin = max(share * tol, 1e-11)
    require(all(abs(change - tol) > margin for change in changes), "rounding decides the stop")


def require_clear_run(mdp: MDP, run: Run, tol: float | None = None) -> None:
    Vs = np.array([V for _, V in run.history])
    require_clear_choices(mdp, Vs)
    if tol is not None:
        backed_up = each_action_values(mdp, Vs).max(axis=-1)
        require_clear_stop(abs(backed_up - Vs).max(axis=-1), tol)


def require_clear_rows(P: np.ndarray) -> None:
    error = abs(P.sum(axis=-1) - 1)
    require(not np.any((error > 1e-9) & (error < 1e-4)), "a row sum is neither right nor wrong")


def require_clear_of_the_tolerance(Q: np.ndarray) -> None:
    """For runs in which all right programs agree up to rounding, on an MDP that may have ties."""
    rounding = 1e-14 * max(1, abs(Q).max())
    clear = rounding < TIE / 2 or np.count_nonzero(shortfalls(Q) < 1e-6) == Q[..., 0].size
    require(clear, "its values are so large that rounding decides its ties")
    require(
        np.all(abs(shortfalls(Q) - TIE) > rounding) or rounding >= TIE, "rounding decides a tie"
    )


class Blurred(MDP):
    """As a right program may see it: each value is off by less than the 1e-6 that is allowed."""

    error: np.ndarray
    evaluations = 0

    def as_computed(self, V: np.ndarray) -> np.ndarray:
        self.evaluations += 1
        require(self.evaluations < 5000, "rounding makes tied actions take turns for ever")
        # Where no reward can be reached, every method gives 0.
        blurred: np.ndarray = V + self.error * (abs(V) > 1e-12)
        return blurred


def blurred_copies(mdp: MDP) -> Iterator[MDP]:
    """The first is exact."""
    errors = 1e-6 * (Draws("blur").uniforms(2, mdp.S) - 0.5)
    for error in (np.zeros(mdp.S), *errors, *-errors):
        copy = Blurred(*mdp)
        copy.error = error
        yield copy
