"""The due date, and what lateness costs."""

import contextlib
import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from ...common.errors import KitError

ZONE = 'the name of a time zone, such as "Europe/Berlin"'
DAY, HOUR, MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)
EASTERNMOST, WESTERNMOST = 14 * HOUR, -12 * HOUR  # the zones' offsets from UTC
WIDEST = EASTERNMOST - WESTERNMOST
CLOCKS_CHANGE_IN = {3, 4, 9, 10, 11}  # months


class Days(NamedTuple):
    """How many days of lateness have begun. A zone that nobody has named leaves a range."""

    as_stated: int  # if all times are taken as they are written
    least: int
    most: int

    @classmethod
    def exactly(cls, days: int) -> "Days":
        """Return a number of days of which there is no doubt."""
        return cls(days, days, days)

    @classmethod
    def any_of(cls, readings: Sequence["Days"]) -> "Days":
        """Return the range of these readings, of which the first is the one as stated."""
        least = min(days.least for days in readings)
        most = max(days.most for days in readings)
        return cls(readings[0].as_stated, least, most)

    def or_fewer(self, other: "Days") -> "Days":
        """Return the lateness of work that has two due dates, of which the later counts."""
        return Days(
            as_stated=min(self.as_stated, other.as_stated),
            least=min(self.least, other.least),
            most=min(self.most, other.most),
        )


ON_TIME = Days.exactly(0)


@dataclass(frozen=True)
class LateRule:
    """An assignment's due date, the extensions, and what each day of lateness costs."""

    due: datetime
    percent_a_day: float  # of the homework's points, for each day that has begun
    most_percent: float
    grace_minutes: float
    extensions: Mapping[str, datetime]  # by any id of the student
    zone: str = ""  # of `due`, and of the times that name none
    free_days: int = 0  # of each student, over the whole term

    def percent(self, days: int) -> float:
        """Return what so many days cost."""
        return min(self.most_percent, days * self.percent_a_day)

    def burden(self, days: int) -> float:
        """Return a measure in which two numbers of days are equal if no mark depends on which."""
        return days if self.free_days else self.percent(days)

    def penalty(
        self, days: int, earned: float, points: float, spent: int = 0
    ) -> list[tuple[float, str]]:
        """Return the line that so many days add to a total, of which `spent` are free."""
        percent = self.percent(days - spent)
        if not percent:
            return []
        cost = min(earned, round(percent * points / 100, 2))
        less = f", less {spent} free" if spent else ""
        return [(-cost, f"{late_by(days)}{less}, which costs {percent:g}% of the points")]

    @property
    def moment_due(self) -> datetime:
        """Return the due date in a form that compares with another rule's."""
        return _as_if_utc(self.in_zone(self.due))

    def in_zone(self, moment: datetime) -> datetime:
        """Return the moment on the course's clock. Without a `zone`, it stays as it is."""
        if not self.zone:
            return moment
        zone = ZoneInfo(self.zone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def counted_from(self, extensions: Iterable[datetime] = ()) -> str:
        """Return the due date of one who has these extensions, as it is stored with their days."""
        return _on_the_clock(self.longest([self.due, *extensions])).isoformat()

    def is_sure(self, days: Days) -> bool:
        """Return whether the whole range of these days costs the same."""
        return self.burden(days.least) == self.burden(days.most)

    def longest(self, dues: Iterable[datetime]) -> datetime:
        """Return the latest of these, or else `due`. One without an offset has that of `due`."""
        moments = []
        for due in dues:
            moment = self.in_zone(due)
            if not moment.tzinfo:
                moment = moment.replace(tzinfo=self.due.tzinfo)
            moments.append(moment)
        return max(moments, key=_as_if_utc, default=self.due)

    def days_late(self, handed_in: datetime, due: datetime, on_one_clock: bool = False) -> Days:
        """Return the lateness of one moment after another. Either may lack a zone."""
        handed_in, due = self.in_zone(handed_in), self.in_zone(due)
        if handed_in.tzinfo and due.tzinfo:
            return self.days_after(due, _as_if_utc(handed_in) - _as_if_utc(due))
        over = _on_the_clock(handed_in) - _on_the_clock(due)
        if on_one_clock:
            return self.days_on_one_clock(over)
        # One of the two has no zone, so their clocks may be any distance apart.
        readings = [over, over - WIDEST, over + WIDEST]
        return Days.any_of([self.days_on_one_clock(reading) for reading in readings])

    def days_after(self, due: datetime, elapsed: timedelta) -> Days:
        """Return the lateness after so much time has really passed.

        A day ends at the due time on the clock, so it is 23 or 25 hours long if the clocks change.
        """
        if self.days_on_one_clock(elapsed) == ON_TIME:
            return ON_TIME
        if self.zone:
            readings = [_on_the_clock(self.after(due, elapsed)) - _on_the_clock(self.in_zone(due))]
        elif CLOCKS_CHANGE_IN.isdisjoint({due.month, (due + elapsed).month}):
            readings = [elapsed]
        else:
            # With no zone named, the clocks may have changed by an hour either way.
            readings = [elapsed, elapsed - HOUR, elapsed + HOUR]
        days = Days.any_of([self.days_on_one_clock(reading) for reading in readings])
        return Days(*(max(1, count) for count in days))

    def after(self, due: datetime, elapsed: timedelta) -> datetime:
        """Return the moment at which so much time has really passed."""
        due = self.in_zone(due)
        if not self.zone:
            return due + elapsed
        return self.in_zone(due.astimezone(UTC) + elapsed)

    def days_on_one_clock(self, over: timedelta) -> Days:
        """Return the lateness, given the difference between two readings of one clock."""
        # A due date of 23:59 means all of that minute.
        minutes = over // MINUTE * MINUTE
        if minutes <= timedelta(minutes=self.grace_minutes):
            return ON_TIME
        return Days.exactly(math.ceil(minutes / DAY))


def zone_named(text: str, setting: str) -> str:
    """Return the zone's name as the database spells it, whatever the case of its letters."""
    with contextlib.suppress(KeyError, ValueError, OSError):
        return ZoneInfo(text).key
    names = {name.casefold(): name for name in available_timezones()}
    wanted = text.strip().replace(" ", "_").casefold()
    if wanted in names:
        return names[wanted]
    near = sorted(name for name in names if name.endswith(f"/{wanted}"))
    near += difflib.get_close_matches(wanted, names, 1)
    advice = f' Did you mean "{names[near[0]]}"?' if near else ""
    raise KitError(f"{setting} must be {ZONE}, not {text!r}.{advice}")


def late_by(days: int) -> str:
    """Return a number of days of lateness in words."""
    if not days:
        return "on time"
    if days == 1:
        return "late by 1 day"
    return f"late by {days} days"


def _on_the_clock(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _as_if_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
