"""Saying more about a case, or about an experiment's answer, than its bare value does."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

COMPUTED = object()  # the outcome is that of `expected`, or else of the model answer
EVERYTHING = "*"  # as a part that is ignored


class Tier(Enum):
    """The three sets of checks that one generator of cases makes."""

    PUBLIC = auto()
    ECHO = auto()  # as hard as the public ones, with secret numbers
    HIDDEN = auto()


class Example:
    """The arguments of one case. To have a call repeated, yield the same example again."""

    def __init__(
        self, *arguments: Any, label: str = "", expected: Any = COMPUTED, letters: str = ""
    ) -> None:
        """`letters` are what the feedback prints the indices 0, 1, ... as."""
        self.arguments = arguments
        self.label = label
        self.expected = expected
        self.letters = letters
        self.ignored: tuple[str, ...] = ()

    def ignoring(self, *parts: str) -> "Example":
        """Return the same call, in which these parts of the result may have any value."""
        other = copy.copy(self)
        other.ignored = parts
        return other


@dataclass(frozen=True)
class Answer:
    """The value of one of an experiment's variables."""

    value: Any
    tolerance: float | None = None  # in place of the file's
    form: Any = None  # that the public check asks for, such as a `Shape`
    choices: Sequence[str] = ()  # the strings that the public check accepts
    objection: Callable[[Any, Any], str | None] | None = None  # in place of the file's
