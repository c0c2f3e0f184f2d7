"""When each attempt came, and what the course's late rule makes of that.

A time belongs to one attempt, by evidence. Where the evidence is short, the total waits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ..course.lateness import HOUR, WIDEST, Days, LateRule
from ..lms import canvas, moodle
from .attempts import Attempt
from .extensions import Granted
from .facts import Dating
from .flags import Flag, FlagKind, flag
from .worksheets import MINUTE, STEP, Row, moment


@dataclass(frozen=True)
class Lateness:
    days: int = 0  # that the total is charged for
    waits: Flag | None = None
    stated: int | None = None  # the days by the system's time, taken as it stands
    is_a_draft: bool = False


@dataclass(frozen=True)
class Circumstances:
    """An attempt that counts, with all that bears on its time."""

    attempt: Attempt
    others: Sequence[Attempt]  # of the same students
    rows: Sequence[Row]  # of Moodle's worksheets, for any of its owners
    extension: datetime | None  # the longest that course.toml gives any of them
    granted: Sequence[Granted]  # by Moodle, to any of them
    was_removed: bool  # the last worksheet no longer shows what an earlier one did

    @property
    def same_work(self) -> list[Attempt]:
        """Work that was on time does not become late by being handed in again."""
        return [o for o in self.others if o is self.attempt or o.has_same_work(self.attempt)]


def lateness(case: Circumstances, rule: LateRule | None) -> Lateness:
    """Return the lateness of an attempt that counts. Some questions arise without a rule too."""
    if rule is None or not _needs_what_moodle_granted(case):
        return _with_datings(case, rule)
    readings = []
    for dues in zip(*case.granted, strict=True):
        extension = rule.longest([*dues, case.extension or rule.due])
        readings.append(_with_datings(replace(case, extension=extension), rule))
    strict, kind = readings
    if kind.waits or rule.percent(strict.days) == rule.percent(kind.days):
        return kind
    return _unsure(FlagKind.EXTENSION_CLOCK, case, kind.days)


def _needs_what_moodle_granted(case: Circumstances) -> bool:
    """Return whether there is an extension that no verdict of Moodle's on this work allows for."""
    if not case.granted:
        return False
    # One in course.toml takes the place of one whose clock is not known.
    if case.extension and any(due.earliest != due.latest for due in case.granted):
        return False
    if any(attempt.datings for attempt in case.same_work):
        return True
    own = [row for row in case.rows if not set(case.same_work).isdisjoint(row.attempts)]
    is_allowed_for = any(row.verdict.extension or row.has_an_override for row in own)
    return not is_allowed_for


def _with_datings(case: Circumstances, rule: LateRule | None) -> Lateness:
    by_system = _by_its_system(case, rule)
    if not by_system.waits:
        by_system = replace(by_system, stated=by_system.days)
    said = [dating for attempt in case.same_work for dating in attempt.datings]
    datings = [dating for dating in said if by_system.is_a_draft or not dating.of_a_draft]
    if not datings:
        return by_system
    dated = _as_dated(datings, case, rule)
    return replace(dated, stated=by_system.stated, is_a_draft=by_system.is_a_draft)


def _by_its_system(case: Circumstances, rule: LateRule | None) -> Lateness:
    if case.attempt.upload.system == moodle.SYSTEM.name:
        return _in_moodle(case, rule)
    # Canvas applies its own policy to the mark that is imported.
    in_canvas = [other for other in case.others if other.upload.system == canvas.SYSTEM.name]
    if rule is None or any(other.time_is_believed for other in in_canvas):
        return Lateness()
    if in_canvas and rule.percent(1):
        return _unsure(FlagKind.TIME_IN_DOUBT, case)
    timed = [attempt for attempt in case.same_work if attempt.upload.time]
    if not timed:
        return _unsure(FlagKind.NO_TIME, case) if rule.percent(1) else Lateness()
    due = case.extension or rule.due
    believed = [attempt for attempt in timed if attempt.time_is_believed]
    times = [datetime.fromisoformat(attempt.upload.time) for attempt in believed or timed]
    days = min(rule.days_late(time, due) for time in times)
    if not believed:
        return _unsure(FlagKind.TIME_IN_DOUBT, case, stated=days.likeliest)
    for time, attempt in zip(times, believed, strict=True):
        if rule.zone and attempt.upload.zone not in ("", rule.in_zone(time).tzname()):
            if not replace(rule, zone="").days_late(time, due).is_sure:
                return _unsure(FlagKind.OTHER_ZONE, case, stated=days.likeliest)
    return _settled(days, case)


def _unsure(
    kind: FlagKind, case: Circumstances, days: int = 0, stated: int | None = None
) -> Lateness:
    return Lateness(days, flag(kind, attempt=case.attempt, stated=stated), stated)


def _settled(days: Days, case: Circumstances) -> Lateness:
    if days.is_sure:
        return Lateness(days.likeliest)
    return _unsure(FlagKind.NO_ZONE, case, days.likeliest, days.likeliest)


def _as_dated(datings: Sequence[Dating], case: Circumstances, rule: LateRule | None) -> Lateness:
    said = {(dating.time, dating.days) for dating in datings}
    if len(said) > 1:
        return _unsure(FlagKind.RIVAL_DATES, case)
    time, days = said.pop()
    if rule is None or not time:
        return Lateness(days if rule else 0)
    return _settled(rule.days_late(datetime.fromisoformat(time), case.extension or rule.due), case)


