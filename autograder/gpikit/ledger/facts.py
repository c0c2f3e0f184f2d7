"""What the ledger holds. This is a stored format.

A fact's id comes from what it says, so it is the same in every copy of the ledger. It is worked out
once and stored. Nothing is ever changed: a correction is a new fact that names what it replaces.
"""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from ..common.names import name_of
from ..course.builds import Build
from ..course.rubric import Item
from ..grading.verdict import Place
from ..lms.people import Person
from ..submissions.upload import Upload

ADJUSTMENT = "adjustment"
OWN_SHEET = "marks.csv"  # the sheet that the kit keeps in a grades folder
NO_WORK = "nothing"  # what a mark is on, if its student has handed nothing in


@dataclass(frozen=True, kw_only=True)
class Roster:
    """A roster lists the students of a class."""

    id: str = ""
    people: tuple[Person, ...]
    origin: str
    follows: tuple[str, ...] = ()  # the rosters that the ledger held when this one came
    pins_ids: bool = False  # its students are shown under its ids, whatever other rosters have


@dataclass(frozen=True)
class Ticks:
    """Ticks say what a marker made of each item of a rubric, by its id. See `schemes`."""

    ticked: tuple[str, ...]
    unticked: tuple[str, ...]
    offset: float = 0  # points that the marker added to the ticks' own


@dataclass(frozen=True, kw_only=True)
class Mark:
    """A person gives a mark or a comment on one answer, or adjusts one student's total."""

    id: str = ""
    attempt: str = ""  # that the marker looked at. The mark follows it to whoever owns it.
    person: Person | None = None  # whose it is, if it belongs to no attempt
    question: str
    on: str  # the digest of the answer. For an adjustment, which of the student's it is.
    mark: float | None
    comment: str
    out_of: float
    ticks: Ticks | None = None  # with these, `mark` is only what they were worth at the time
    added: tuple[Item, ...] = ()  # items of markers' own that it ticks, or changes
    line: Place | None = None  # of the student's code, at which the marker pointed
    erases: bool = False
    overrides: float | None = None  # the per cent that the checks gave, if it takes their place
    seen: tuple[str, ...] = ()  # the marks that the marker had before them, and so replaces
    corrects: tuple[str, ...] = ()  # the same marker's earlier marks, which it replaces too
    beside: tuple[str, ...] = ()  # the student's other adjustments that stood in the same sheet
    typed: bool = False  # a person added its row, which therefore did not say which work it is on
    by: str = ""  # the marker, if the sheet names one
    at: str = ""  # when it was given, if the sheet says
    student: str = ""  # as the sheet called them
    sheet: str = ""  # the first that held it
    saved: float = 0  # when that sheet's file was last written, in seconds
    login: str = ""  # of whoever merged that sheet
    entered: str = ""  # when they did
    rank: int = 0  # of marks that stand side by side, those with a rank are shown in its order

    @property
    def who(self) -> str:
        """Return the marker, or else the login of whoever merged the sheet."""
        return self.by or self.login

    @property
    def decides(self) -> bool:
        """Return whether it gives or erases points. A comment alone does not."""
        return self.mark is not None or self.erases


@dataclass(frozen=True, kw_only=True)
class QuizMark:
    """One row of a sheet says this of a student's quiz."""

    id: str = ""
    person: Person  # and not an attempt, which may yet be assigned to someone else
    word: Literal["", "absent", "excused", "erase"] = ""  # in place of a mark
    mark: float = 0
    out_of: float = 0
    sheet: str
    login: str = ""  # of whoever passed that sheet
    replaces: tuple[str, ...] = ()

    @property
    def says(self) -> tuple[str, float]:
        """Return its word and its share of the points. 6 of 12 says the same as 10 of 20."""
        if self.word:
            return self.word, 0
        return "", round(self.mark / self.out_of, 6)


