"""Values of which a test has a copy, and the student's process the original.

Each side watches those that crossed last. What one side then changes in place, the other changes
too. So a test can nudge a layer's weights, or write into a result to see whether that is a view.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import SCALARS

from .exact_packing import FRAME
from .packing import Packer

MOST_TWINS = 16  # that crossed last
# What it takes to look at a value, in about the time for one number in a list.
EFFORT_OF_A_PART = 10
EFFORT_OF_A_TABLE = 5000
NUMBERS_FOR_ONE = 20  # in an array
MOST_EFFORT = 5000  # that goes into each message


class Twins:
    """The values that one side watches."""

    def __init__(self, packer: Packer) -> None:
        self.packer = packer
        self.watched: dict[int, tuple[Any, int]] = {}  # by id, each with its effort, oldest first

    def add(self, values: Iterable[Any], states: Iterable[Any]) -> None:
        """Watch the values that have just crossed in these states, if those are copies."""
        for value, state in zip(values, states, strict=True):
            if type(state) in SCALARS or self.packer.is_a_reference(state):
                continue
            self.watched.pop(id(value), None)
            self.watched[id(value)] = value, _effort_for(state)
            if len(self.watched) > MOST_TWINS:
                del self.watched[next(iter(self.watched))]

    def all(self) -> list[Any]:
        """Return every value that is watched."""
        return [value for value, _ in self.watched.values()]

    def quick(self) -> list[Any]:
        """Return as many of the newest as can be looked at for each message."""
        values = []
        room = MOST_EFFORT
        for value, effort in reversed(self.watched.values()):
            if effort <= room:
                values.append(value)
                room -= effort
        return values


def _effort_for(state: Any) -> int:
    if type(state) in SCALARS:
        return EFFORT_OF_A_TABLE if state == FRAME else 1
    if type(state) is np.ndarray:
        return EFFORT_OF_A_PART + int(state.size) // NUMBERS_FOR_ONE
    parts = [*state, *state.values()] if type(state) is dict else state
    return EFFORT_OF_A_PART + sum(map(_effort_for, parts))
