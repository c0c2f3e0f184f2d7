"""Gathering all that bears on when each student's work came, and giving them its lateness."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from ..course.lateness import LateRule
from ..grading.verdict import Status
from ..lms.people import Person
from ..submissions.identity import Student
from .attempts import Attempt
from .extensions import Granted, granted_in
from .flags import FlagKind, flag
from .grades import Grades
from .lateness import Circumstances, lateness
from .standing import Standing
from .worksheets import Row, last_rows, rows_by_student

T = TypeVar("T")


def date_attempts(grades: Grades) -> None:
    """Give each student the lateness of their attempt that counts."""
    rule = grades.homework.late
    every_attempt = list(grades.all_attempts.values())
    rows = rows_by_student(grades.rosters, grades.register, every_attempt, grades.log)
    last = last_rows(grades.rosters, grades.register)
    granted: dict[Student, list[Granted]] = {}
    extensions: dict[Student, list[datetime]] = {}
    if rule:
        granted = granted_in(grades.rosters, grades.register, rule)
        extensions = _extensions(grades, rule)

    for standing in grades.standings:
        attempt = standing.attempt
        if not attempt or not _can_be_late(standing):
            continue
        own_rows = _of_its_owners(attempt, rows)
        case = Circumstances(
            attempt=attempt,
            others=standing.attempts,
            rows=own_rows,
            extension=_longest(_of_its_owners(attempt, extensions), rule),
            granted=_of_its_owners(attempt, granted),
            was_removed=_was_removed(attempt, own_rows, last),
        )
        standing.lateness = lateness(case, rule)
        # An extension that fits no one student may have been meant for this one.
        if standing.lateness.days and grades.unknown_extensions and not standing.lateness.waits:
            waits = flag(FlagKind.UNKNOWN_EXTENSION, name=grades.unknown_extensions[0])
            standing.lateness = replace(standing.lateness, waits=waits)


def _can_be_late(standing: Standing) -> bool:
    if standing.verdict.status is Status.NOT_ATTEMPTED:
        return False
    # Unreadable work that has been marked by hand is no less late for that.
    return standing.verdict.scored or not standing.unmarked


def _of_its_owners(attempt: Attempt, by_student: Mapping[Student, Sequence[T]]) -> list[T]:
    """Return all that `by_student` has for any owner of the attempt."""
    found: list[T] = []
    for owner in attempt.owners:
        found += by_student.get(owner, [])
    return found


def _longest(extensions: Sequence[datetime], rule: LateRule | None) -> datetime | None:
    if not rule or not extensions:
        return None
    return rule.longest([*extensions, rule.due])


def _was_removed(attempt: Attempt, rows: Sequence[Row], last: Mapping[Student, Person]) -> bool:
    """Return whether a worksheet showed the attempt, and the last one shows nothing handed in."""
    was_shown = any(attempt in row.attempts for row in rows)
    is_shown = any(last[owner].handed_in for owner in attempt.owners if owner in last)
    return was_shown and not is_shown


def _extensions(grades: Grades, rule: LateRule) -> dict[Student, list[datetime]]:
    """Return the extensions of course.toml by student, and note those that fit no one student."""
    extensions = defaultdict(list)
    for name, due in rule.extensions.items():
        found = grades.called(name)
        # A group's name fits all of its members, who share their work.
        if len({standing.attempt or standing for standing in found}) != 1:
            grades.unknown_extensions.append(name)
        for standing in found:
            extensions[standing.student].append(due)
    return extensions
