"""The zones of times that name none. A zone is stated or shown, and else a person is asked once."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from ...course.settings.late_rule import EASTERNMOST, MINUTE, WESTERNMOST, WIDEST, Days, LateRule
from ..storage.facts import Topic
from ..storage.replies import Replies

COURSE = "course"  # the name of the clock that the due date is on
SAME = "+0"


@dataclass(frozen=True)
class Clock:
    """The times of one worksheet, or those with one zone's letters, are on one clock."""

    name: str  # by which a reply knows it
    words: str  # for people
    zone: str  # a zone's name, or the minutes by which it is ahead of the course's, or nothing
    # How far ahead it is, if the due date that it shows is that of course.toml.
    ahead_if_due_agrees: timedelta | None = None

    def readings(self, time: datetime, rule: LateRule) -> list[datetime]:
        """Return what this time is for the course: as it is written, and then at the extremes."""
        if is_a_shift(self.zone):
            return [time - int(self.zone) * MINUTE]
        if self.zone:
            return [time.replace(tzinfo=ZoneInfo(self.zone))]
        offset = rule.in_zone(time).utcoffset()
        if offset is None:
            return [time, time - WIDEST, time + WIDEST]
        return [time, time - EASTERNMOST + offset, time - WESTERNMOST + offset]

    def shown(self, moment: datetime, rule: LateRule) -> datetime:
        """Return what it shows at a moment of the course's, as nearly as that is known."""
        moment = rule.in_zone(moment)
        if is_a_shift(self.zone):
            moment += int(self.zone) * MINUTE
        elif self.zone and moment.tzinfo:
            moment = moment.astimezone(ZoneInfo(self.zone))
        return moment.replace(tzinfo=None)

    def days_late(self, time: datetime, due: datetime, rule: LateRule) -> Days:
        """Return the lateness of a time on this clock, after a due date of course.toml."""
        days = []
        for reading in self.readings(time, rule):
            days.append(rule.days_late(reading, due, on_one_clock=not reading.tzinfo))
        return Days.any_of(days)


def is_a_shift(zone: str) -> bool:
    """Return whether this is a number of minutes, and not the name of a zone."""
    return zone.startswith(("+", "-"))


def as_a_shift(ahead: timedelta) -> str:
    """Return the form in which a reply states how far one clock is ahead of another."""
    return f"{ahead // MINUTE:+}"


def rule_with_its_zone(rule: LateRule | None, replies: Replies) -> LateRule | None:
    """Return the rule, with the zone that a person has given if course.toml has none."""
    zone = replies.said(Topic.ZONE, COURSE)
    if rule and not rule.zone and zone and not is_a_shift(zone):
        return replace(rule, zone=zone)
    return rule
