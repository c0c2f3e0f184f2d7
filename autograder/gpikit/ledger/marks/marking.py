"""Which of the marks on one answer, one adjustment or one quiz stands.

A mark replaces only the marks that it names. Any two others that differ wait for a person.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ...common.unique import unique
from ...grading.verdict import Place
from ..flags.kinds import FlagKind
from ..storage.facts import Mark, Ticks, Word
from .schemes import Scheme


@dataclass(frozen=True)
class Marking:
    """A marking is what people have made of one student's answer, adjustment or quiz."""

    mark: float | None = None
    word: Word = ""  # in place of a mark
    comments: Sequence[str] = ()  # several, if their markers did not see each other's
    ticks: Ticks | None = None  # on today's rubric
    heads: Sequence[Mark] = ()  # the marks that it rests on
    waits: FlagKind | None = None  # why a person must look again
    in_question: Sequence[Mark] = ()  # the marks that they must look at
    line: Place | None = None  # of the code that counts now, at which a marker pointed

    @property
    def comment(self) -> str:
        """Return the comments as one text."""
        return "\n".join(self.comments)

    @property
    def offered(self) -> float | None:
        """Return the mark for a sheet. One that waits is left out, so typing it confirms it."""
        return None if self.waits else self.mark


def distinct(marks: Iterable[Mark]) -> list[Mark]:
    """Return each mark once, with all that its copies know of what it replaces."""
    found: dict[str, Mark] = {}
    for mark in marks:
        first = found.setdefault(mark.id, mark)
        if first is not mark:
            replaces = tuple(sorted({*first.replaces, *mark.replaces}))
            earlier = min(first, mark, key=lambda copy: copy.entered)
            found[mark.id] = replace(earlier, replaces=replaces)
    return list(found.values())


def names(later: Mark, earlier: Mark) -> bool:
    """Return whether `later` names `earlier` among the marks that it replaces."""
    return earlier.id in later.replaces or (bool(earlier.at) and earlier.at in later.replaces)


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
        if can_replace and names(other, mark):
            return True
    return False


def marking_of(
    marks: Sequence[Mark],
    is_current: Callable[[Mark], bool] = lambda mark: True,
    scheme: Scheme | None = None,
    line_of: Callable[[Mark], Place | None] = lambda mark: mark.line,
) -> Marking:
    """Return what stands of the marks on one question.

    `is_current` says whether a mark was given on the answer that counts now, and `line_of` where
    the line is now at which it points.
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
    # Words on an earlier answer, or on a mark that has lost, would mislead.
    speaking = [mark for mark in current if not _explains_a_lost_mark(mark, current, marks)]
    comments = _comments_of(speaking, marks)
    pointing = max((mark for mark in speaking if mark.line), key=lambda m: m.at, default=None)
    line = line_of(pointing) if pointing else None
    deciding = [_as_it_stands(mark, scheme) for mark in heads if mark.decides]
    if not deciding:
        return Marking(comments=comments, heads=heads, line=line)

    first = deciding[0]
    marking = Marking(first.mark, first.word, comments, heads=heads, line=line)
    if not is_current(first):
        return replace(marking, waits=FlagKind.ANSWER_CHANGED, in_question=[first])
    if len({mark.says for mark in deciding}) > 1 or _tick_differently(deciding, scheme):
        # A comment explains its own mark, so none stands until it is known which mark does.
        return replace(marking, comments=(), waits=FlagKind.RIVAL_MARKS, in_question=deciding)
    if scheme is None or first.mark is None:
        return marking
    ticks = scheme.today(first.ticks) if first.ticks else None
    waits = scheme.why_it_waits(first)
    return replace(marking, ticks=ticks, waits=waits, in_question=[first] if waits else ())


def _tick_differently(marks: Sequence[Mark], scheme: Scheme | None) -> bool:
    """Return whether their markers disagree on an item, even if the points come out the same."""
    if scheme is None:
        return False
    of_the_rubric = {item.id for item in scheme.items}
    ticked = [scheme.today(mark.ticks).ticked for mark in marks if mark.ticks]
    return len({frozenset(of_the_rubric.intersection(each)) for each in ticked}) > 1


def _as_it_stands(mark: Mark, scheme: Scheme | None) -> Mark:
    """Return the mark with the points that its ticks are worth today."""
    if scheme is None or scheme.points_of(mark) == mark.mark:
        return mark
    return replace(mark, mark=scheme.points_of(mark))


def _from_an_earlier_answer(marks: Sequence[Mark]) -> list[Mark]:
    """Return the mark to show the staff until the new answer has one."""
    return [mark for mark in heads_of(marks) if mark.mark is not None][-1:]


def _explains_a_lost_mark(comment: Mark, heads: Sequence[Mark], marks: Sequence[Mark]) -> bool:
    """Return whether it only rewords a row of the page whose number another has replaced."""
    own = [mark for mark in marks if mark.decides and mark.at and mark.at in comment.replaces]
    if comment.decides or not own:
        return False
    last = max(own, key=lambda mark: mark.at)
    standing = [head for head in heads if head.decides]
    for head in standing:
        was_carried_over = not head.at and (head.by, head.sheet) == (last.by, last.sheet)
        has_its_words = bool(last.comment) and last.comment in head.comment
        if head.says == last.says or was_carried_over or has_its_words:
            return False  # its number stands, or the words that it rewords do
    return bool(standing)


def _comments_of(heads: Sequence[Mark], marks: Sequence[Mark]) -> list[str]:
    """Return the comments of the heads that still stand, each once."""
    comments = []
    for mark in heads:
        if mark.comment and not _is_reworded(mark, heads, marks):
            comments.append(mark.comment)
    return unique(comments)


def _is_reworded(mark: Mark, heads: Sequence[Mark], marks: Sequence[Mark]) -> bool:
    """Return whether the comment of another head takes the place of this mark's."""
    if any(names(other, mark) for other in heads):
        return True
    # It may only have kept the comment of an earlier mark, which another head has reworded.
    for source in marks:
        if source.comment == mark.comment and names(mark, source):
            for other in heads:
                if other.comment != mark.comment and names(other, source):
                    return True
    return False


def _by_content(mark: Mark) -> tuple[object, ...]:
    """Return a place in an order that is the same however the marks arrived."""
    return mark.mark is None, mark.mark or 0, not mark.ticks, mark.comment, mark.id
