"""One student's statement: what counts, each mark, and the total. Every page shows this."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..course.homework import Homework
from ..grading.verdict import QuestionResult, Status, Verdict
from ..lms.people import Person
from ..submissions.identity import Student
from .adjustments import adjustments_of
from .attempts import Attempt
from .facts import ADJUSTMENT, NO_WORK, Mark, QuizMark
from .flags import Flag, FlagKind, flag
from .lateness import Lateness
from .marks import Marking, comes_after, marking_of
from .ordering import Counting, counting
from .owners import is_label
from .quiz import Quiz, quiz_of
from .schemes import Scheme


def _by_question() -> dict[str, list[Mark]]:
    return defaultdict(list)


@dataclass(eq=False)
class Standing:
    """A standing holds all that concerns one student, and works out their marks and total."""

    id: str
    student: Student
    homework: Homework
    schemes: Mapping[str, Scheme]
    attempts: list[Attempt] = field(default_factory=list)
    withdrawn: list[Attempt] = field(default_factory=list)  # dropped, or undone
    doubtful: list[Attempt] = field(default_factory=list)  # others' attempts that may be theirs
    given: dict[str, list[Mark]] = field(default_factory=_by_question)
    undone: dict[str, list[Mark]] = field(default_factory=_by_question)
    quiz_marks: list[QuizMark] = field(default_factory=list)  # with those that were replaced
    quiz_heads: list[QuizMark] = field(default_factory=list)  # without them
    dropped: bool = False
    lateness: Lateness = field(default_factory=Lateness)
    flags: list[Flag] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Return the student's name."""
        return self.student.name

    @property
    def person(self) -> Person | None:
        """Return how a fact refers to them, or None if only their attempts say who they are."""
        person = self.student.person
        if not person.ids or is_label(person):
            return None
        return person

    @cached_property
    def counting(self) -> Counting | None:
        """Return the attempt that counts with its rivals, if they have handed anything in."""
        if not self.attempts:
            return None
        return counting(self.attempts, self.homework)

    @property
    def attempt(self) -> Attempt | None:
        """Return the attempt that counts, if there is one."""
        return self.counting.attempt if self.counting else None

    @cached_property
    def verdict(self) -> Verdict:
        """Return what the judge found in the attempt that counts."""
        return self.attempt.verdict if self.attempt else Verdict(Status.MISSING)

    def answer_to(self, question: str) -> str:
        """Return the digest that a mark on today's answer to this question is `on`."""
        if not self.attempt:
            return NO_WORK
        if not self.verdict.scored:
            return self.attempt.id
        return self.verdict.digests.get(question, self.verdict.digest)

    def own_attempt(self, id: str) -> Attempt | None:
        """Return their attempt of this id, even if it was withdrawn."""
        for attempt in self.attempts + self.withdrawn:
            if attempt.id == id:
                return attempt
        return None

    def is_current(self, mark: Mark) -> bool:
        """Return whether the marker saw what counts now: the same text and the same pictures."""
        attempt = self.attempt
        if not attempt:
            return mark.on == NO_WORK
        marked = self.own_attempt(mark.attempt)
        if not marked:
            return False
        if mark.on == marked.id:  # the files were looked at as a whole
            return marked is attempt or _is_kept_twin(marked, attempt)
        # A mark on the whole notebook is on each of its answers.
        if mark.on not in (self.answer_to(mark.question), self.verdict.digest):
            return False
        if not marked.upload.has_files or not attempt.upload.has_files:
            return True
        pictures_seen = marked.verdict.pictures.get(mark.question)
        return pictures_seen == attempt.verdict.pictures.get(mark.question)

    @cached_property
    def markings(self) -> dict[str, Marking]:
        """Return what people have made of each question."""
        return {question.id: self._marking(question.id) for question in self.homework.questions}

    def _marking(self, question: str) -> Marking:
        marks = []
        on_unknown_work = []
        for mark in self.given[question]:
            marked = self.own_attempt(mark.attempt)
            if mark.attempt and not marked:
                on_unknown_work.append(mark)
            # A mark on a dropped attempt stays only where the answer is still the same.
            elif not marked or marked.in_force or self.is_current(mark):
                marks.append(mark)
        marks = [mark for mark in marks if not self._may_be_on_another_answer(mark, marks)]
        marking = marking_of(marks, self.is_current, self.schemes[question])
        if not marking.waits and self._overrides_another_result(marking, question):
            waits = flag(FlagKind.RESULT_CHANGED, question=question, marks=list(marking.heads))
            marking = replace(marking, waits=waits)
        for mark in on_unknown_work:
            is_answered = any(comes_after(other, mark) for other in self.given[question])
            if not is_answered:
                waits = flag(FlagKind.WORK_NOT_HELD, question=question, marks=[mark])
                return replace(marking, waits=waits, heads=[*marking.heads, mark])
        return marking

    def _may_be_on_another_answer(self, mark: Mark, others: list[Mark]) -> bool:
        """Return whether another copy of the ledger took the same typed row for an earlier answer.

        Its marker saw only one of the two, and nothing says which.
        """
        if not mark.typed or mark.mark is None or not self.is_current(mark):
            return False
        for other in others:
            if not other.typed or other.mark != mark.mark:
                continue
            is_same_sheet = other.sheet == mark.sheet and other.by == mark.by
            is_same_row = is_same_sheet or other.comment == mark.comment
            if is_same_row and not self.is_current(other):
                return True
        return False

    def _overrides_another_result(self, marking: Marking, question: str) -> bool:
        """Return whether the checks have changed their verdict since a person overrode them."""
        result = self.verdict.questions.get(question)
        overridden = set()  # what the checks gave when each mark was given
        for mark in marking.heads:
            if mark.mark is not None:
                overridden.add(mark.overrides)
        if not result or not overridden or None in overridden:
            return False
        is_moot = marking.mark == result.mark(self.homework.question(question))
        return result.score(100) not in overridden and not is_moot

    @cached_property
    def adjustments(self) -> dict[str, Marking]:
        """Return each adjustment of their total, by its identity."""
        return adjustments_of(self.given[ADJUSTMENT])

    @cached_property
    def marks(self) -> dict[str, float | None]:
        """Return each question's mark. None is one that is still to be given, and no zero."""
        marks: dict[str, float | None] = {}
        for question in self.homework.questions:
            given = self.markings[question.id].mark
            result = self.verdict.questions.get(question.id)
            if given is not None:
                marks[question.id] = min(given, question.points)
            elif result:
                marks[question.id] = result.mark(question)
            elif self.verdict.status is Status.NOT_ATTEMPTED or self._has_only_the_quiz:
                marks[question.id] = 0.0
            else:
                marks[question.id] = None
        return marks

    @cached_property
    def quiz(self) -> Quiz:
        """Return what stands of their quiz marks."""
        return quiz_of(self.quiz_heads)

    @property
    def _has_only_the_quiz(self) -> bool:
        """Return whether they handed nothing in, but have quiz points that must not be lost."""
        sat_it = self.quiz.share is not None and not self.quiz.word
        return sat_it and not self.attempt and self.homework.quiz.points > 0

    @property
    def from_the_quiz(self) -> float:
        """Return what the quiz adds to the total. Lateness costs nothing of this."""
        share = self.quiz.share or 0
        if self.quiz.word == "excused" and self.homework.points:
            share = self.earned / self.homework.points
        return round(share * self.homework.quiz.points, 2)

    @property
    def quiz_is_far_below(self) -> bool:
        """Return whether the quiz is so far below the homework that a conversation may be due.

        The questions that are still to mark are left out.
        """
        if self.quiz.share is None or self.quiz.word or not self.marked_points:
            return False
        gap = 100 * (self.earned / self.marked_points - self.quiz.share)
        return gap > 0 and round(gap, 6) >= self.homework.quiz.far_below

    @property
    def unmarked(self) -> list[str]:
        """Return the questions that have no mark yet."""
        return [question for question, mark in self.marks.items() if mark is None]

    @property
    def overridden(self) -> list[str]:
        """Return the autograded questions on which a person's mark replaces the judge's."""
        autograded = [question.id for question in self.homework.autograded]
        return [id for id in autograded if self.markings[id].mark is not None]

    @property
    def stale(self) -> list[str]:
        """Return the questions whose mark would come from a result without today's key."""
        if not self.attempt:
            return []
        return [id for id in self.attempt.stale if self.markings[id].mark is None]

    @cached_property
    def blocked(self) -> dict[str, QuestionResult]:
        """Return the results that cannot stand until a person has marked their question."""
        blocked = {}
        for question, result in self.verdict.questions.items():
            is_open = question in self.markings and self.markings[question].mark is None
            if result.needs_a_person and is_open:
                blocked[question] = result
        return blocked

    @property
    def unexamined(self) -> list[str]:
        """Return the functions that lost over half with no diagnosis, and were not looked at."""
        found = []
        for question in self.homework.autograded:
            result = self.verdict.questions.get(question.id)
            is_open = not self.markings[question.id].heads and question.id not in self.blocked
            if result and is_open and result.is_unexplained(question):
                found.append(question.id)
        return found

    @property
    def earned(self) -> float:
        """Return the sum of the questions' marks so far."""
        return round(sum(mark or 0 for mark in self.marks.values()), 2)

    @property
    def marked_points(self) -> float:
        """Return what the questions that have a mark are worth."""
        questions = self.homework.questions
        return sum(question.points for question in questions if self.marks[question.id] is not None)

    @property
    def penalty(self) -> list[tuple[float, str]]:
        """Return what lateness costs, and why, if it costs anything."""
        rule = self.homework.late
        if not rule:
            return []
        return rule.penalty(self.lateness.days, self.earned, self.homework.points)

    @property
    def adjusted(self) -> list[tuple[float, str]]:
        """Return what people have added to the total, and why."""
        adjusted = []
        for marking in self.adjustments.values():
            is_undecided = marking.waits and marking.mark is None
            if (marking.mark or marking.comment) and not is_undecided:
                adjusted.append((marking.mark or 0, marking.comment))
        return adjusted

    @property
    def extras(self) -> list[tuple[float, str]]:
        """Return all that is added to the questions' marks, and why."""
        return self.adjusted + self.penalty

    @cached_property
    def total(self) -> float | None:
        """Return the total so far. Work with no score has none until all of it is marked."""
        if not self.verdict.scored and self.unmarked:
            return None
        added = sum(points for points, _ in self.extras) + self.from_the_quiz
        return max(0.0, round(self.earned + added, 2))

    @property
    def holds(self) -> list[Flag]:
        """Return why the total may not go into the gradebook, apart from answers to mark."""
        return [flag for flag in self.flags if flag.holds]

    @property
    def is_final(self) -> bool:
        """Return whether all is marked, and nothing holds the total back."""
        return not self.unmarked and not self.holds


def _is_kept_twin(marked: Attempt, attempt: Attempt) -> bool:
    """Return whether `attempt` is the upload that was marked before its files were kept."""
    return not marked.upload.has_files and marked.is_same_upload(attempt)
