"""Which of the marks that people have given to one answer stands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..grading.verdict import Place
from .facts import Mark, Ticks
from .flags import Flag, FlagKind, flag
from .schemes import Scheme


@dataclass(frozen=True)
class Marking:
    """A marking is what people have made of one student's answer, or of one adjustment."""

    mark: float | None = None
    comment: str = ""
    ticks: Ticks | None = None  # on today's rubric
    waits: Flag | None = None  # why a person must look again
    heads: Sequence[Mark] = ()  # the marks that it rests on

    @property
    def line(self) -> Place | None:
        """Return the line of code at which a marker last pointed, if any did."""
        latest_first = sorted(self.heads, key=lambda mark: mark.at, reverse=True)
        for mark in latest_first:
            if mark.line:
                return mark.line
        return None

    @property
    def offered(self) -> float | None:
        """Return the mark for a sheet. One that waits is left out, so typing it confirms it."""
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
    return same_marker and bool(earlier.at) and earlier.at < later.at


def heads_of(marks: Sequence[Mark]) -> list[Mark]:
    """Return the marks that no other replaces. A comment alone does not replace a mark."""
    if len(marks) < 2:
        return list(marks)
    heads = [mark for mark in marks if not _is_replaced(mark, marks)]
    # Two copies can each have taken the other's mark for the earlier one.
    return sorted(heads or marks, key=_by_content)


def _is_replaced(mark: Mark, marks: Sequence[Mark]) -> bool:
    for other in marks:
        can_replace = other.decides or not mark.decides
        if can_replace and comes_after(other, mark):
            return True
    return False


def marking_of(
    marks: Sequence[Mark], is_current: Callable[[Mark], bool], scheme: Scheme | None = None
) -> Marking:
    """Return what stands of the marks on one question.

    `is_current` says whether a mark was given on the answer that counts now.
    """
    if not marks:
        return Marking()
    on_this_answer = []
    on_other_answers = []
    for mark in marks:
        if is_current(mark):
            on_this_answer.append(mark)
        else:
            on_other_answers.append(mark)
    current = heads_of(on_this_answer)
    earlier = []
    if not any(mark.decides for mark in current):
        earlier = _from_an_earlier_answer(on_other_answers)
    heads = earlier + current
    deciding = [mark for mark in heads if mark.decides]
    comment = _comment_of(heads, marks)
    if not deciding:
        return Marking(comment=comment, heads=heads)
    first = deciding[0]
    points = [_points_today(mark, scheme) for mark in deciding]
    waits = None
    if first in earlier:
        waits = flag(FlagKind.ANSWER_CHANGED, question=first.question, marks=[first])
    elif len(set(points)) > 1:
        as_they_stand = [replace(mark, mark=_points_today(mark, scheme)) for mark in deciding]
        waits = flag(FlagKind.RIVAL_MARKS, question=first.question, marks=as_they_stand)
    ticks = None
    if scheme and first.mark is not None and not waits:
        if first.ticks:
            ticks = scheme.today(first.ticks)
        waits = scheme.why_it_waits(first)
    return Marking(mark=points[0], comment=comment, ticks=ticks, waits=waits, heads=heads)


def _points_today(mark: Mark, scheme: Scheme | None) -> float | None:
    return scheme.points_of(mark) if scheme else mark.mark


def _from_an_earlier_answer(marks: Sequence[Mark]) -> list[Mark]:
    """Return the mark to show until the new answer has one, or else a comment to keep."""
    heads = heads_of(marks)
    with_points = [mark for mark in heads if mark.mark is not None]
    if with_points:
        return with_points[-1:]
    with_comments = [mark for mark in heads if mark.comment]
    return with_comments[-1:]


def _comment_of(heads: Sequence[Mark], marks: Sequence[Mark]) -> str:
    """Return the comments of the heads that still stand, each once, as one text."""
    comments = []
    for mark in heads:
        if mark.comment and mark.comment not in comments and not _is_reworded(mark, heads, marks):
            comments.append(mark.comment)
    return " ".join(comments)


def _is_reworded(mark: Mark, heads: Sequence[Mark], marks: Sequence[Mark]) -> bool:
    """Return whether the comment of another head takes the place of this mark's."""
    if any(comes_after(other, mark) for other in heads):
        return True
    # It may only have kept the comment of an earlier mark, which another head has reworded.
    for source in marks:
        if source.comment == mark.comment and comes_after(mark, source):
            for other in heads:
                if other.comment != mark.comment and comes_after(other, source):
                    return True
    return False


def _by_content(mark: Mark) -> tuple[object, ...]:
    """Return a place in an order that is the same however the marks arrived."""
    content = mark.mark is None, mark.mark or 0, not mark.ticks, mark.comment, mark.id
    return not mark.rank, mark.rank, content
