"""The later due dates that Moodle gives single students, on the course's own clock.

A worksheet is on the clock of whoever downloaded it, and does not name that zone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..course.lateness import HOUR, WIDEST, LateRule
from ..lms.moodle_status import timeliness_in
from ..lms.people import Person
from ..submissions.identity import Register, Student
from .facts import Roster
from .worksheets import MINUTE, STEP, moment, usual_due_in


class Granted(NamedTuple):
    """Moodle has granted a due date between these, which are equal if its clock is known."""

    earliest: datetime
    latest: datetime


def granted_in(
    rosters: Sequence[Roster], register: Register, rule: LateRule
) -> dict[Student, list[Granted]]:
    """Return each student's own due dates, from every worksheet."""
    due = rule.in_zone(rule.due).replace(tzinfo=None)
    found = defaultdict(list)
    for roster in rosters:
        ahead = _ahead(roster, due)
        usual = usual_due_in(roster)
        for person in roster.people:
            own_due = timeliness_in(person.status).extension
            if own_due is None and person.due != usual:
                own_due = moment(person.due)  # an override
            if own_due is None:
                continue
            if ahead is None:
                granted = Granted(earliest=own_due - WIDEST, latest=own_due + WIDEST)
            else:
                granted = Granted(earliest=own_due - ahead, latest=own_due - ahead)
            found[register.by_person[person]].append(granted)
    return found


def _ahead(roster: Roster, due: datetime) -> timedelta | None:
    """Return how far the worksheet's clock is ahead of the course's, if it shows the due date."""
    readings: Counter[timedelta] = Counter()
    for person in roster.people:
        shown = _due_date_shown(person)
        if shown and abs(shown - due) <= WIDEST:
            ahead = (shown - due + 2 * MINUTE) // STEP * STEP
            readings[ahead] += 1
    if not readings:
        return None
    commonest, _ = readings.most_common(1)[0]
    return commonest


def _due_date_shown(person: Person) -> datetime | None:
    """Return the due date that a row states, or that follows from how late it is said to be."""
    verdict = timeliness_in(person.status)
    handed_in = moment(person.handed_in)
    stated = moment(person.due)
    if stated:
        return stated
    if not handed_in or not verdict.late_by or verdict.extension:
        return None
    least, most = verdict.late_by
    is_precise = most - least < HOUR / 4
    return handed_in - least if is_precise else None
