"""The lateness of an attempt that a person has dated, or whose download says when it came."""

from collections.abc import Sequence
from datetime import datetime
from itertools import combinations

from ...course.settings.late_rule import WIDEST, Days, LateRule
from ..attempts.attempt import Attempt
from ..flags import on_time
from ..storage.facts import Topic
from ..storage.replies import YES
from .case import Case, Lateness
from .clocks import Clock
from .days import days_at, days_until
from .worksheets import QUARTER, Worksheet


def by_dating(time: datetime, case: Case, rule: LateRule, newest: Worksheet | None) -> Lateness:
    """Return the lateness at a time that a person has given."""
    days = _with_its_systems_dues(time, case, rule, newest)
    return on_time.sure_or_asked(days, case, newest.clock if newest else None)


def by_download(case: Case, rule: LateRule, newest: Worksheet | None) -> Lateness:
    """Return the lateness of the earliest upload of this work that its system has spoken of."""
    judged = [attempt for attempt in case.same_work if attempt.system.names_late_work]
    if judged:
        return _by_the_systems_verdict(judged, case)
    timed = [attempt for attempt in case.same_work if attempt.upload.time]
    if not timed:
        return on_time.no_time(case) if case.can_cost else Lateness()
    believed = _believed(timed, case)
    outcomes = [_by_its_time(attempt, case, rule, newest) for attempt in believed or timed]
    earliest = min(outcomes, key=lambda lateness: (lateness.days, lateness.waits))
    if not believed:
        return on_time.time_in_doubt(case)
    if rule.zone and len({rule.burden(outcome.days) for outcome in outcomes}) > 1:
        for one, other in combinations(believed, 2):
            if _may_be_one_upload(one, other):
                return on_time.rival_times(case, [_time_of(one), _time_of(other)], earliest.days)
    return earliest


def _time_of(attempt: Attempt) -> datetime:
    return datetime.fromisoformat(attempt.upload.time)


def _may_be_one_upload(one: Attempt, other: Attempt) -> bool:
    """Return whether two times with no zone could be one moment, from downloads in two zones."""
    if _time_of(one).tzinfo or _time_of(other).tzinfo:
        return False
    ours = {upload.container for upload in one.sightings if upload.container}
    is_in_one_download = any(upload.container in ours for upload in other.sightings)
    apart = abs(_time_of(one) - _time_of(other))
    return not is_in_one_download and apart <= WIDEST and not apart % QUARTER


def _believed(attempts: Sequence[Attempt], case: Case) -> list[Attempt]:
    if case.takes_times_as_stated:
        return list(attempts)
    return [attempt for attempt in attempts if attempt.time_is_believed]


def _by_the_systems_verdict(attempts: Sequence[Attempt], case: Case) -> Lateness:
    """Return the lateness where the system says whether work is late, but not by how much."""
    if not case.can_cost:
        return Lateness()
    believed = _believed(attempts, case)
    if not believed:
        return on_time.time_in_doubt(case)
    if not all(attempt.sightings[-1].late for attempt in believed):
        return Lateness()
    system = believed[0].system
    deducts = case.replies.said(Topic.DEDUCTS, system.name)
    if system.may_deduct and not deducts:
        return on_time.who_deducts(case, system)
    if deducts == YES:
        return Lateness()
    return on_time.late_with_no_time(case, system)


def _by_its_time(
    attempt: Attempt, case: Case, rule: LateRule, newest: Worksheet | None
) -> Lateness:
    time = _time_of(attempt)
    letters = attempt.upload.zone
    if not letters or not rule.zone or letters == rule.in_zone(time).tzname():
        return by_dating(time, case, rule, newest)
    zone = case.replies.said(Topic.ZONE, letters)
    clock = Clock(letters, f"the times marked {letters}", zone)
    readings = clock.readings(time, rule)
    days = Days.any_of([_with_its_systems_dues(each, case, rule, newest) for each in readings])
    return on_time.sure_or_asked(days, case, clock)


def _with_its_systems_dues(
    time: datetime, case: Case, rule: LateRule, newest: Worksheet | None
) -> Days:
    """Return the lateness at a time. A later due date in a worksheet holds for all their work."""
    days = days_at(time, rule, case.extensions)
    if newest is None:
        return days
    for row in newest.rows_of(case.attempt.owners):
        by_row = days_until(time, row.progress, newest, rule)
        if by_row is not None:
            days = days.or_fewer(by_row)
    return days
