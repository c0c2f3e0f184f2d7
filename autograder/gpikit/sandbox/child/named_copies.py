"""A test's copy of a named tuple whose class a notebook defines."""

import collections
import functools
from typing import Any

from gpikit_assignments.coursekit.testing import Elsewhere


class NamedCopy(Elsewhere):
    """It compares as the plain tuple does. Its class and its methods are the original's."""

    _original: Any = None  # one that the test has made from it, as by `_replace`, has none

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._original, name)

    def _classes(self) -> list[Any]:
        if self._original is None:
            return list(type(self).__mro__)
        return list(self._original._classes())


def named_copy(name: str, fields: tuple[str, ...], parts: list[Any], original: Any) -> Any:
    """Return a copy of the original, which has these parts."""
    copy = tuple.__new__(_class_of_copies(name, fields), parts)
    copy._original = original
    return copy


@functools.cache
def _class_of_copies(name: str, fields: tuple[str, ...]) -> Any:
    return type(name, (collections.namedtuple(name, fields, rename=True), NamedCopy), {})
