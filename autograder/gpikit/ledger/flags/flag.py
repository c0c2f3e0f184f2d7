"""A flag, and the answers to one that asks a question.

The terminal, the report and `gpikit settle` all show a question from this one value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from ...common.names import name_of
from ..storage.facts import Fact, Mark, person_name
from .kinds import ONLY_INFORM, FlagKind

ID_LENGTH = 8


@dataclass(frozen=True)
class Answer:
    """An answer is some facts that are ready to record, or else a command to run."""

    text: str
    word: str = ""  # by which `gpikit settle` is given it
    facts: Sequence[Fact] = ()
    command: Sequence[str] = ()  # what follows `gpikit`
    for_all: str = ""  # its text where it is given to many like questions, if it can be
    options: Sequence[str] | None = None  # that lead its command to another homework


@dataclass(frozen=True)
class Typed:
    """Besides its ready answers, a question may take a value that a person types."""

    what: str  # such as "a mark from 0 to 4"
    facts_for: Callable[[str], Sequence[Fact]]  # raises KitError for a value that will not do


@dataclass(frozen=True)
class Flag:
    """A flag is one thing to know of a student. Several students may have the very same one."""

    kind: FlagKind
    text: str
    answers: Sequence[Answer] = ()
    typed: Typed | None = None
    alike: object = ""  # questions of one kind with the same value here can share an answer

    @property
    def holds(self) -> bool:
        """Return whether it keeps the total out of the gradebook."""
        return self.kind not in ONLY_INFORM

    @cached_property
    def id(self) -> str:
        """Return its name for `gpikit settle`. It is another as soon as its answers are."""
        parts: list[object] = [self.kind.name]
        for answer in self.answers:
            parts.append([_gist(fact) for fact in answer.facts] or list(answer.command))
        return name_of(*parts)[:ID_LENGTH]


def _gist(fact: Fact) -> object:
    """Return what a fact says. A mark's id will not do, as it changes once an answer is undone."""
    if not isinstance(fact, Mark):
        return fact.id
    whose = person_name(fact.person) or fact.attempt
    return [whose, fact.question, fact.on, fact.says, fact.comment, fact.out_of]


def letter(place: int) -> str:
    """Return the word for the answer at this place in a list, which counts from 0."""
    turns, rest = divmod(place, len(ascii_lowercase))
    return ascii_lowercase[rest] * (turns + 1)
