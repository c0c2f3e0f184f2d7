"""Applying the course's late rule, where a download says when the work came."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ..course.lateness import LateRule
from ..lms import canvas, moodle
from ..lms.dates import moment_in
from .attempts import Attempt

NO_TIME = "when was it handed in? Pass a new grading worksheet as --roster"


class Lateness(NamedTuple):
    days: int = 0
    flag: str = ""
    hold: str = ""


def lateness(
    rule: LateRule,
    due: datetime,
    attempt: Attempt,
    attempts: Sequence[Attempt],
    stated: Sequence[tuple[int, str]],
    steps: Mapping[str, int],
) -> Lateness:
    """`stated` holds the times in Moodle's worksheets, each with the step that recorded it.
    `steps` says the same of attempts."""
    if any(other.upload.system == canvas.SYSTEM.name for other in attempts):
        return Lateness()  # Canvas applies its own policy to the mark that is imported
    times = [attempt.upload.time]
    if attempt.upload.system == moodle.SYSTEM.name:
        own = [other for other in attempts if other.upload.system == moodle.SYSTEM.name]
        times = _in_worksheets(own.index(attempt), [steps[other.id] for other in own], stated)
        times = times[:1] if attempt.choices else times
        if not times and not attempt.choices:
            return Lateness(hold=NO_TIME)
    if not times or not all(times):
        return Lateness(flag="the late rule is not applied, as no time is known")
    days, *others = {rule.days_late(datetime.fromisoformat(time), due) for time in times}
    if others:
        return Lateness(hold="a worksheet shows a later upload: grade it, or choose this attempt")
    if days is None:
        return Lateness(hold="its time is in UTC: give `due` a zone, such as -05:00")
    return Lateness(days, f"late by {days} {'day' if days == 1 else 'days'}" if days else "")


def _in_worksheets(index: int, steps: list[int], stated: Sequence[tuple[int, str]]) -> list[str]:
    """The times that this attempt may have. A worksheet gives only that of the last upload."""
    times = sorted({moment_in(worded) for _, worded in stated})
    if len(times) >= len(steps):
        return times[index : index + 1 + len(times) - len(steps)]
    until = [*steps, math.inf][index + 1]
    return sorted(moment_in(worded) for step, worded in stated if steps[index] <= step < until)[-1:]
