"""What feedback says on one question, as values for the templates to show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...common.pages import shown
from ...course.assignments.question import Question
from ...grading.verdict import CheckResult, Place
from ...ledger.marks.marking import Marking
from ...ledger.marks.schemes import Scheme
from ..notebooks.answers import ShownAnswer, ShownCode

MOST_ROUNDING = 0.025  # in points


class Tick(NamedTuple):
    """One line of what a marker made of an answer."""

    is_gain: bool
    points: str
    text: str
    is_plain: bool = False  # a marker typed it, so it is no Markdown


class ShownCheck(NamedTuple):
    """A check's result, with the points that the check is worth."""

    check: CheckResult
    points: float


@dataclass
class Section:
    """The feedback on one question."""

    question: Question
    mark: float | None = None
    graders_mark: float | None = None  # where a person has set another in its place
    comment: str = ""
    pointed_at: str = ""  # the line that a marker clicked
    hint: str = ""
    reasons: Sequence[str] = ()
    places: Sequence[Place] = ()
    lines: Sequence[str] = ()  # at which a change is enough
    notes: Sequence[str] = ()
    checks: Sequence[ShownCheck] = ()
    accepted: Sequence[CheckResult] = ()
    failed: Sequence[ShownCheck] = ()  # through a fault that is this question's own
    not_counted: Sequence[CheckResult] = ()  # they pass, but fail with other numbers
    code: Sequence[ShownCode] = ()
    answer: ShownAnswer | None = None
    lacks_an_answer: bool = False
    ticks: Sequence[Tick] = ()

    @property
    def lost(self) -> float:
        """Return the points that were lost. A question that is not marked yet has lost none."""
        if self.mark is None:
            return 0
        return round(self.question.points - self.mark, 2)

    @property
    def where(self) -> str:
        """Return where to look for what was lost."""
        if self.places:
            return " and ".join(map(str, self.places))
        if self.lacks_an_answer:
            return "no answer was found"
        if self.code and self.code[-1].cell:
            return f"cell {self.code[-1].cell}"
        return ""


def ticks_of(marking: Marking, scheme: Scheme) -> Iterator[Tick]:
    """Yield lines that add up to a person's mark.

    A bare number has none, unless it is zero or full marks, which tell how each item went.
    Nor has a number on whose items its markers disagree.
    """
    if marking.mark is None or marking.waits or marking.ticks_differ:
        return
    ticks = marking.ticks
    if ticks is None and marking.mark in (0, scheme.points) and not scheme.is_for_code:
        earned = scheme.items if marking.mark else ()
        ticks = scheme.ticks_for([item.id for item in earned], marking.mark)
    if ticks is None:
        return

    is_on_the_whole = any(item.is_typed and item.id in ticks.ticked for item in scheme.added)
    so_far = 0.0
    for item in (*scheme.items, *scheme.added):
        points = round(scheme.points * item.percent / 100, 2)
        if not item.text:
            continue  # a marker has deleted it
        if item.id in ticks.ticked:
            so_far += points
            is_gain = points >= 0
            sign = "✓ " if is_gain else ""
            yield Tick(is_gain, sign + shown(points), item.text, is_plain=item in scheme.added)
        elif item in scheme.items and not scheme.is_for_code and not is_on_the_whole:
            yield Tick(is_gain=False, points=f"✗ 0 of {shown(points)}", text=item.text)

    rest = round(marking.mark - so_far, 2)
    if rest:
        why = _reason_for(rest, ticks.offset)
        yield Tick(is_gain=rest > 0, points=f"{rest:+g}", text=why, is_plain=True)


def _reason_for(rest: float, offset: float) -> str:
    """Return why a mark differs by `rest` from the sum of its ticks."""
    if abs(rest) <= MOST_ROUNDING:
        return "Rounding"
    if offset:
        return "The marker's own adjustment"
    return "To keep within the points"
