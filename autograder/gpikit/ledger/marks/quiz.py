"""Which of a student's quiz marks have a say. Among those, the rule is that of all marks."""

from collections.abc import Sequence

from ..storage.facts import Mark
from .marking import Marking, heads_of, marking_of


def quiz_of(marks: Sequence[Mark]) -> Marking:
    """Return what stands of one student's quiz marks."""
    heads = heads_of(marks)
    # Erasing the mark of one sitting says nothing of another.
    live = [mark for mark in heads if not (mark.erases and mark.replaces)]
    live = [mark for mark in live if not _has_been_graded(mark, live)]
    # One who was absent may since have been excused, or have sat a make-up.
    present = [mark for mark in live if mark.word != "absent"]
    return marking_of(present or live or heads)


def _has_been_graded(mark: Mark, others: Sequence[Mark]) -> bool:
    """Return whether a pending attempt now has a mark: one that its own export did not list."""
    if mark.word != "pending":
        return False
    for other in others:
        word, share = other.says
        if word == "excused" or (share is not None and share not in mark.listed_with):
            return True
    return False


def share_of(quiz: Marking) -> float | None:
    """Return the mark from 0 to 1, or None if the student has not sat it, or it is not settled."""
    if quiz.waits or quiz.mark is None:
        return None
    _, share = quiz.heads[0].says
    return share


def is_settled(quiz: Marking) -> bool:
    """Return whether it is known what the quiz adds to the total."""
    return not quiz.waits and (quiz.mark is not None or quiz.word in ("absent", "excused"))
