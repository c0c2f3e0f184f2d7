"""The open questions of a class, each once, and the answers that many of them can share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..common.names import name_of
from .flags.flag import ID_LENGTH, Answer, Flag
from .grades import Grades
from .standing import Standing
from .storage.facts import Fact


class Question(NamedTuple):
    """A question is a flag with all the students who have it."""

    flag: Flag
    students: Sequence[Standing]  # none, for a file that is nobody's


@dataclass(frozen=True)
class Batch:
    """A batch holds questions that are alike. It may hold only one."""

    questions: Sequence[Question]

    @property
    def id(self) -> str:
        """Return its name for `gpikit settle`. It is another as soon as its questions are."""
        return name_of(sorted(question.flag.id for question in self.questions))[:ID_LENGTH]

    @property
    def answers(self) -> list[Answer]:
        """Return the answers that settle all of its questions, if it has several."""
        if len(self.questions) < 2:
            return []
        by_meaning = defaultdict(list)
        for question in self.questions:
            for answer in question.flag.answers:
                if answer.for_all:
                    by_meaning[answer.word, answer.for_all].append(answer)
        shared = []
        for (word, text), answers in by_meaning.items():
            facts: list[Fact] = []
            for answer in answers:
                facts += answer.facts
            if len(answers) == len(self.questions):
                shared.append(Answer(text, word, facts))
        return shared


def questions_in(grades: Grades, only_waits: bool = True) -> list[Question]:
    """Return each question once. Without `only_waits`, so are those that hold no total back."""
    flags: dict[object, Flag] = {}
    students: dict[object, list[Standing]] = defaultdict(list)
    for standing in grades.standings:
        for flag in standing.flags:
            can_be_settled = any(answer.facts for answer in flag.answers)
            if flag.holds or (can_be_settled and not only_waits):
                # Those that a command answers differ only in their words.
                key = flag.id if can_be_settled else (flag.id, flag.text)
                flags.setdefault(key, flag)
                students[key].append(standing)
    found = [Question(flag, students[key]) for key, flag in flags.items()]
    return found + [Question(flag, ()) for flag in grades.strays.values()]


def batches_of(questions: Sequence[Question]) -> list[Batch]:
    """Return the questions, with those that are alike together."""
    alike = defaultdict(list)
    for question in questions:
        alike[question.flag.kind, question.flag.alike].append(question)
    return [Batch(its_questions) for its_questions in alike.values()]
