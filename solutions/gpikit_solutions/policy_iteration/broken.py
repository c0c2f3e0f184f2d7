"""Broken transition arrays, each with the valid twin that it was made from."""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import Draws, require
from gpikit_reference.margins import require_clear_rows
from gpikit_reference.solvers import is_stochastic

Labelled = tuple[str, np.ndarray]


def with_row(P: np.ndarray, a: int, s: int, row: np.ndarray) -> np.ndarray:
    changed = P.copy()
    changed[a, s] = row
    return changed


def certified(label: str, P: np.ndarray) -> Labelled:
    require_clear_rows(P)
    require(not is_stochastic(P), "the broken array is valid")
    return label, P


def twin(draws: Draws, S: int, A: int) -> np.ndarray:
    """No entry is near 0 or 1, so that a change breaks only the rule that it is meant to."""
    P: np.ndarray = (draws.distributions(100 - 10 * S, A, S, S) * (100 - 10 * S) + 10).round() / 100
    return P


def wrong_sums(P: np.ndarray, a: int, s: int) -> Iterator[Labelled]:
    for total in (1.05, 0.95, 1.00015, 0.99985, 0.0):
        yield certified(f"P[{a}, {s}] sums to {total}", with_row(P, a, s, total * P[a, s]))
    yield certified("the columns sum to 1, not the rows", P / P.sum(axis=1, keepdims=True))
    t, b = (s + 1) % P.shape[1], (a + 1) % len(P)
    long = with_row(P, a, s, 1.05 * P[a, s])
    yield certified("two states' errors cancel", with_row(long, a, t, 0.95 * P[a, t]))
    yield certified("two actions' errors cancel", with_row(long, b, s, 0.95 * P[b, s]))
    yield certified("raw counts in place of probabilities", (100 * P).round().astype(np.int64))


def negative_entry(P: np.ndarray, a: int, s: int, entry: float) -> Labelled:
    row = P[a, s].copy()
    row[row.argsort()[:2]] = entry, np.sort(row)[:2].sum() - entry
    return certified(f"P[{a}, {s}] sums to 1 but holds {entry}", with_row(P, a, s, row))


def wrong_entries(P: np.ndarray, a: int, s: int) -> Iterator[Labelled]:
    for entry in (-0.05, -0.0002):
        yield negative_entry(P, a, s, entry)
    # Sums of absolute values, and absolute values of sums, are 1 here.
    flipped = np.append(-P[a, s, 0], P[a, s, 1:])
    for what, row in (("one sign", flipped), ("every sign", -P[a, s])):
        yield certified(f"P[{a}, {s}] has {what} flipped", with_row(P, a, s, row))
    for entry in (np.nan, np.inf):
        row = np.append(P[a, s, :-1], entry)
        yield certified(f"P[{a}, {s}] holds {entry}", with_row(P, a, s, row))
    # A check that skips NaN, or takes it for 0, sees a sum of 1 here.
    row = np.append([np.nan, P[a, s, :2].sum()], P[a, s, 2:])
    yield certified(f"P[{a}, {s}] holds nan, and the rest sums to 1", with_row(P, a, s, row))


def wrong_shapes(draws: Draws) -> Iterator[Labelled]:
    for shape in ((3, 3), (2, 3, 4), (2, 3, 2), (3, 2, 3), (2, 2, 2, 2), (4,)):
        yield certified(f"P has shape {shape}", draws.distributions(20, *shape))
    yield certified("P has shape (2, 2, 2, 2) and even entries", np.full((2, 2, 2, 2), 0.5))


def one_bad_row(P: np.ndarray) -> Iterator[Labelled]:
    for a, s in np.ndindex(P.shape[:2]):
        yield certified(f"only P[{a}, {s}] is off", with_row(P, a, s, 0.9 * P[a, s]))


def rounded(P: np.ndarray) -> Iterator[Labelled]:
    """Valid, though no row sums to exactly 1."""
    yield "valid: rows sum to 1 + 8e-10", P * (1 + 8e-10)
    yield "valid: rows sum to 1 - 8e-10", P * (1 - 8e-10)
