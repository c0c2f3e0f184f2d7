"""Values of which a test has a copy, and the student's process the original.

Each side watches those that crossed last. What one side then changes in place, the other changes
too. So a test that writes into a result sees whether that is a view of the array that it passed.
"""

from collections.abc import Iterable
from typing import Any

from gpikit_assignments.coursekit.codec import SCALARS

from .packing import Packer

MOST_TWINS = 16  # that crossed last
LARGE = 5000  # items. A larger original is looked at again only after the test has changed a value.


class Twins:
    """The values that one side watches."""

    def __init__(self, packer: Packer) -> None:
        self.packer = packer
        self.values: dict[int, Any] = {}  # by their ids, the oldest first

    def add(self, values: Iterable[Any], states: Iterable[Any]) -> None:
        """Watch the values that have just crossed in these states, if those are copies."""
        for value, state in zip(values, states, strict=True):
            if type(state) in SCALARS or self.packer.is_a_reference(state):
                continue
            self.values.pop(id(value), None)
            self.values[id(value)] = value
            if len(self.values) > MOST_TWINS:
                del self.values[next(iter(self.values))]

    def changes(self, only_small: bool = False) -> list[Any]:
        """Return the packed state of each value that has changed on this side since it crossed."""
        values = list(self.values.values())
        if only_small:
            values = [value for value in values if _size_of(value) <= LARGE]
        return self.packer.changes_in(values)


def _size_of(value: Any) -> int:
    size = getattr(value, "size", None)
    if isinstance(size, int):
        return size
    return len(value) if isinstance(value, list | tuple | dict | set) else 1
