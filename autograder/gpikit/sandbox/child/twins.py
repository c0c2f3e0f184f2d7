"""Values of which a test has a copy, and the student's process the original.

Both sides number them alike as they cross. What one side then changes in place, the other changes
too. So a test that writes into one row of a grid sees whether the other rows are that same row.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import is_same

from .packing import Packer

MOST_TWINS = 16  # that crossed last
LARGE = 5000  # items. A larger original is looked at again only after the test has changed a value.
Change = tuple[int, Any, Any]  # a value's number, and its packed state before and after


class Twins:
    """One side's values, each with the state on which both sides last agreed."""

    def __init__(self, packer: Packer) -> None:
        self.packer = packer
        self.count = 0
        self.values: dict[int, Any] = {}
        self.states: dict[int, Any] = {}
        self.order: deque[int] = deque()

    def add(self, values: Iterable[Any], states: Iterable[Any]) -> None:
        """Number the values that have just crossed in these states, if those are copies."""
        for value, state in zip(values, states, strict=True):
            if type(state) in SCALARS or self.packer.is_a_reference(state):
                continue
            self.count += 1
            self.values[self.count], self.states[self.count] = value, _frozen(state)
            self.order.append(self.count)
            if len(self.order) > MOST_TWINS:
                oldest = self.order.popleft()
                del self.values[oldest], self.states[oldest]

    def changes(self, only_small: bool = False) -> list[Change]:
        """Return what has changed on this side since both agreed."""
        found = []
        for number, value in self.values.items():
            if only_small and _size_of(value) > LARGE:
                continue
            state = self.packer.pack(value)
            if not is_same(self.states[number], state):
                found.append((number, self.states[number], state))
                self.states[number] = _frozen(state)
        return found

    def take(self, changes: Iterable[Change]) -> None:
        """Make the other side's changes here."""
        for number, before, after in changes:
            if number in self.values:
                self._change(self.values[number], before, after)
                self.states[number] = _frozen(after)

    def _change(self, value: Any, before: Any, after: Any) -> Any:
        """Return the value with only what differs written into it, as its parts may be shared."""
        if is_same(before, after):
            return value
        if type(value) is type(before) is type(after) is np.ndarray:
            if value.shape == before.shape == after.shape and value.flags.writeable:
                value[before != after] = after[before != after]
                return value
        places = _common_places(value, before, after)
        if places is None:
            return self.packer.unpack(after, value)
        for place in places:
            part = self._change(value[place], before[place], after[place])
            if part is not value[place]:
                value[place] = part
        return value


def _common_places(value: Any, before: Any, after: Any) -> Iterable[Any] | None:
    """Return the indices or keys of a list or a dict that has kept all of them."""
    if type(value) is type(before) is type(after) is list:
        return range(len(value)) if len(value) == len(before) == len(after) else None
    if type(value) is type(before) is type(after) is dict:
        return list(value) if value.keys() == before.keys() == after.keys() else None
    return None


def _frozen(state: Any) -> Any:
    """Return a packed state that shares no array with the value."""
    if type(state) is np.ndarray:
        return state.copy()
    if type(state) in (list, tuple):
        return type(state)(map(_frozen, state))
    if type(state) is dict:
        return {key: _frozen(part) for key, part in state.items()}
    return state


def _size_of(value: Any) -> int:
    size = getattr(value, "size", None)
    if isinstance(size, int):
        return size
    return len(value) if isinstance(value, list | tuple | dict | set) else 1
