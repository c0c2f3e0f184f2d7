"""How many days late the rows of Moodle's worksheets say that work is.

`extension` is always the longest that course.toml gives any of the work's owners.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from ..course.lateness import HOUR, WIDEST, Days, LateRule
from .worksheets import MINUTE, STEP, Row, moment


def fewest_days(rows: Iterable[Row], extension: datetime | None, rule: LateRule) -> Days:
    """Return the kindest lateness that any of these rows gives."""
    readings = [days_by(row, extension, rule) for row in rows]
    return min(readings, key=_kindest)


def days_by(row: Row, extension: datetime | None, rule: LateRule) -> Days:
    """Return the lateness by one row: by Moodle's verdict and dates, and failing that by `zone`."""
    own_due = row.verdict.extension or moment(row.person.due)
    if _is_on_time_for_moodle(row, own_due):
        return Days(0)
    if not own_due and not row.verdict.late_by:
        return _days_by_the_zone(row, extension, rule)
    due = own_due or rule.due
    if not row.verdict.extension and _may_be_one_moment(due, rule.due):
        due = rule.due  # the same moment, which the worksheet shows on its own clock
    readings = []
    for elapsed in _possible_delays(row, own_due, rule):
        days = rule.days_after(due, elapsed)
        if own_due and not days.is_sure:
            days = Days(rule.days_on_one_clock(row.time - own_due))
        if extension:
            handed_in = rule.after(due, elapsed)
            if not _may_be_one_moment(handed_in, row.time):
                handed_in = row.time  # Moodle has another due date than course.toml
            days = min(days, rule.days_late(handed_in, extension), key=_kindest)
        readings.append(days)
    agreed = rule.agreed([days.likeliest for days in readings])
    is_sure = agreed.is_sure and all(days.is_sure for days in readings)
    return Days(agreed.likeliest, is_sure)


def _kindest(days: Days) -> tuple[int, bool]:
    """Return a key by which fewer days come first, and then those that are sure."""
    return days.likeliest, not days.is_sure


def _is_on_time_for_moodle(row: Row, own_due: datetime | None) -> bool:
    """Return whether Moodle, which had a due date, found the work to be on time."""
    has_a_verdict = row.person.status and row.has_a_due_date
    if not has_a_verdict or row.verdict.is_late:
        return False
    return row.verdict.is_submitted or not own_due or row.time <= own_due


def _may_be_one_moment(one: datetime, other: datetime) -> bool:
    """Return whether two clocks could show these times at once."""
    return abs(one.replace(tzinfo=None) - other.replace(tzinfo=None)) <= WIDEST


def _days_by_the_zone(row: Row, extension: datetime | None, rule: LateRule) -> Days:
    """Return the lateness by the row's time alone, which is unsure if Moodle disagrees."""
    days = rule.days_late(row.time, extension or rule.due)
    if row.verdict.is_late:
        is_explained = days.likeliest > 0 or extension is not None
        return Days(days.likeliest, days.is_sure and is_explained)
    if row.verdict.is_submitted:
        # Either the worksheet's clock is further east, or Moodle was given no due date.
        return Days(days.likeliest, is_sure=not days.likeliest)
    return days


def _possible_delays(row: Row, own_due: datetime | None, rule: LateRule) -> list[timedelta]:
    """Return how long after its due date the work may have come. Moodle rounds that down."""
    due = own_due or rule.in_zone(rule.due).replace(tzinfo=None)
    on_the_clock = row.time - due
    if not row.verdict.late_by:
        return [on_the_clock]
    least, most = row.verdict.late_by
    least = least // MINUTE * MINUTE
    # The two times are on one clock, though that may have been put forward or back between them.
    for delay in (on_the_clock, on_the_clock + HOUR, on_the_clock - HOUR):
        if least <= delay <= most:
            return [delay]
    # They are on different clocks, which agree in their minutes up to a quarter of an hour.
    first = least + (on_the_clock - least) % STEP
    within_an_hour = [first + quarters * STEP for quarters in range(4)]
    fitting = [delay for delay in within_an_hour if delay <= most]
    if fitting and most - least < HOUR:
        return fitting
    return [least, most]
