"""Random numbers that are the same on every machine and with every NumPy."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class UnfitError(Exception):
    """A drawn problem is unfit for grading, for instance because rounding could decide it."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UnfitError(reason)


def redraw(make: Callable[[], T], attempts: int = 10_000) -> T:
    """The first result of `make` that is fit for grading."""
    for _ in range(attempts):
        try:
            return make()
        except UnfitError:
            continue
    raise UnfitError(f"none of {attempts:,} draws met the conditions")


class Draws:
    """Built on `Random.random` alone: the one stream that Python promises never to change."""

    def __init__(self, *seed: object) -> None:
        self.seed = "\0".join(map(str, seed))
        self.uniform = random.Random(self.seed).random

    def integer(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self.uniform() * (high - low + 1))

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def uniforms(self, *shape: int) -> np.ndarray:
        return np.array([self.uniform() for _ in range(int(np.prod(shape)))]).reshape(shape)

    def integers(self, low: int, high: int, *shape: int) -> np.ndarray:
        return np.asarray(low + np.floor(self.uniforms(*shape) * (high - low + 1)), np.int64)

    def decimals(self, low: int, high: int, *shape: int) -> np.ndarray:
        """Numbers with two decimals, so that feedback can print them in full."""
        return np.asarray(self.integers(100 * low, 100 * high, *shape) / 100)

    def distributions(self, parts: int, *shape: int) -> np.ndarray:
        """Rows that sum to 1, in multiples of 1 / parts."""
        cuts = np.sort(self.integers(0, parts, *shape[:-1], shape[-1] - 1), axis=-1)
        return np.diff(cuts, axis=-1, prepend=0, append=parts) / parts
