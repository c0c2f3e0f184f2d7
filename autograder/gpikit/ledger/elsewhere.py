"""What the course's other homeworks say of its students. The replay takes this beside its own log.

Each fact lies in the one ledger in which it was said, so it is undone and merged there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..lms.people import Person
from .storage.facts import ColumnChoice, Reply

ClassList = tuple[Person, ...]  # a roster's rows, less all that belongs to one homework


class Identity(NamedTuple):
    """A person has said, in another homework, whose work this sender's was."""

    sender: Person
    owner: Person
    assignment: str


class TakenColumn(NamedTuple):
    """Another homework has chosen a column of the gradebook."""

    assignment: str
    choice: ColumnChoice


class EarlierWork(NamedTuple):
    """This is how late one student's work on an earlier homework was."""

    id: str  # under which that homework shows them
    person: Person
    is_listed: bool
    days: int
    is_in_doubt: bool


class Earlier(NamedTuple):
    """A homework that was due before this one, and on which late days are spent."""

    assignment: str
    options: Sequence[str]  # that lead a command to it
    students: Sequence[EarlierWork] | None  # all who have work there. None if that is not known.
    has_a_download: bool = True  # of the class. Without one, others' work may be still to grade.
    apart: Sequence[str] = ()  # its other folders that hold more work


@dataclass(frozen=True)
class Elsewhere:
    """This is all that one homework takes from the others. A course of one has none of it."""

    class_lists: Sequence[ClassList] = ()
    identities: Sequence[Identity] = ()
    leavers: Sequence[Person] = ()
    replies: Sequence[Reply] = ()  # to questions that concern the whole course
    claims: Sequence[TakenColumn] = ()
    lost_columns: Sequence[str] = ()  # this homework's choices that another has taken over
    titles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of each other homework
    earlier: Sequence[Earlier] = ()


NOWHERE_ELSE = Elsewhere()
