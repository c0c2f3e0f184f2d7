"""When work came and when it was due, in the words that its owners read. These decide nothing."""

from datetime import datetime
from typing import NamedTuple

from ...course.settings.late_rule import LateRule
from .case import Case
from .changes import FILE_TIME, change_in, changes_about, said_of


class Dates(NamedTuple):
    """Either is empty if the kit does not know it."""

    came: str = ""
    due: str = ""


def dates_of(case: Case, rule: LateRule, was_moved: bool) -> Dates:
    """Return the dates of the work that counts. The system's due date may have been moved."""
    return Dates(_came(case, rule), _due(case, rule, was_moved))


def _came(case: Case, rule: LateRule) -> str:
    for dating in case.datings:
        if dating.time:
            return _in_words(rule.in_zone(datetime.fromisoformat(dating.time)))
        if dating.days is not None:
            return ""  # a person has counted the days, whatever the system's time is
    submitted = _when_submitted(case)
    if submitted:
        return _in_words(submitted)
    times = {}
    for attempt in case.same_work:
        upload = attempt.upload
        if upload.time and (attempt.time_is_believed or case.takes_times_as_stated):
            times[upload.time] = upload.zone
    if not times:
        return ""
    first = datetime.fromisoformat(min(times))
    if first.tzinfo:
        return _in_words(rule.in_zone(first))
    return f"{_in_words(first)} {times[min(times)]}".strip()


def _when_submitted(case: Case) -> datetime | None:
    """Return when a worksheet first shows this work as submitted, on that worksheet's clock."""
    changes = []
    for sheet in case.worksheets:
        change = change_in(sheet, case.attempt.owners)
        if change:
            changes.append(change)
    for change in changes_about(case.same_work, changes, case):
        counts = said_of(change, case.attempt, case) != FILE_TIME
        if counts and not change.progress.is_draft:
            return change.time
    return None


def _due(case: Case, rule: LateRule, was_moved: bool) -> str:
    dues = list(case.extensions)
    stated = []
    for sheet in case.worksheets[-1:]:
        for row in sheet.rows_of(case.attempt.owners):
            if sheet.has_no_due_date_for(row.progress):
                return ""
            due = sheet.due_for(row.progress)
            if due:
                stated.append(due)
    if was_moved and not stated:
        return ""
    longest = rule.longest([*dues, *(stated or [rule.due])])
    is_a_worksheets = longest.replace(tzinfo=None) in stated
    return _in_words(longest.replace(tzinfo=None) if is_a_worksheets else longest)


def _in_words(moment: datetime) -> str:
    return f"{moment:%A} {moment.day} {moment:%B %Y, %H:%M %Z}".strip()