@dataclass(frozen=True, kw_only=True)
class Choice:
    """This attempt counts, whatever else its owners hand in."""

    id: str = ""
    attempt: str
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Order:
    """One attempt was handed in after another."""

    id: str = ""
    earlier: str
    later: str
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Dating:
    """A person says when this attempt was handed in, or else how many days late it counts as."""

    id: str = ""
    attempt: str
    time: str = ""  # in ISO 8601, with an offset
    days: int = 0
    of_a_draft: bool = False  # it says nothing of when the work was submitted afterwards
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Ownership:
    """This attempt is these people's, whoever its senders are."""

    id: str = ""
    attempt: str
    owners: tuple[Person, ...]
    new: bool = False  # they are nobody who is known under that name
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Drop:
    """These attempts, or this student, are left out of all results."""

    id: str = ""
    attempts: tuple[str, ...] = ()
    person: Person | None = None
    replaces: tuple[str, ...] = ()  # any choices of those attempts


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """The totals go into this column of a system's gradebook."""

    id: str = ""
    system: str
    title: str
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Keys:
    """The class is graded with this build. The fact's id is the build's."""

    id: str
    build: Build
    archives: dict[str, str]  # by edition, the ledger's file that holds it as a zip


@dataclass(frozen=True, kw_only=True)
class FormerNames:
    """An earlier format used these names, and so do sheets that markers still hold."""

    id: str = ""
    attempts: dict[str, str] = field(default_factory=dict)  # today's id, by the former one
    marks: dict[int, str] = field(default_factory=dict)
    students: tuple[tuple[str, str], ...] = ()  # an id, and an attempt that was shown under it


Decision = QuizMark | Choice | Order | Dating | Ownership | Drop | ColumnChoice
Fact = Upload | Roster | Mark | Decision | Keys | FormerNames
D = TypeVar("D", bound=Decision)


def person_name(person: Person | None) -> object:
    """Return the part of a person that goes into the id of a fact about them."""
    if person is None:
        return None
    return [person.ids, person.name, person.place]


def named(decision: D) -> D:
    """Return the decision with its id."""
    parts: list[object] = [type(decision).__name__, sorted(decision.replaces)]
    match decision:
        case QuizMark(person=person, sheet=sheet):
            parts += [person_name(person), decision.says, sheet]
        case Choice(attempt=attempt):
            parts += [attempt]
        case Order(earlier=earlier, later=later):
            parts += [earlier, later]
        case Dating(attempt=attempt, time=time, days=days, of_a_draft=of_a_draft):
            parts += [attempt, time, days, of_a_draft]
        case Ownership(attempt=attempt, owners=owners, new=new):
            parts += [attempt, [person_name(owner) for owner in owners], new]
        case Drop(attempts=attempts, person=person):
            parts += [sorted(attempts), person_name(person)]
        case ColumnChoice(system=system, title=title):
            parts += [system, title]
    return replace(decision, id=name_of(*parts))


def roster_of(people: tuple[Person, ...], origin: str, follows: tuple[str, ...] = ()) -> Roster:
    """Return a roster with its id, which depends on its rows alone."""
    rows = []
    for person in people:
        name = person_name(person)
        row = [name, person.groups, person.unnamed_as, person.handed_in, person.status, person.due]
        rows.append(row)
    return Roster(id=name_of("Roster", rows), people=people, origin=origin, follows=follows)


def evidence_in(fact: Fact) -> str:
    """Return a name for all that a fact adds to what is known.

    One attempt can be seen twice with different times, and one adjustment beside different others.
    Where a file lay, and who passed it to the kit, add nothing.
    """
    if isinstance(fact, Upload):
        senders = [person_name(sender) for sender in fact.senders]
        container = None
        if fact.container:
            container = fact.container.id, fact.container.could_be_sent
        time = fact.time, fact.zone, fact.time_is_the_systems
        return name_of(fact.id, senders, time, fact.late, fact.names, fact.alone, container)
    if isinstance(fact, Mark):
        return name_of(fact.id, sorted(fact.beside))
    return fact.id