def _in_moodle(case: Circumstances, rule: LateRule | None) -> Lateness:
    attempt, same_work = case.attempt, set(case.same_work)
    own = [row for row in case.rows if not same_work.isdisjoint(row.attempts)]
    submitted = [row for row in own if not row.verdict.is_draft]
    changes = [row for row in case.rows if not row.verdict.is_reopened]
    last = max(changes, key=lambda row: row.site_time, default=None)
    stated = _days_by(last, case, rule).likeliest if last and rule else 0
    days = Days(0)
    if rule and own:
        # The members of a group may have different extensions, and the longest counts.
        days = min((_days_by(row, case, rule) for row in submitted or own), key=_kindest)
    if case.was_removed and not attempt.choices:
        return _unsure(FlagKind.REMOVED, case, days.likeliest, days.likeliest)
    if last and not attempt.choices:
        if last.verdict.is_draft and not submitted:
            return replace(_unsure(FlagKind.DRAFT, case, days.likeliest, stated), is_a_draft=True)
        if not last.attempts and _is_after(last, own, attempt):
            return _unsure(FlagKind.LATER_UPLOAD, case, days.likeliest, stated)
    if rule is None or not rule.percent(1):
        return Lateness(days.likeliest)
    if not own:
        may_be_its_row = last is not None and not last.attempts
        return _unsure(FlagKind.NO_ROW, case, stated=stated if may_be_its_row else None)
    newest = _newest(submitted or own)
    by_newest = min((_days_by(row, case, rule) for row in newest), key=_kindest)
    if by_newest.is_sure and rule.percent(by_newest.likeliest) > rule.percent(days.likeliest):
        # An extension was taken back, or this is an old worksheet from before it was given.
        return _unsure(FlagKind.RIVAL_VERDICTS, case, days.likeliest, by_newest.likeliest)
    if not days.is_sure and all(
        row.verdict.is_submitted and not row.verdict.is_late for row in own
    ):
        return _unsure(FlagKind.VERDICT_DIFFERS, case, stated=days.likeliest)
    return _settled(days, case)


def _newest(rows: Sequence[Row]) -> Sequence[Row]:
    """Return the rows that no worksheet which came later has another of, for the same upload."""
    newest = []
    for row in rows:
        later = [other for other in rows if row.worksheet in other.follows]
        if not any(abs(other.site_time - row.site_time) <= STEP for other in later):
            newest.append(row)
    return newest or rows


def _kindest(days: Days) -> tuple[int, bool]:
    return days.likeliest, not days.is_sure


def _is_after(row: Row, own: Sequence[Row], attempt: Attempt) -> bool:
    """Return whether a row that is about no attempt shows a change after this one."""
    if row.ahead is None:
        return False if not own else row.time - max(other.time for other in own) > WIDEST
    files = [upload for upload in attempt.sightings if upload.time]
    times = [datetime.fromisoformat(upload.time) for upload in files if upload.time_is_the_systems]
    times += [other.site_time for other in own]
    return bool(times) and row.site_time > max(times) + MINUTE


def _days_by(row: Row, case: Circumstances, rule: LateRule) -> Days:
    """Return the lateness by one row: by Moodle's verdict and dates, and failing that by `zone`."""
    verdict = row.verdict
    own_due = verdict.extension or moment(row.person.due)
    if row.person.status and row.has_a_due_date and not verdict.is_late:
        if verdict.is_submitted or not own_due or row.time <= own_due:
            return Days(0)
    if not own_due and not verdict.late_by:
        return _days_by_the_zone(row, case, rule)
    due = own_due or rule.due
    if (
        not verdict.extension
        and abs(due.replace(tzinfo=None) - rule.due.replace(tzinfo=None)) <= WIDEST
    ):
        due = rule.due  # the same moment, which the worksheet shows on its own clock
    readings = []
    for elapsed in _elapsed(row, own_due, rule):
        days = rule.days_after(due, elapsed)
        if own_due and not days.is_sure:
            days = Days(rule.days_on_one_clock(row.time - own_due))
        if case.extension:
            handed_in = rule.after(due, elapsed)
            if abs(handed_in.replace(tzinfo=None) - row.time) > WIDEST:
                handed_in = row.time  # Moodle has another due date than course.toml
            days = min(days, rule.days_late(handed_in, case.extension), key=_kindest)
        readings.append(days)
    agreed = rule.agreed([days.likeliest for days in readings])
    return Days(agreed.likeliest, agreed.is_sure and all(days.is_sure for days in readings))


def _days_by_the_zone(row: Row, case: Circumstances, rule: LateRule) -> Days:
    days, verdict = rule.days_late(row.time, case.extension or rule.due), row.verdict
    if verdict.is_late:
        is_explained = days.likeliest > 0 or case.extension is not None
        return Days(days.likeliest, days.is_sure and is_explained)
    if verdict.is_submitted:
        # Either the worksheet's clock is further east, or Moodle was given no due date.
        return Days(days.likeliest, is_sure=not days.likeliest)
    return days


def _elapsed(row: Row, own_due: datetime | None, rule: LateRule) -> Iterator[timedelta]:
    """Yield how long after its due date the work may have come. Moodle rounds that down."""
    on_the_clock = row.time - (own_due or rule.in_zone(rule.due).replace(tzinfo=None))
    if not row.verdict.late_by:
        yield on_the_clock
        return
    least, most = row.verdict.late_by
    least = least // MINUTE * MINUTE
    # The two times are on one clock, though that may have been put forward or back between them.
    for shift in (0 * HOUR, HOUR, -HOUR):
        if least <= on_the_clock + shift <= most:
            yield on_the_clock + shift
            return
    # They are on different clocks, which agree in their minutes up to a quarter of an hour.
    first = least + (on_the_clock - least) % STEP
    fitting = [first + n * STEP for n in range(4) if first + n * STEP <= most]
    yield from fitting if fitting and most - least < HOUR else (least, most)
