"""The whole class, as the facts and the settings make it, and ways to look things up in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..common.errors import KitError
from ..course.homework import Homework
from ..course.settings.late_rule import LateRule
from ..lms.people import Person
from ..submissions.identity import Register, Student
from .attempts.attempt import Attempt
from .attempts.keys import KeysInForce
from .elsewhere import Elsewhere
from .flags.flag import Flag
from .marks.schemes import Scheme
from .standing import Standing
from .storage.facts import ColumnChoice, Mark
from .storage.log import Log
from .storage.replies import Replies
from .students.directory import Directory
from .students.rosters import Rosters


@dataclass(frozen=True, eq=False)
class Grades:
    """Grades hold every student's standing, with all that it was made from."""

    homework: Homework
    log: Log
    elsewhere: Elsewhere
    replies: Replies
    keys: KeysInForce
    late_rule: LateRule | None  # the homework's, with a zone that a person has given since
    rosters: Rosters
    directory: Directory
    all_attempts: Mapping[str, Attempt]  # with those that were dropped or undone
    by_student: Mapping[Student, Standing]
    schemes: Mapping[str, Scheme]
    strays: Mapping[Attempt, Flag]  # files that are nobody's, until a person assigns or drops them
    unowned_marks: Sequence[Mark]  # no student of this ledger has them
    unknown_extensions: Sequence[str]

    @property
    def register(self) -> Register:
        """Return the register of all students."""
        return self.directory.register

    @cached_property
    def attempts(self) -> dict[str, Attempt]:
        """Return the attempts that are in force, by their ids."""
        return {id: attempt for id, attempt in self.all_attempts.items() if attempt.in_force}

    @cached_property
    def everyone(self) -> list[Standing]:
        """Return all who have handed something in or are on a roster, even if dropped."""
        standings = []
        for standing in self.by_student.values():
            if standing.attempts or standing.student.listed:
                standings.append(standing)
        return sorted(standings, key=lambda standing: standing.id)

    @cached_property
    def standings(self) -> list[Standing]:
        """Return the students whose results are shown."""
        return [standing for standing in self.everyone if not standing.dropped]

    @property
    def unexamined(self) -> int:
        """Return how many functions lost over half with no diagnosis, and were not looked at."""
        # A group's work counts once.
        by_work = {standing.attempt: standing for standing in self.standings}
        return sum(len(standing.unexamined) for standing in by_work.values())

    @property
    def to_mark(self) -> int:
        """Return how many answers in work that has a score are still to mark."""
        return count_unmarked([standing for standing in self.standings if standing.verdict.scored])

    @property
    def columns(self) -> list[ColumnChoice]:
        """Return the gradebooks' columns that were chosen for it, and that are still its own."""
        lost = self.elsewhere.lost_columns
        return [choice for choice in self.log.decisions(ColumnChoice) if choice.id not in lost]

    def of(self, students: Iterable[Student]) -> list[Standing]:
        """Return the standings of these students."""
        return [self.by_student[student] for student in students]

    def owners_of(self, attempt_id: str) -> list[Standing]:
        """Return those whose attempt this is, or was until it was dropped."""
        attempt = self.all_attempts.get(attempt_id)
        return self.of(attempt.owners) if attempt else []

    def concerned(self, person: Person) -> list[Standing]:
        """Return those whom a fact about this person concerns."""
        return self.of(self.directory.concerned(person))

    def called(self, name: str) -> list[Standing]:
        """Return who has this id or name now, or else who has the work that once went by it."""
        return self.of(self.directory.called(name))

    def the(self, name: str) -> Standing:
        """Return the one student of this id or name, or raise KitError."""
        return self.by_student[self.directory.the(name)]

    def numbered(self, number: int) -> Attempt:
        """Return the attempt that `gpikit history` shows under this number, or raise KitError."""
        for attempt in self.attempts.values():
            if attempt.number == number:
                return attempt
        raise KitError(f"There is no attempt {number}. `gpikit history STUDENT` lists attempts.")


def count_unmarked(standings: Sequence[Standing]) -> int:
    """Return how many answers of these students are still to mark. A group's count once."""
    one_per_attempt = {standing.attempt: standing for standing in standings}
    return sum(len(standing.unmarked) for standing in one_per_attempt.values())
