"""When each attempt came, and what the course's late rule makes of that.

A time belongs to one attempt, by evidence. Where the evidence is short, the total waits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..course.lateness import WIDEST, Days, LateRule
from ..lms import canvas, moodle
from .attempts import Attempt
from .days_late import days_by, fewest_days
from .extensions import Granted
from .facts import Dating
from .flags import Flag, FlagKind, flag
from .worksheets import MINUTE, STEP, Row


@dataclass(frozen=True)
class Lateness:
    """This says how late one student's work is, and whether a person must confirm that."""

    days: int = 0  # that the total is charged for
    waits: Flag | None = None
    stated: int | None = None  # the days by the system's time, taken as it stands
    is_a_draft: bool = False


@dataclass(frozen=True)
class Circumstances:
    """These are an attempt that counts, and all that bears on its time."""

    attempt: Attempt
    others: Sequence[Attempt]  # of the same students
    rows: Sequence[Row]  # of Moodle's worksheets, for any of its owners
    extension: datetime | None  # the longest that course.toml gives any of them
    granted: Sequence[Granted]  # by Moodle, to any of them
    was_removed: bool  # the last worksheet no longer shows what an earlier one did

    @property
    def same_work(self) -> list[Attempt]:
        """Return the attempt and its equals.

        Work that was on time does not become late by being handed in again.
        """
        same = []
        for other in self.others:
            if other is self.attempt or other.has_same_work(self.attempt):
                same.append(other)
        return same

    @property
    def own_rows(self) -> list[Row]:
        """Return the rows that are known to be about this work."""
        same_work = set(self.same_work)
        return [row for row in self.rows if not same_work.isdisjoint(row.attempts)]


def lateness(case: Circumstances, rule: LateRule | None) -> Lateness:
    """Return the lateness of an attempt that counts. Some questions arise without a rule too."""
    if rule is None or not _needs_what_moodle_granted(case):
        return _with_datings(case, rule)
    # The clock of Moodle's extensions may be unknown, so both extremes are tried.
    strict = _with_extensions([due.earliest for due in case.granted], case, rule)
    kind = _with_extensions([due.latest for due in case.granted], case, rule)
    if kind.waits or rule.percent(strict.days) == rule.percent(kind.days):
        return kind
    return _unsure(FlagKind.EXTENSION_CLOCK, case, days=kind.days)


def _needs_what_moodle_granted(case: Circumstances) -> bool:
    """Return whether there is an extension that no verdict of Moodle's on this work allows for."""
    if not case.granted:
        return False
    # One in course.toml takes the place of one whose clock is not known.
    if case.extension and any(due.earliest != due.latest for due in case.granted):
        return False
    if any(attempt.datings for attempt in case.same_work):
        return True
    for row in case.own_rows:
        if row.verdict.extension or row.has_an_override:
            return False
    return True


def _with_extensions(dues: Sequence[datetime], case: Circumstances, rule: LateRule) -> Lateness:
    """Return the lateness, supposing that the owners also have these due dates."""
    extension = rule.longest([*dues, case.extension or rule.due])
    return _with_datings(replace(case, extension=extension), rule)


def _with_datings(case: Circumstances, rule: LateRule | None) -> Lateness:
    """Return the lateness by what a person has said, or else by the attempt's system."""
    by_system = _by_its_system(case, rule)
    if not by_system.waits:
        by_system = replace(by_system, stated=by_system.days)
    datings = []
    for attempt in case.same_work:
        for dating in attempt.datings:
            if by_system.is_a_draft or not dating.of_a_draft:
                datings.append(dating)
    if not datings:
        return by_system
    dated = _as_dated(datings, case, rule)
    return replace(dated, stated=by_system.stated, is_a_draft=by_system.is_a_draft)


def _as_dated(datings: Sequence[Dating], case: Circumstances, rule: LateRule | None) -> Lateness:
    said = {(dating.time, dating.days) for dating in datings}
    if len(said) > 1:
        return _unsure(FlagKind.RIVAL_DATES, case)
    time, days = said.pop()
    if rule is None:
        return Lateness()
    if not time:
        return Lateness(days)
    due = case.extension or rule.due
    return _settled(rule.days_late(datetime.fromisoformat(time), due), case)


def _by_its_system(case: Circumstances, rule: LateRule | None) -> Lateness:
    if case.attempt.upload.system == moodle.SYSTEM.name:
        return _in_moodle(case, rule)
    # Canvas applies its own policy to the mark that is imported.
    in_canvas = [other for other in case.others if other.upload.system == canvas.SYSTEM.name]
    if rule is None or any(other.time_is_believed for other in in_canvas):
        return Lateness()
    if in_canvas and _costs_anything(rule):
        return _unsure(FlagKind.TIME_IN_DOUBT, case)
    return _by_upload_times(case, rule)


def _costs_anything(rule: LateRule) -> bool:
    return bool(rule.percent(1))


