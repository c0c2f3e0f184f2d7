"""Which of the marks that people have given to one answer stands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..grading.verdict import Place
from .facts import Mark, Ticks
from .flags import Flag, FlagKind, flag
from .schemes import Scheme


@dataclass(frozen=True)
class Marking:
    """What people have made of one student's answer, or of one adjustment."""

    mark: float | None = None
    comment: str = ""
    ticks: Ticks | None = None  # on today's rubric
    waits: Flag | None = None  # why a person must look again
    heads: Sequence[Mark] = ()  # the marks that it rests on

    @property
    def line(self) -> Place | None:
        """The line of code at which a marker pointed."""
        latest_first = sorted(self.heads, key=lambda mark: mark.at, reverse=True)
        return next((mark.line for mark in latest_first if mark.line), None)

    @property
    def offered(self) -> float | None:
        """The mark for a sheet. One that waits is left out, so that typing it confirms it."""
        return None if self.waits else self.mark


def distinct(marks: Iterable[Mark]) -> list[Mark]:
    """Return each mark once, with all that its copies know of what it replaces or stands beside."""
    found: dict[str, Mark] = {}
    for mark in marks:
        first = found.setdefault(mark.id, mark)
        if first is not mark:
            corrects = tuple(sorted({*first.corrects, *mark.corrects}))
            beside = tuple(sorted({*first.beside, *mark.beside}))
            earlier = min(first, mark, key=lambda copy: copy.entered)
            found[mark.id] = replace(earlier, corrects=corrects, beside=beside)
    return list(found.values())


def comes_after(later: Mark, earlier: Mark) -> bool:
    """Return whether the marker of `later` knew of `earlier`."""
    if earlier.id in later.seen or earlier.id in later.corrects:
        return True
    same_marker = bool(later.by) and later.by.casefold() == earlier.by.casefold()
    return same_marker and "" < earlier.at < later.at


def heads_of(marks: Sequence[Mark]) -> list[Mark]:
    """Return the marks that no other replaces. A comment alone does not replace a mark."""
    if len(marks) < 2:
        return list(marks)
    heads = []
    for mark in marks:
        replacers = [other for other in marks if other.decides or not mark.decides]
        if not any(comes_after(other, mark) for other in replacers):
            heads.append(mark)
    # Two copies can each have taken the other's mark for the earlier one.
    return sorted(heads or marks, key=_by_content)


def marking_of(
    marks: Sequence[Mark], is_current: Callable[[Mark], bool], scheme: Scheme | None = None
) -> Marking:
    """Return what stands of the marks on one question.

    `is_current` says whether a mark was given on the answer that counts now.
    """
    if not marks:
        return Marking()
    current = heads_of([mark for mark in marks if is_current(mark)])
    earlier = []
    if not any(mark.decides for mark in current):
        earlier = _from_an_earlier_answer([mark for mark in marks if not is_current(mark)])
    heads = earlier + current
    deciding = [mark for mark in heads if mark.decides]
    comment = _comment_of(heads, marks)
    if not deciding:
        return Marking(comment=comment, heads=heads)
    first = deciding[0]
    points = [scheme.points_of(mark) if scheme else mark.mark for mark in deciding]
    waits = None
    if first in earlier:
        waits = flag(FlagKind.ANSWER_CHANGED, question=first.question, marks=[first])
    elif len(set(points)) > 1:
        as_they_stand = [replace(m, mark=now) for m, now in zip(deciding, points, strict=True)]
        waits = flag(FlagKind.RIVAL_MARKS, question=first.question, marks=as_they_stand)
    ticks = None
    if scheme and first.mark is not None:
        ticks = scheme.today(first.ticks) if first.ticks and not waits else None
        waits = waits or scheme.why_it_waits(first)
    return Marking(points[0], comment, ticks, waits, heads)


def _from_an_earlier_answer(marks: Sequence[Mark]) -> list[Mark]:
    """Return the mark to show until the new answer has one, or else a comment to keep."""
    heads = heads_of(marks)
    with_points = [mark for mark in heads if mark.mark is not None]
    return with_points[-1:] or [mark for mark in heads if mark.comment][-1:]


def _comment_of(heads: Sequence[Mark], marks: Sequence[Mark]) -> str:
    comments = []
    for mark in heads:
        is_reworded = any(comes_after(other, mark) for other in heads)
        # It may only have kept the comment of an earlier mark, which another head has reworded.
        for source in marks:
            if source.comment == mark.comment and comes_after(mark, source):
                others = [other for other in heads if other.comment != mark.comment]
                is_reworded |= any(comes_after(other, source) for other in others)
        if mark.comment and not is_reworded and mark.comment not in comments:
            comments.append(mark.comment)
    return " ".join(comments)


def _by_content(mark: Mark) -> tuple[object, ...]:
    """Return a place in an order that is the same however the marks arrived."""
    content = mark.mark is None, mark.mark or 0, not mark.ticks, mark.comment, mark.id
    return not mark.rank, mark.rank, content
