"""The later due dates that Moodle gives single students, on the course's own clock.

A worksheet is on the clock of whoever downloaded it, and does not name that zone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..course.lateness import HOUR, WIDEST, LateRule
from ..lms.moodle_status import timeliness_in
from ..submissions.identity import Register, Student
from .facts import Roster
from .worksheets import MINUTE, STEP, moment, usual_due_in


class Granted(NamedTuple):
    """An extension or an override. The two are equal if its worksheet's clock is known."""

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
            override = moment(person.due) if person.due != usual else None
            own = timeliness_in(person.status).extension or override
            if own is None:
                continue
            granted = Granted(own - WIDEST, own + WIDEST)
            if ahead is not None:
                granted = Granted(own - ahead, own - ahead)
            found[register.by_person[person]].append(granted)
    return found


def _ahead(roster: Roster, due: datetime) -> timedelta | None:
    """Return how far the worksheet's clock is ahead of the course's, if it shows the due date."""
    readings: Counter[timedelta] = Counter()
    for person in roster.people:
        verdict, time, stated = (
            timeliness_in(person.status),
            moment(person.handed_in),
            moment(person.due),
        )
        if stated is None and time and verdict.late_by and not verdict.extension:
            least, most = verdict.late_by
            stated = time - least if most - least < HOUR / 4 else None
        if stated and abs(stated - due) <= WIDEST:
            readings[(stated - due + 2 * MINUTE) // STEP * STEP] += 1
    return readings.most_common(1)[0][0] if readings else None
