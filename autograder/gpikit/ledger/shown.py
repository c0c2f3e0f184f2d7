"""What a folder's files last showed of the class. A ledger notes it, to list what then changes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from ..common.pages import shown
from .grades import Grades
from .questions import questions_in
from .standing import Standing
from .storage.database import Ledger
from .storage.facts import ADJUSTMENT

TOPIC = "shown"


@dataclass(frozen=True)
class Shown:
    """This is what was shown of one student."""

    total: float | None
    marks: Mapping[str, float | None]
    added: float  # by adjustments and lateness
    quiz: float
    attempt: str = ""
    late: float | None = None  # the part of `added` that is lateness. A migrated ledger lacks it.


@dataclass(frozen=True)
class ShownClass:
    """This is what was shown of a class."""

    students: Mapping[str, Shown]  # by their ids
    questions: Sequence[str] = ()  # the ids of those that were open


_ADAPTER = TypeAdapter(ShownClass)


def shown_of(grades: Grades) -> ShownClass:
    """Return what these grades show."""
    students = {standing.id: _shown_of(standing) for standing in grades.standings}
    return ShownClass(students, [question.flag.id for question in questions_in(grades)])


def _shown_of(standing: Standing) -> Shown:
    return Shown(
        total=standing.total,
        marks=standing.marks,
        added=round(sum(points for points, _ in standing.extras), 2),
        quiz=standing.from_the_quiz,
        attempt=standing.attempt.id if standing.attempt else "",
        late=round(sum(points for points, _ in standing.penalty), 2),
    )


def last_shown(ledger: Ledger) -> ShownClass | None:
    """Return what this copy of the ledger has noted, if it has noted anything."""
    text = ledger.note(TOPIC)
    return _ADAPTER.validate_json(text) if text else None


def note_shown(ledger: Ledger, shown: ShownClass) -> None:
    """Note what is shown now."""
    ledger.set_note(TOPIC, _ADAPTER.dump_json(shown).decode())


def changes_between(before: ShownClass, after: ShownClass) -> list[str]:
    """Return a line for each student whose marks differ."""
    renamed = defaultdict(list)  # by attempt, as a roster may have given its owners other ids
    for id, old in before.students.items():
        if id not in after.students and old.attempt:
            renamed[old.attempt].append(old)
    lines = []
    for id, new in after.students.items():
        earlier = [before.students[id]] if id in before.students else renamed[new.attempt]
        changes = [_change(old, new) for old in earlier]
        if changes and all(changes):
            lines.append(f"{id}: {changes[0]}")
    return lines


def _change(old: Shown, new: Shown) -> str:
    """Return how a student's marks have changed, or nothing if they have not."""
    moved = [id for id, mark in new.marks.items() if old.marks.get(id) != mark]
    moved += [f"{id} is dropped" for id, mark in old.marks.items() if mark and id not in new.marks]
    by_lateness = 0.0
    if old.late is not None and new.late is not None:
        by_lateness = new.late - old.late
    by_adjustments = round(new.added - old.added - by_lateness, 2)
    if by_lateness:
        moved.append("lateness")
    if by_adjustments:
        moved.append(ADJUSTMENT)
    if old.quiz != new.quiz:
        moved.append("quiz")
    if old.total == new.total and (not moved or new.total is None):
        return ""
    line = f"{shown(old.total) or 'no score'} -> {shown(new.total) or 'no score'}"
    if moved and old.total is not None:
        line += f" ({', '.join(moved)})"
    return line
