"""The term's free late days. Each student spends their own, in the order of the due dates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...submissions.identity import Student
from ..elsewhere import Earlier, EarlierWork
from ..flags import on_free_days
from ..flags.flag import Flag
from ..storage.facts import Topic
from ..storage.replies import Replies
from ..students.directory import Directory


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

    def __init__(self, earlier: Earlier, directory: Directory, replies: Replies) -> None:
        self.earlier = earlier
        self.work: dict[Student, list[EarlierWork]] = defaultdict(list)
        self.strangers: list[EarlierWork] = []  # they may have spent days, and fit nobody here
        for work in earlier.students or ():
            reply = replies.to(Topic.SAME_STUDENT, earlier.assignment, work.id)
            student = directory.owners.from_elsewhere(work.person)
            if reply and reply.person and not student:
                student = directory.owners.from_elsewhere(reply.person)
            if student:
                self.work[student].append(work)
            elif not reply and (work.days or work.is_in_doubt):
                self.strangers.append(work)


class FreeDays:
    """This knows what each student of a class has spent on the earlier homeworks."""

    def __init__(
        self, in_the_term: int, earlier: Sequence[Earlier], directory: Directory, replies: Replies
    ) -> None:
        self._in_the_term = in_the_term
        self._directory = directory
        self._replies = replies
        self._earlier = [_Matched(homework, directory, replies) for homework in earlier]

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
            if homework.strangers and not own:
                return on_free_days.stranger(
                    earlier, homework.strangers[0], self._directory, self._replies
                )
        return None
