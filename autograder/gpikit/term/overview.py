"""A homework's grades in brief, for the other homeworks and for `gpikit status`.

Each ledger keeps its own as a note, with names for all that it was made from. One that those no
longer fit is made again, and is never used.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError

from ..ledger.flags.kinds import LEAVE_LATENESS_ALONE
from ..ledger.grades import Grades
from ..ledger.questions import batches_of, questions_in
from ..ledger.standing import Standing
from ..ledger.storage.database import Ledger
from ..lms.people import OF_ONE_HOMEWORK, Id, Person

TOPIC = "overview"


@dataclass(frozen=True)
class Line:
    """This is one student's part of an overview."""

    id: str
    person: Person  # as every homework can know them. It is empty if nothing sets them apart.
    is_listed: bool  # by a roster that serves the whole course
    own_ids: tuple[Id, ...]  # that hold in this homework alone
    has_work: bool
    total: float | None
    share: float | None  # of the questions that are marked, from 0 to 1
    is_final: bool
    days: int  # late
    days_are_in_doubt: bool
    spent: int  # of their free days
    mistakes: tuple[str, ...]


@dataclass(frozen=True)
class Sources:
    """These name what an overview was made from."""

    own: str  # its ledger, its settings and its files
    students: str  # what the course's ledgers say of who is who
    days: str  # the lateness, in earlier homeworks, of those who are late in this one


@dataclass(frozen=True)
class Overview:
    """This is what a homework's grades came to when they were last written."""

    sources: Sources
    title: str
    points: float
    lines: Sequence[Line]
    hints: Mapping[str, str]  # by mistake
    has_a_download: bool  # and not only files that were named one by one
    to_grade: int  # attempts whose result is missing, or has not today's keys
    to_mark: int
    waiting: int  # questions
    question_ids: Sequence[str]  # all that `gpikit settle` takes
    unbuilt_edits: Sequence[str]


_ADAPTER = TypeAdapter(Overview)


def lines_of(grades: Grades) -> list[Line]:
    """Return a line for each student who is shown."""
    persons = {standing: standing.student.in_the_course for standing in grades.everyone}
    counts = Counter(persons.values())
    lines = []
    for standing in grades.standings:
        person = persons[standing]
        lines.append(_line(standing, person if counts[person] == 1 else Person(())))
    return lines


def _line(standing: Standing, person: Person) -> Line:
    share = None
    days = spent = 0  # work that earns no total costs no free day
    if standing.total is not None:
        days, spent = standing.lateness.days, standing.spending.spent
        if standing.marked_points:
            share = standing.earned / standing.marked_points
    return Line(
        id=standing.id,
        person=person,
        is_listed=standing.student.listed and bool(person.ids),
        own_ids=tuple(id for id in standing.student.ids if id.kind in OF_ONE_HOMEWORK),
        has_work=bool(standing.attempts),
        total=standing.total,
        share=share,
        is_final=standing.is_final,
        days=days,
        days_are_in_doubt=any(flag.kind not in LEAVE_LATENESS_ALONE for flag in standing.holds),
        spent=spent,
        mistakes=tuple(_hints_for(standing)),
    )


def _hints_for(standing: Standing) -> dict[str, str]:
    hints: dict[str, str] = {}
    for result in standing.verdict.questions.values():
        hints |= result.hints_by_mistake
    return hints


def overview_of(
    grades: Grades, lines: Sequence[Line], sources: Sources, unbuilt_edits: Sequence[str]
) -> Overview:
    """Return the overview of these grades."""
    hints: dict[str, str] = {}
    for standing in grades.standings:
        hints |= _hints_for(standing)
    waits = questions_in(grades)
    ids = [question.flag.id for question in questions_in(grades, only_waits=False)]
    ids += [batch.id for batch in batches_of(waits)]
    to_grade = [attempt for attempt in grades.attempts.values() if attempt.is_due]
    return Overview(
        sources=sources,
        title=grades.homework.assignment.title,
        points=grades.homework.total_points,
        lines=lines,
        hints=hints,
        has_a_download=not all(attempt.came_alone for attempt in grades.attempts.values()),
        to_grade=sum(attempt.upload.has_files for attempt in to_grade),
        to_mark=grades.to_mark,
        waiting=len(waits),
        question_ids=ids,
        unbuilt_edits=unbuilt_edits,
    )


def note_overview(ledger: Ledger, overview: Overview) -> None:
    """Make this the ledger's overview."""
    ledger.set_note(TOPIC, _ADAPTER.dump_json(overview).decode())


@lru_cache(maxsize=32)
def overview_in(note: str) -> Overview | None:
    """Return the overview in a ledger's note. One from another version may give none."""
    try:
        return _ADAPTER.validate_json(note)
    except ValidationError:
        return None
