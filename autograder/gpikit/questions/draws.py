"""Random numbers that are the same on every machine and with every NumPy."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class UnfitError(Exception):
    """A drawn problem is unfit for grading, for instance because rounding could decide it."""


def require(condition: object, reason: str) -> None:
    """Have the case or the problem drawn again, unless the condition holds."""
    if not condition:
        raise UnfitError(reason)


def redraw(make: Callable[[], T], attempts: int = 10_000) -> T:
    """Return the first result of `make` that is fit for grading."""
    reason = ""
    for _ in range(attempts):
        try:
            return make()
        except UnfitError as error:
            reason = str(error)
    raise UnfitError(f"none of {attempts:,} draws was fit, and in the last {reason}")


class Draws:
    """A stream of random numbers that depends on its seed alone.

    It is built on `Random.random`, the one stream that Python promises never to change.
    """

    def __init__(self, *seed: object) -> None:
        self.seed = "\0".join(map(str, seed))
        self._random = random.Random(self.seed)
        self.uniform = self._random.random

    def copy(self) -> "Draws":
        """Return a stream that goes on as this one will."""
        other = Draws(self.seed)
        other._random.setstate(self._random.getstate())
        return other

    def generator(self) -> np.random.Generator:
        """Return one of NumPy's generators. Its numbers may differ in another version of NumPy."""
        return np.random.default_rng([self.integer(0, 2**32 - 1) for _ in range(4)])

    def integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`. Both ends are included."""
        return low + int(self.uniform() * (high - low + 1))

    def choice(self, options: Sequence[T]) -> T:
        """Return one of the options."""
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Return the items in a random order."""
        return sorted(items, key=lambda _: self.uniform())

    def uniforms(self, *shape: int) -> np.ndarray:
        """Return an array of numbers that are at least 0, and less than 1."""
        count = int(np.prod(shape))
        return np.array([self.uniform() for _ in range(count)]).reshape(shape)

    def integers(self, low: int, high: int, *shape: int) -> np.ndarray:
        """Return an array of integers from `low` to `high`. Both ends are included."""
        return np.asarray(low + np.floor(self.uniforms(*shape) * (high - low + 1)), np.int64)

    def decimals(self, low: int, high: int, *shape: int) -> np.ndarray:
        """Return an array of numbers with two decimals, so that feedback can print them in full."""
        return np.asarray(self.integers(100 * low, 100 * high, *shape) / 100)

    def distributions(self, parts: int, *shape: int) -> np.ndarray:
        """Return an array whose rows sum to 1, in multiples of 1 / parts."""
        # The gaps between sorted cuts of the range from 0 to `parts` add up to all of it.
        cuts = np.sort(self.integers(0, parts, *shape[:-1], shape[-1] - 1), axis=-1)
        return np.diff(cuts, axis=-1, prepend=0, append=parts) / parts
