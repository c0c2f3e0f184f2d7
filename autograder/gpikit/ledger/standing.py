"""Where one student stands: what counts, each mark, and the total. Every page shows this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..grading.verdict import QuestionResult, Status
from .attempts.work import Work
from .flags.flag import Flag
from .lateness.case import Lateness
from .lateness.dates import Dates
from .lateness.free_days import Spending
from .marks.given import Marked
from .marks.marking import Marking
from .marks.quiz import share_of
from .marks.schemes import Scheme


@dataclass(frozen=True, eq=False)
class Account(Work):
    """An account is a student's work with its marks and its lateness, and what they add up to."""

    schemes: Mapping[str, Scheme]
    marked: Marked
    lateness: Lateness
    dates: Dates
    spending: Spending

    @property
    def markings(self) -> Mapping[str, Marking]:
        """Return what people have made of each question."""
        return self.marked.markings

    @property
    def quiz(self) -> Marking:
        """Return what stands of their quiz marks."""
        return self.marked.quiz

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
            elif self.verdict.status is Status.NOT_ATTEMPTED or self.has_only_the_quiz:
                marks[question.id] = 0.0
            elif not question.points and self.verdict.scored:
                marks[question.id] = 0.0  # there is nothing to give, so no total waits for it
            else:
                marks[question.id] = None
        return marks

    @property
    def has_only_the_quiz(self) -> bool:
        """Return whether no work of theirs is held, but quiz points that must not be lost."""
        sat_it = share_of(self.quiz) is not None
        return sat_it and not self.attempt and self.homework.quiz.points > 0

    @property
    def from_the_quiz(self) -> float:
        """Return what the quiz adds to the total. Lateness costs nothing of this."""
        share = share_of(self.quiz) or 0
        if self.quiz.word == "excused" and not self.quiz.waits and self.homework.points:
            share = self.earned / self.homework.points
        return round(share * self.homework.quiz.points, 2)

    @property
    def quiz_is_far_below(self) -> bool:
        """Return whether the quiz is so far below the homework that a conversation may be due.

        The questions that are still to mark are left out.
        """
        share = share_of(self.quiz)
        if share is None or not self.marked_points:
            return False
        gap = 100 * (self.earned / self.marked_points - share)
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
        days = self.lateness.days
        return rule.penalty(days, self.earned, self.homework.points, self.spending.spent)

    @property
    def adjusted(self) -> list[tuple[float, str]]:
        """Return what people have added to the total, and why."""
        adjusted = []
        for marking in self.marked.adjustments.values():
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


@dataclass(frozen=True, eq=False)
class Standing(Account):
    """A standing is an account with its flags, which say whether its total may leave."""

    flags: Sequence[Flag]

    @property
    def holds(self) -> list[Flag]:
        """Return why the total may not go into the gradebook, apart from answers to mark."""
        return [flag for flag in self.flags if flag.holds]

    @property
    def is_final(self) -> bool:
        """Return whether all is marked, and nothing holds the total back."""
        return not self.unmarked and not self.holds
