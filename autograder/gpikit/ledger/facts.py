"""What the ledger holds. A fact is added, and is never changed. This is a stored format."""

from dataclasses import dataclass

from ..lms.people import Person
from ..submissions.upload import Upload

ADJUSTMENT = "adjustment"


@dataclass(frozen=True)
class Roster:
    people: tuple[Person, ...]
    origin: str


@dataclass(frozen=True)
class Mark:
    """A person's mark. It is given to an attempt, and so follows it if the owner's name changes."""

    attempt: str  # its key; or nothing, and the mark is this
    person: Person | None
    question: str
    on: str  # the digest of the answer. For an adjustment, which of the student's it is.
    mark: float | None
    comment: str
    out_of: float
    by: str  # the marker, if the sheet names one
    sheet: str
    items: tuple[int, ...] = ()  # of the rubric, from 1
    at: str = ""  # when it was given, if the sheet says
    erases: bool = False
    base: int = 0  # the newest mark on this question that the marker had before them
    replaces: tuple[int, ...] = ()


@dataclass(frozen=True)
class Choice:
    attempt: str  # counts, whatever else its owners handed in


@dataclass(frozen=True)
class Ownership:
    attempt: str
    owners: tuple[Person, ...]  # in place of its senders
    new: bool = False  # they are nobody who is known under that name


@dataclass(frozen=True)
class Drop:
    attempts: tuple[str, ...] = ()
    person: Person | None = None


@dataclass(frozen=True)
class Names:
    """The ids that attempts have been shown under, which a sheet may still use."""

    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ColumnChoice:
    system: str
    title: str


Fact = Roster | Upload | Mark | Choice | Ownership | Drop | Names | ColumnChoice
