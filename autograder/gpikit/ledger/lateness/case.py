"""All that bears on when one student's work came, and what is made of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ...course.settings.late_rule import LateRule
from ..attempts.attempt import Attempt
from ..flags.flag import Flag
from ..storage.facts import Dating, Fact, named
from ..storage.replies import Replies
from ..students.snapshots import Snapshots
from .worksheets import Worksheet


@dataclass(frozen=True)
class Lateness:
    """This says how late one student's work is, and whether a person must confirm that."""

    days: int = 0  # that the total is charged for
    flag: Flag | None = None
    as_stated: Sequence[Fact] = ()  # that settle the flag by taking the system at its word

    @property
    def waits(self) -> bool:
        """Return whether the total waits for a person to say when the work came."""
        return self.flag is not None and self.flag.holds


@dataclass(frozen=True)
class Case:
    """These are an attempt that counts, and all that bears on its time."""

    attempt: Attempt
    same_work: Sequence[Attempt]  # work that was on time does not become late by coming again
    attempts: Sequence[Attempt]  # all of its owner's
    rule: LateRule | None
    extensions: Sequence[datetime]  # that course.toml gives any of its owners
    worksheets: Sequence[Worksheet]  # that list any of them, the oldest first
    snapshots: Snapshots
    replies: Replies

    @property
    def can_cost(self) -> bool:
        """Return whether there is a rule under which lateness costs anything."""
        return self.rule is not None and self.rule.percent(1) > 0

    @property
    def datings(self) -> list[Dating]:
        """Return what people have said of when this work came."""
        return datings_of(self.same_work)

    @property
    def takes_times_as_stated(self) -> bool:
        """Return whether a person has said that its system's times stand as they are written."""
        return any(not dating.time and dating.days is None for dating in self.datings)

    def dating(self, time: str = "", days: int | None = None, due: str = "") -> Dating:
        """Return the fact that dates it so, in place of all that was said before."""
        return dating_of(self.attempt, self.same_work, time, days, due)


def datings_of(attempts: Sequence[Attempt]) -> list[Dating]:
    """Return the datings of all of these attempts."""
    datings: list[Dating] = []
    for attempt in attempts:
        datings += attempt.datings
    return datings


def dating_of(
    attempt: Attempt, same_work: Sequence[Attempt], time: str, days: int | None, due: str
) -> Dating:
    """Return the fact that dates an attempt, in place of all that was said of the same work."""
    replaces = tuple(sorted(dating.id for dating in datings_of(same_work)))
    return named(Dating(attempt=attempt.id, time=time, days=days, due=due, replaces=replaces))
