"""Applying the course's late rule, where a download says when the work came."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..course.lateness import LateRule
from ..lms import canvas, moodle
from ..lms.dates import moment_in
from .owners import Attempt


class Lateness(NamedTuple):
    days: int = 0
    flag: str = ""
    hold: str = ""


def lateness(
    rule: LateRule, attempt: Attempt, attempts: Sequence[Attempt], worksheet: str, due: datetime
) -> Lateness:
    """`worksheet` is the time of this attempt as Moodle's worksheet words it, if that is known."""
    upload = attempt.upload
    if any(other.upload.system == canvas.SYSTEM.name for other in attempts):
        return Lateness()  # Canvas applies its own policy to the mark that is imported
    if upload.system == moodle.SYSTEM.name and not worksheet:
        return Lateness(hold="when was it handed in? Pass a new grading worksheet as --roster")
    if not (time := upload.time or (moment_in(worksheet) if upload.system else "")):
        return Lateness(flag="the late rule is not applied, as no time is known")
    if (days := rule.days_late(datetime.fromisoformat(time), due)) is None:
        return Lateness(hold="its time is in UTC: give `due` a zone, such as -05:00")
    return Lateness(days, f"late by {days} {'day' if days == 1 else 'days'}" if days else "")
