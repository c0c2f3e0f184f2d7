"""Which copy on this side of the line stands for which value on the other.

A value that can change, such as an array, a list or a dict, gets a number when it first crosses.
When that number comes again with a new state, the state is written into the same value. A value
with another number is another value. So `table[k] -= step` and `table[k] = table[k] - step` stay
as different as they are within one process.
"""

import contextlib
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

KILOBYTE = 1000
LEAST_BETWEEN_SWEEPS = 1000  # kilobytes of new values, each of which counts as at least one


@dataclass(slots=True)
class Identity:
    """A value of this side's that has crossed."""

    number: int
    value: Any
    agreed: Any  # the packed state in which it last crossed, in either direction


class Identities:
    """One side's numbered values."""

    def __init__(self, is_the_staffs: bool) -> None:
        # The staff's side counts downwards, so that the two sides never pick the same number.
        step = -1 if is_the_staffs else 1
        self._new_numbers = itertools.count(step, step)
        self._by_number: dict[int, Identity] = {}
        self._by_id: dict[int, Identity] = {}
        self._passing: list[Identity] | None = None
        self._since_a_sweep = 0  # in kilobytes

    def of_value(self, value: Any) -> Identity | None:
        """Return what is known of a value, if it has crossed."""
        return self._by_id.get(id(value))

    def of_number(self, number: int) -> Identity | None:
        """Return what is known of a number, if this side still has its value."""
        return self._by_number.get(number)

    def add(self, value: Any, state: Any, number: int | None = None) -> Identity:
        """Note a value that crosses for the first time. One that arrives brings its number."""
        identity = Identity(number or next(self._new_numbers), value, state)
        self._by_number[identity.number] = self._by_id[id(value)] = identity
        if self._passing is not None:
            self._passing.append(identity)
        self._since_a_sweep += 1 + sys.getsizeof(value) // KILOBYTE
        if self._since_a_sweep > LEAST_BETWEEN_SWEEPS + len(self._by_number):
            self._sweep()
        return identity

    @contextlib.contextmanager
    def only_in_passing(self) -> Iterator[None]:
        """Forget the values that are added meanwhile, so that each crosses as a new one again."""
        passing: list[Identity] = []
        self._passing = passing
        try:
            yield
        finally:
            self._passing = None
        for identity in passing:
            self._forget(identity)

    def _sweep(self) -> None:
        """Let go of the values that nothing else refers to. No code can tell that they are gone."""
        unused = _references(Identity(0, [], None))
        for identity in reversed(list(self._by_number.values())):  # containers before their parts
            if _references(identity) == unused:
                self._forget(identity)
        self._since_a_sweep = 0

    def _forget(self, identity: Identity) -> None:
        if self._by_number.pop(identity.number, None):
            self._by_id.pop(id(identity.value), None)
            identity.value = None


def _references(identity: Identity) -> int:
    return sys.getrefcount(identity.value)
