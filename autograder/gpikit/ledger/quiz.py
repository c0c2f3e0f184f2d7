"""Which of the marks that sheets have given one student's quiz stands."""

from collections.abc import Sequence
from dataclasses import dataclass

from .facts import QuizMark


@dataclass(frozen=True)
class Quiz:
    """One student's quiz."""

    marks: Sequence[QuizMark] = ()  # that it rests on

    @property
    def rivals(self) -> Sequence[QuizMark]:
        """The marks, if they differ. A person must then say which counts."""
        return self.marks if len({mark.says for mark in self.marks}) > 1 else ()

    @property
    def is_settled(self) -> bool:
        return bool(self.marks) and not self.rivals

    @property
    def word(self) -> str:
        """What stands in place of a mark: absent, excused or nothing."""
        return self.marks[0].word if self.is_settled else ""

    @property
    def share(self) -> float | None:
        """The mark, from 0 to 1."""
        return self.marks[0].says[1] if self.is_settled else None


def unreplaced(marks: Sequence[QuizMark]) -> list[QuizMark]:
    """Return those of the marks that none of the others replaces."""
    replaced = {id for mark in marks for id in mark.replaces}
    return [mark for mark in marks if mark.id not in replaced]


def quiz_of(heads: Sequence[QuizMark]) -> Quiz:
    """Return what stands of those of a student's marks that nothing replaces, in any order."""
    standing = [mark for mark in heads if mark.word != "erase"]
    # One who was absent may since have been excused, or have sat a make-up.
    others = [mark for mark in standing if mark.word != "absent"]
    return Quiz(sorted(others or standing, key=lambda mark: (mark.says, mark.sheet, mark.id)))
