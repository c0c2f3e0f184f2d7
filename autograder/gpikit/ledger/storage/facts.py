"""What the ledger holds. This is a stored format.

A fact's id comes from what it says, so it is the same in every copy of the ledger. It is worked out
once and stored. Nothing is ever changed: a correction is a new fact that names what it replaces.
"""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, TypeVar

from ...common.names import name_of
from ...course.assignments.rubric import Item
from ...course.builds.records import Build
from ...grading.verdict import Place
from ...lms.people import Person
from ...submissions.upload import Upload

# These two stand where a mark has its question. No question has an id with a space in it.
ADJUSTMENT = "adjustment"
QUIZ = "the quiz"
OWN_SHEET = "marks.csv"  # the sheet that the kit keeps in a grades folder
MOST_ADJUSTED = 100_000  # points, either way
ON_THE_QUIZ = "quiz"
NO_WORK = "nothing"  # what a mark is on, if its student has handed nothing in


@dataclass(frozen=True, kw_only=True)
class Roster:
    """A roster lists the students of a class."""

    id: str = ""
    people: tuple[Person, ...]
    origin: str
    system: str = ""  # that wrote it, if it is one of that system's worksheets
    follows: tuple[str, ...] = ()  # the rosters that the ledger held when this one came
    pins_ids: bool = False  # its students are shown under its ids, whatever other rosters have

    def __hash__(self) -> int:
        """Hash its id alone, which names its rows. A roster is a key of caches for each student."""
        return hash(self.id)


@dataclass(frozen=True)
class Ticks:
    """Ticks say what a marker made of each item of a rubric, by its id. See `schemes`."""

    ticked: tuple[str, ...]
    unticked: tuple[str, ...]
    offset: float = 0  # points that the marker added to the ticks' own


# What a row can say in place of a number. The last three are for the quiz alone.
Word = Literal["", "erase", "absent", "excused", "pending"]


@dataclass(frozen=True, kw_only=True)
class Mark:
    """A person marks or comments on one answer, adjusts a student's total, or marks their quiz."""

    id: str = ""
    attempt: str = ""  # that the marker looked at. The mark follows it to whoever owns it.
    person: Person | None = None  # whose it is, if it belongs to no attempt
    question: str
    on: str  # the digest of the answer, or which adjustment it is, or ON_THE_QUIZ
    mark: float | None
    word: Word = ""
    comment: str
    out_of: float
    ticks: Ticks | None = None  # with these, `mark` is only what they were worth at the time
    added: tuple[Item, ...] = ()  # items of markers' own that it ticks, or changes
    line: Place | None = None  # of the student's code, at which the marker pointed
    overrides: float | None = None  # the per cent that the checks gave, if it takes their place
    replaces: tuple[str, ...] = ()  # marks by their `id`, and rows of the page by their `at`
    listed_with: tuple[float, ...] = ()  # beside a pending attempt: the shares of the finished ones
    typed: bool = False  # a person added its row, which therefore did not say which work it is on
    at: str = ""  # when its row was made on the marking page, which names the row by that
    student: str = ""  # as the sheet called them
    source: str = ""  # a name for the contents of the sheet that brought it
    # The rest is for people to read, and decides no mark.
    by: str = ""  # the marker, if the sheet names one
    sheet: str = ""  # the first that held it
    login: str = ""  # of whoever merged that sheet
    entered: str = ""  # when they did

    @property
    def who(self) -> str:
        """Return the marker, or else the login of whoever merged the sheet."""
        return self.by or self.login or "someone"

    @property
    def erases(self) -> bool:
        """Return whether it takes a mark away."""
        return self.word == "erase"

    @property
    def decides(self) -> bool:
        """Return whether it gives a number or a word. A comment alone does not."""
        return self.mark is not None or bool(self.word)

    @property
    def says(self) -> tuple[str, float | None]:
        """Return its word and its number. In a quiz, 6 of 12 says the same as 10 of 20."""
        if self.question == QUIZ and self.mark is not None:
            return self.word, round(self.mark / self.out_of, 6)
        return self.word, self.mark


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
    """A person says when this attempt was handed in, or else by how many days it is late at most.

    With neither, its system's times stand as they are written.
    """

    id: str = ""
    attempt: str
    time: str = ""  # in ISO 8601, with an offset
    days: int | None = None
    due: str = ""  # from which those were counted, on the course's clock, if that is known
    replaces: tuple[str, ...] = ()

    @property
    def says(self) -> tuple[str, int | None, str]:
        """Return all that it says of the time."""
        return self.time, self.days, self.due


