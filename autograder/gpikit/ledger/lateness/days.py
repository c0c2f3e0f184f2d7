"""How many days late work is: by a time that is known, or by a row of a worksheet.

`extensions` are always those that course.toml gives any of the work's owners.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ...course.settings.late_rule import HOUR, MINUTE, ON_TIME, Days, LateRule
from ...lms.system import Progress
from .worksheets import QUARTER, Worksheet


def days_at(
    time: datetime, rule: LateRule, extensions: Sequence[datetime], stated: Sequence[datetime] = ()
) -> Days:
    """Return the lateness at a time. Due dates that its system has `stated` replace the rule's."""
    dues = [*(stated or [rule.due]), *extensions]
    return rule.days_late(time, rule.longest(dues))


def days_moved(sheet: Worksheet, rule: LateRule) -> Days:
    """Return how long after the rule's due date the system's own must lie, for the whole class."""
    earliest = _earliest_possible_deadline(sheet)
    return sheet.clock.days_late(earliest, rule.due, rule) if earliest else ON_TIME


def _earliest_possible_deadline(sheet: Worksheet) -> datetime | None:
    """Return the time before which the class's deadline cannot lie, if the rows show one."""
    rows = [row.progress for row in sheet.rows.values() if not row.progress.extension]
    if sheet.has_due_dates:
        # Any but the earliest may be a student's own.
        return min((progress.due for progress in rows if progress.due), default=None)
    not_before = []
    for progress in rows:
        if progress.changed and progress.late_by:
            _, most = progress.late_by
            not_before.append(progress.changed - most)
        elif progress.changed and progress.is_submitted and not progress.is_late:
            not_before.append(progress.changed)
    return max(not_before, default=None)


def days_until(time: datetime, progress: Progress, sheet: Worksheet, rule: LateRule) -> Days | None:
    """Return the lateness of a time that is not the worksheet's, if the row has a due date."""
    if sheet.has_no_due_date_for(progress):
        return ON_TIME
    due = sheet.due_for(progress)
    if due is None:
        return None
    return Days.any_of([rule.days_late(time, each) for each in sheet.clock.readings(due, rule)])


def days_by(
    progress: Progress,
    earlier_by: timedelta,
    sheet: Worksheet,
    rule: LateRule,
    extensions: Sequence[datetime],
) -> Days:
    """Return the lateness of work that came so much earlier than the change which a row shows."""
    assert progress.changed
    if _is_on_time_for_its_system(progress, sheet):
        return ON_TIME
    time = progress.changed - earlier_by
    if sheet.due_for(progress) or progress.late_by:
        days = _days_by_its_system(progress, earlier_by, sheet, rule)
    else:
        days = sheet.clock.days_late(time, rule.due, rule)
    if extensions:
        days = days.or_fewer(sheet.clock.days_late(time, rule.longest(extensions), rule))
    return days


def _is_on_time_for_its_system(progress: Progress, sheet: Worksheet) -> bool:
    if sheet.has_no_due_date_for(progress):
        return True
    if not sheet.has_a_deadline or progress.is_late:
        return False
    due = sheet.due_for(progress)
    return progress.is_submitted or not due or (progress.changed or due) <= due


def _days_by_its_system(
    progress: Progress, earlier_by: timedelta, sheet: Worksheet, rule: LateRule
) -> Days:
    """Return the lateness by the row's own due date, or by the delay that it states."""
    assert progress.changed
    due = sheet.due_for(progress)
    if due and not rule.zone:
        return rule.days_on_one_clock(progress.changed - earlier_by - due)
    # Where the due date lies on the course's clock matters only if that was put forward or back.
    starts = sheet.clock.readings(due, rule) if due else [rule.due]
    on_the_clock = progress.changed - (due or sheet.clock.shown(rule.due, rule))
    readings = []
    for delay in _possible_delays(progress, on_the_clock):
        for start in starts:
            readings.append(rule.days_after(start, delay - earlier_by))
    return Days.any_of(readings)


def _possible_delays(progress: Progress, on_the_clock: timedelta) -> list[timedelta]:
    """Return how long after its due date the change may have come. The system rounds that down."""
    if not progress.late_by:
        return [on_the_clock]
    least, most = progress.late_by
    least = least // MINUTE * MINUTE
    # The two times are on one clock, though that may have been put forward or back between them.
    for delay in (on_the_clock, on_the_clock + HOUR, on_the_clock - HOUR):
        if least <= delay <= most:
            return [delay]
    # They are on different clocks, which agree in their minutes up to a quarter of an hour.
    first = least + (on_the_clock - least) % QUARTER
    within_an_hour = [first + quarters * QUARTER for quarters in range(4)]
    fitting = [delay for delay in within_an_hour if delay <= most]
    if fitting and most - least < HOUR:
        return fitting
    return [least, most]
