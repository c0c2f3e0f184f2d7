"""The term's free late days. Each student spends their own, in the order of the due dates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from ...common.unique import unique
from ...lms.people import Person
from ...submissions.identity import Student
from ..elsewhere import Earlier, EarlierWork
from ..flags import on_free_days
from ..flags.flag import Flag
from ..storage.facts import Topic
from ..storage.replies import NO, Replies
from ..students.directory import Directory
from ..students.links import Links


@dataclass(frozen=True)
class Spending:
    """This says what one student's lateness on this homework does to their free days."""

    before: int = 0  # left after the earlier homeworks
    spent: int = 0
    doubt: Flag | None = None  # why they may have had fewer

    @property
    def flag(self) -> Flag | None:
        """Return the doubt, if this homework's total depends on it."""
        return self.doubt if self.spent else None

    @property
    def left(self) -> int:
        """Return what is left for the later homeworks."""
        return self.before - self.spent


class _Matched:
    """This is an earlier homework, with its students found among this one's."""

    def __init__(
        self,
        earlier: Earlier,
        find: Callable[[Person], Student | None],
        replies: Replies,
        with_work: set[Student],
    ) -> None:
        self.earlier = earlier
        self.work: dict[Student, list[EarlierWork]] = defaultdict(list)
        # Those who may have spent days, and have no work here under the ids that they had there.
        self._absent: list[tuple[EarlierWork, Student | None]] = []
        self._replies = replies
        links = Links(replies.on(Topic.SAME_STUDENT))
        for work in earlier.students or ():
            persons = links.of_line(earlier.assignment, work.id, work.person)
            found = unique(map(find, persons))
            students = [student for student in found if student]
            for student in students:
                self.work[student].append(work)
            if (work.days or work.is_in_doubt) and with_work.isdisjoint(students):
                self._absent.append((work, found[0]))

    def who_may_be(self, student: Student) -> EarlierWork | None:
        """Return late work that may be this student's, from before their address or name changed.

        Two people are known to be two if they both have work there, or one roster lists both.
        """
        for work, other in () if student in self.work else self._absent:
            if other is None or other.rosters.isdisjoint(student.rosters):
                about = on_free_days.about_a_stranger(self.earlier, work, student)
                if self._replies.said(Topic.SAME_STUDENT, *about) != NO:
                    return work
        return None


class FreeDays:
    """This knows what each student of a class has spent on the earlier homeworks."""

    def __init__(
        self,
        in_the_term: int,
        earlier: Sequence[Earlier],
        directory: Directory,
        replies: Replies,
        with_work: set[Student],
    ) -> None:
        self._in_the_term = in_the_term
        self._replies = replies
        find = cache(directory.owners.from_elsewhere)  # most are in every homework
        self._earlier = [_Matched(homework, find, replies, with_work) for homework in earlier]

    def spending_of(self, student: Student, days: int) -> Spending:
        """Return what work that is so many days late spends."""
        before = self._in_the_term
        for homework in self._earlier:
            for work in homework.work.get(student, ()):
                if not work.is_in_doubt:
                    before = max(0, before - work.days)
        return Spending(before, min(days, before), self._doubt_on(student) if before else None)

    def _doubt_on(self, student: Student) -> Flag | None:
        """Return the first question on which it depends whether they had these days to spend."""
        for homework in self._earlier:
            earlier = homework.earlier
            own = homework.work.get(student, [])
            name = earlier.assignment
            may_be_ungraded = earlier.students is None or not (own or earlier.has_a_download)
            if may_be_ungraded and not self._replies.to(Topic.NONE_SPENT, name):
                return on_free_days.not_graded(earlier, self._replies)
            for folder in earlier.apart:
                if not self._replies.to(Topic.TRIAL, name, folder):
                    return on_free_days.graded_apart(earlier, folder, self._replies)
            if any(work.is_in_doubt for work in own):
                return on_free_days.still_open(earlier)
            unexplained = homework.who_may_be(student)
            if unexplained:
                return on_free_days.stranger(earlier, unexplained, student, self._replies)
        return None
