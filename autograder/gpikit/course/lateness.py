"""The due date, and what lateness costs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True)
class LateRule:
    due: datetime
    percent_a_day: float  # of the homework's points, for each day that has begun
    most_percent: float
    grace_minutes: float
    extensions: Mapping[str, datetime]  # by any id of the student

    def days_late(self, handed_in: datetime, due: datetime) -> int | None:
        """A time without a zone is the course's own. None, if that is needed and not known."""
        if not handed_in.tzinfo:
            due = due.replace(tzinfo=None)
        elif not (zone := due.tzinfo or self.due.tzinfo):
            return None
        else:
            due = due.replace(tzinfo=zone)
        # A due date of 23:59 means all of that minute.
        over = handed_in.replace(second=0, microsecond=0) - due
        return (
            math.ceil(over / timedelta(days=1))
            if over > timedelta(minutes=self.grace_minutes)
            else 0
        )

    def percent(self, days: int) -> float:
        return min(self.most_percent, days * self.percent_a_day)
