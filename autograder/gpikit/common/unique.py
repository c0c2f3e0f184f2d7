"""Leaving out repeats without losing the order, as a set would."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def unique(items: Iterable[T]) -> list[T]:
    """Return each item once, in the order in which they first appear."""
    return list(dict.fromkeys(items))