def _by_upload_times(case: Circumstances, rule: LateRule) -> Lateness:
    """Return the lateness of the earliest upload of this work whose time is believed."""
    timed = [attempt for attempt in case.same_work if attempt.upload.time]
    if not timed and _costs_anything(rule):
        return _unsure(FlagKind.NO_TIME, case)
    if not timed:
        return Lateness()
    due = case.extension or rule.due
    believed = [attempt for attempt in timed if attempt.time_is_believed]
    times = [datetime.fromisoformat(attempt.upload.time) for attempt in believed or timed]
    days = min(rule.days_late(time, due) for time in times)
    if not believed:
        return _unsure(FlagKind.TIME_IN_DOUBT, case, stated=days.likeliest)
    for time, attempt in zip(times, believed, strict=True):
        if _is_another_zone(attempt.upload.zone, time, rule) and _zone_matters(time, due, rule):
            return _unsure(FlagKind.OTHER_ZONE, case, stated=days.likeliest)
    return _settled(days, case)


def _is_another_zone(zone: str, time: datetime, rule: LateRule) -> bool:
    """Return whether an upload names a zone that the course's clock was not in at that time."""
    if not zone or not rule.zone:
        return False
    return zone != rule.in_zone(time).tzname()


def _zone_matters(time: datetime, due: datetime, rule: LateRule) -> bool:
    """Return whether the penalty could be another if this time were in another zone."""
    without_a_zone = replace(rule, zone="")
    return not without_a_zone.days_late(time, due).is_sure


def _in_moodle(case: Circumstances, rule: LateRule | None) -> Lateness:
    own = case.own_rows
    submitted = [row for row in own if not row.verdict.is_draft]
    deciding = submitted or own
    changes = [row for row in case.rows if not row.verdict.is_reopened]
    last = max(changes, key=lambda row: row.site_time, default=None)
    stated = 0
    if rule and last:
        stated = days_by(last, case.extension, rule).likeliest
    days = Days(0)
    if rule and own:
        # The members of a group may have different extensions, and the longest counts.
        days = fewest_days(deciding, case.extension, rule)

    # Unless a person has chosen it, this may not be the work that the student meant to hand in.
    if not case.attempt.choices:
        if case.was_removed:
            return _unsure(FlagKind.REMOVED, case, days=days.likeliest, stated=days.likeliest)
        if last and last.verdict.is_draft and not submitted:
            draft = _unsure(FlagKind.DRAFT, case, days=days.likeliest, stated=stated)
            return replace(draft, is_a_draft=True)
        if last and not last.attempts and _is_after(last, own, case.attempt):
            return _unsure(FlagKind.LATER_UPLOAD, case, days=days.likeliest, stated=stated)

    if rule is None or not _costs_anything(rule):
        return Lateness(days.likeliest)
    if not own:
        if last and not last.attempts:  # that may be its row
            return _unsure(FlagKind.NO_ROW, case, stated=stated)
        return _unsure(FlagKind.NO_ROW, case)
    by_newest = fewest_days(_newest(deciding), case.extension, rule)
    if by_newest.is_sure and rule.percent(by_newest.likeliest) > rule.percent(days.likeliest):
        # An extension was taken back, or this is an old worksheet from before it was given.
        return _unsure(
            FlagKind.RIVAL_VERDICTS, case, days=days.likeliest, stated=by_newest.likeliest
        )
    moodle_says_on_time = all(row.verdict.is_submitted and not row.verdict.is_late for row in own)
    if not days.is_sure and moodle_says_on_time:
        return _unsure(FlagKind.VERDICT_DIFFERS, case, stated=days.likeliest)
    return _settled(days, case)


def _newest(rows: Sequence[Row]) -> Sequence[Row]:
    """Return the rows for whose upload no later worksheet has a row."""
    newest = []
    for row in rows:
        later = [other for other in rows if row.worksheet in other.follows]
        if not any(abs(other.site_time - row.site_time) <= STEP for other in later):
            newest.append(row)
    return newest or rows


def _is_after(row: Row, own: Sequence[Row], attempt: Attempt) -> bool:
    """Return whether a row that is about no attempt shows a change after this one."""
    if row.ahead is None:
        if not own:
            return False
        # Its clock is unknown, so only a gap that no two zones could explain says anything.
        return row.time - max(other.time for other in own) > WIDEST
    times = [other.site_time for other in own]
    for upload in attempt.sightings:
        if upload.time and upload.time_is_the_systems:
            times.append(datetime.fromisoformat(upload.time))
    return bool(times) and row.site_time > max(times) + MINUTE


def _unsure(
    kind: FlagKind, case: Circumstances, days: int = 0, stated: int | None = None
) -> Lateness:
    """Return a lateness that waits for a person, and charges `days` meanwhile."""
    waits = flag(kind, attempt=case.attempt, stated=stated)
    return Lateness(days=days, waits=waits, stated=stated)


def _settled(days: Days, case: Circumstances) -> Lateness:
    """Return the lateness of so many days. It waits if an unnamed zone could change the penalty."""
    if days.is_sure:
        return Lateness(days.likeliest)
    return _unsure(FlagKind.NO_ZONE, case, days=days.likeliest, stated=days.likeliest)
