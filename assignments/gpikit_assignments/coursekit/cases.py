"""A check is data: calls to make, and what must come back.

What is expected is plain data, in which any part may be one of the classes below. In an array,
whole numbers and booleans must be equal, and other numbers close.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Refusal:
    """A ValueError. `telling` means that what comes back instead is evidence of a mistake."""

    telling: bool = False


@dataclass(frozen=True)
class Acceptance:
    """No exception. If it must be `worked`, the result may be wrong, but not a stub's."""

    worked: bool = False


@dataclass(frozen=True)
class Asserted(Acceptance):
    """A test passes. The case's `call` is the source that defines it, under this name."""

    function: str = ""
    seed: int | None = None  # of its `rng`, if it takes one
    points: float | None = None
    message: str = ""  # that the student gets with any failure
    in_notebook: bool = False  # it runs in the student's own process
    is_placed: bool = False  # it is an experiment's, and runs where that is checked


class Parts(dict[str, Any]):
    """A tuple whose parts have names, by which the feedback calls them."""


@dataclass(frozen=True)
class Rounds:
    """A list with one tuple a round, stored by column."""

    columns: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def at(self, index: int) -> Parts:
        """Return the tuple of one round."""
        return Parts({name: column[index] for name, column in self.columns.items()})


@dataclass(frozen=True)
class Shape:
    """Finite numbers of this shape, where -1 is any length. It reveals no answer."""

    shape: Sequence[int]


@dataclass(frozen=True)
class Kind:
    """Any value of one kind, or one of some choices. It reveals no answer."""

    noun: str  # "a string", "a dict" or "a list"
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Near:
    """Numbers that may each be off by a share of themselves. A zero has the case's tolerance."""

    values: np.ndarray
    share: float


@dataclass(frozen=True)
class Labelled:
    """A Series or a table of pandas's, as it is expected or as it came back."""

    values: Any
    axes: Sequence[Sequence[Any]]  # the labels of its rows, and of any columns

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Let it count as its values wherever no labels are expected."""
        return np.array(self.values, dtype=dtype)


@dataclass(frozen=True)
class Judged:
    """A value to which `objection(value, expected)` has nothing to say."""

    objection: str | Callable[[Any, Any], str | None]  # or the source that defines it
    expected: Any
    form: Any = Acceptance()  # that the value must have before it is asked


@dataclass(frozen=True)
class Within:
    """Numbers that may each be off by a margin, as an estimate may."""

    values: np.ndarray
    margins: np.ndarray


@dataclass(frozen=True)
class Chances:
    """The chance of each action, from 0. If it is expected, a list of such draws is."""

    chances: Sequence[float]
    tied: Sequence[int] = ()  # actions that may share their chances in any way
    draws: int = 1  # that there must at least be
    floor: float = 0  # the chance that each tied action keeps, however they share


@dataclass(frozen=True)
class Replayed:
    """What the model answer makes of the student's own experience. It never leaves the staff."""

    model: str  # its source, with all that it calls
    chances: str  # the source of the functions `chances_of_HELPER`


@dataclass(frozen=True)
class Tabulated:
    """Each record that right code could leave, with its result. It shows no algorithm."""

    rows: Sequence[tuple[Sequence[int], Any]]


def size_of(value: Any) -> int:
    """Return how many numbers a value holds."""
    if isinstance(value, dict):
        return size_of(list(value.values()))
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return int(np.size(value))


@dataclass(frozen=True, eq=False)
class Case:
    """One call to make, or one variable to read, and what must come of it."""

    label: str
    name: str  # of the function to call, or of the variable to read
    arguments: dict[str, Any] | None  # None for a variable
    expected: Any
    tolerance: float = 1e-6
    letters: str = ""  # to print indices with
    call: str = ""  # the source that defines `call`, if the function is not called plainly

    @cached_property
    def size(self) -> int:
        """How many numbers its arguments hold."""
        return size_of(self.arguments or {})

    @property
    def values(self) -> list[Any] | None:
        """The arguments in their order, or None for a variable."""
        return None if self.arguments is None else list(self.arguments.values())


@dataclass(frozen=True, eq=False, kw_only=True)
class Followed(Case):
    """A case with a recorded environment, once the experience of one call is known."""

    asked: Case
    record: tuple[int, ...]
    objection: str  # to the actions, whatever the result is
    steps: tuple[str, ...]  # in words, if they are few

    @cached_property
    def size(self) -> int:
        """How many numbers its arguments and its record hold."""
        return self.asked.size + len(self.record)


@dataclass(frozen=True, eq=False)
class Check:
    """The unit of credit: it is earned when all of its cases pass."""

    question: str
    title: str
    hidden: bool
    cases: Sequence[Case]

    @cached_property
    def size(self) -> int:
        """How many numbers the arguments of all its cases hold."""
        return sum(case.size for case in self.cases)

    @property
    def test(self) -> Asserted | None:
        """The test that it consists of, if it is one."""
        expected = self.cases[0].expected
        return expected if isinstance(expected, Asserted) else None

    @property
    def is_of_a_variable(self) -> bool:
        """Whether it reads a variable, and calls nothing."""
        return self.cases[0].arguments is None
