"""The due date, and what lateness costs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
WIDEST = 26 * HOUR  # no two zones are further apart
CLOCKS_CHANGE_IN = {3, 4, 9, 10, 11}  # months


class Days(NamedTuple):
    """How many days of lateness have begun."""

    likeliest: int
    is_sure: bool = True  # not so if a zone that nobody has named could change the penalty


@dataclass(frozen=True)
class LateRule:
    """An assignment's due date, the extensions, and what each day of lateness costs."""

    due: datetime
    percent_a_day: float  # of the homework's points, for each day that has begun
    most_percent: float
    grace_minutes: float
    extensions: Mapping[str, datetime]  # by any id of the student
    zone: str = ""  # of `due`, and of the times that name none

    def percent(self, days: int) -> float:
        """Return what so many days cost."""
        return min(self.most_percent, days * self.percent_a_day)

    def penalty(self, days: int, earned: float, points: float) -> list[tuple[float, str]]:
        """Return the line that so many days add to a total, if they cost anything."""
        percent = self.percent(days)
        if not percent:
            return []
        cost = min(earned, round(percent * points / 100, 2))
        return [(-cost, f"{late_by(days)}, which costs {percent:g}% of the points")]

    def in_zone(self, moment: datetime) -> datetime:
        """Return the moment on the course's clock. Without a `zone`, it stays as it is."""
        if not self.zone:
            return moment
        zone = ZoneInfo(self.zone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def longest(self, dues: Iterable[datetime]) -> datetime | None:
        """Return the latest of these extensions. One without an offset has that of `due`."""
        moments = []
        for due in dues:
            moment = self.in_zone(due)
            if not moment.tzinfo:
                moment = moment.replace(tzinfo=self.due.tzinfo)
            moments.append(moment)
        return max(moments, key=_as_if_utc, default=None)

    def days_late(self, handed_in: datetime, due: datetime) -> Days:
        """Return the lateness of one moment after another. Either may lack a zone."""
        handed_in, due = self.in_zone(handed_in), self.in_zone(due)
        if handed_in.tzinfo and due.tzinfo:
            return self.days_after(due, _as_if_utc(handed_in) - _as_if_utc(due))
        # One of the two has no zone, so their clocks may be any distance apart.
        over = _on_the_clock(handed_in) - _on_the_clock(due)
        readings = [over, over - WIDEST, over + WIDEST]
        return self.agreed([self.days_on_one_clock(reading) for reading in readings])

    def days_after(self, due: datetime, elapsed: timedelta) -> Days:
        """Return the lateness after so much time has really passed.

        A day ends at the due time on the clock, so it is 23 or 25 hours long if the clocks change.
        """
        days = self.days_on_one_clock(elapsed)
        if not days:
            return Days(0)
        if self.zone:
            over = _on_the_clock(self.after(due, elapsed)) - _on_the_clock(self.in_zone(due))
            return Days(max(1, self.days_on_one_clock(over)))
        if CLOCKS_CHANGE_IN.isdisjoint({due.month, (due + elapsed).month}):
            return Days(days)
        # With no zone named, the clocks may have changed by an hour either way.
        shifted = [max(1, self.days_on_one_clock(elapsed + shift)) for shift in (-HOUR, HOUR)]
        return self.agreed([days, *shifted])

    def after(self, due: datetime, elapsed: timedelta) -> datetime:
        """Return the moment at which so much time has really passed."""
        due = self.in_zone(due)
        if not self.zone:
            return due + elapsed
        return self.in_zone(due.astimezone(UTC) + elapsed)

    def days_on_one_clock(self, over: timedelta) -> int:
        """Return the lateness, given the difference between two readings of one clock."""
        # A due date of 23:59 means all of that minute.
        minutes = timedelta(minutes=over // timedelta(minutes=1))
        if minutes <= timedelta(minutes=self.grace_minutes):
            return 0
        return math.ceil(minutes / DAY)

    def agreed(self, readings: list[int]) -> Days:
        """Return the first of these readings, which is sure if all of them cost the same."""
        costs = {self.percent(days) for days in readings}
        return Days(likeliest=readings[0], is_sure=len(costs) == 1)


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