class Topic(StrEnum):
    """What a reply is about. The comments give its `about`, and then what it `says`."""

    APART = "apart"  # two adjustments' marks; that both count
    NEWER = "newer"  # two rosters; the id of the newer
    ZONE = "zone"  # a clock; its zone, or that it is the course's
    OFFSET = "offset"  # a worksheet; by how many minutes its clock is ahead of the files'
    DEDUCTS = "deducts"  # a system; whether it deducts for lateness itself
    CHANGE = "change"  # an attempt and a time in a worksheet; whether that time counts for it
    COUNTS = "counts"  # an attempt and its state, such as a draft; that it counts all the same
    EXTENSION = "extension"  # a name in course.toml; that it is the `person`'s, or nobody's
    DUE_STANDS = "due stands"  # a due date of course.toml; that it counts all the same
    NO_WORK = "no work"  # the `person`; that they have handed nothing in
    NONE_SPENT = "none spent"  # a homework with no grades; that no late days are spent on it
    TRIAL = "trial"  # a homework and another folder of its grades; that those do not count
    SAME_STUDENT = "same student"  # a homework, an id there and a student; whether those are one


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A person answers a question, where no other kind of fact would record the answer."""

    id: str = ""
    topic: Topic
    about: tuple[str, ...]
    says: str
    person: Person | None = None
    formerly: Person | None = None  # whom that person is, or is not, in another homework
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
    from_the_course: bool = False  # and not from this homework alone
    replaces: tuple[str, ...] = ()  # any choices of those attempts


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """The totals go into this column of a system's gradebook."""

    id: str = ""
    system: str
    title: str
    scale: bool = False  # to the column's points
    out_of: float | None = None  # of a column whose export does not say
    cutoffs: tuple[float, ...] = ()
    taken_from: tuple[tuple[str, str], ...] = ()  # other homeworks, each with the id of its choice
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Keys:
    """The class is graded with this build. The fact's id is the build's."""

    id: str
    build: Build
    archives: dict[str, str]  # by edition, the ledger's file that holds it as a zip


@dataclass(frozen=True, kw_only=True)
class FormerNames:
    """Sheets and browsers may know attempts, marks and students by these other names."""

    id: str = ""
    attempts: dict[str, str] = field(default_factory=dict)  # today's id, by the former one
    marks: dict[str, str] = field(default_factory=dict)  # likewise
    students: tuple[tuple[str, str], ...] = ()  # an id, and an attempt that was shown under it


Decision = Reply | Choice | Order | Dating | Ownership | Drop | ColumnChoice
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
        case Reply(topic=topic, about=about, says=says, person=person):
            parts += [topic, about, says, person_name(person)]
        case Choice(attempt=attempt):
            parts += [attempt]
        case Order(earlier=earlier, later=later):
            parts += [earlier, later]
        case Dating(attempt=attempt, time=time, days=days, due=due):
            parts += [attempt, time, days]
            if due:
                parts.append(due)
        case Ownership(attempt=attempt, owners=owners, new=new):
            parts += [attempt, [person_name(owner) for owner in owners], new]
        case Drop(attempts=attempts, person=person):
            parts += [sorted(attempts), person_name(person)]
            if decision.from_the_course:
                parts.append("from the course")
        case ColumnChoice(system=system, title=title):
            parts += [system, title]
            options = [decision.scale, decision.out_of, decision.cutoffs, decision.taken_from]
            if any(options):
                parts += options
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

    One attempt can be seen twice with different times, and one mark can replace more in one copy
    of the ledger than in another. Where a file lay, and who passed it to the kit, add nothing.
    """
    if isinstance(fact, Upload):
        senders = [person_name(sender) for sender in fact.senders]
        container = None
        if fact.container:
            container = fact.container.id, fact.container.could_be_sent
        time = fact.time, fact.zone, fact.time_is_the_systems
        return name_of(fact.id, senders, time, fact.late, fact.names, fact.alone, container)
    if isinstance(fact, Mark):
        return name_of(fact.id, sorted(fact.replaces))
    return fact.id
