"""The whole class, as the facts and the settings make it, and ways to look things up in it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..common.errors import KitError
from ..common.tables import id_in
from ..common.unique import unique
from ..course.homework import Homework
from ..lms.people import Person
from ..submissions.identity import Register, Student
from .attempts import Attempt
from .facts import FormerNames, Mark, QuizMark, Roster
from .keying import Keying
from .log import Log
from .owners import Owners
from .schemes import Scheme
from .standing import Standing


def plain(student: str) -> str:
    """Return what is left of an id after a spreadsheet has had its way with it."""
    text = id_in(student.removeprefix("'")).casefold()
    return text.lstrip("0") if text.isdigit() else text


@dataclass
class Grades:
    """Grades hold every student's standing, with all that it was made from."""

    homework: Homework
    log: Log
    keying: Keying
    rosters: list[Roster]
    register: Register
    owners: Owners
    all_attempts: dict[str, Attempt]  # with those that were dropped or undone
    by_student: dict[Student, Standing]
    schemes: Mapping[str, Scheme]
    unowned_marks: list[Mark] = field(default_factory=list)  # no student of this ledger has them
    unowned_quiz_marks: list[QuizMark] = field(default_factory=list)  # likewise
    unknown_extensions: list[str] = field(default_factory=list)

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
    def strays(self) -> list[Attempt]:
        """Return the files that are nobody's, until a person assigns or drops them."""
        return [attempt for attempt in self.attempts.values() if not attempt.owners]

    def owners_of(self, attempt_id: str) -> list[Standing]:
        """Return those whose attempt this is, or was until it was dropped."""
        attempt = self.all_attempts.get(attempt_id)
        if attempt is None:
            return []
        return [self.by_student[owner] for owner in attempt.owners]

    def concerned(self, person: Person) -> list[Standing]:
        """Return those whom a fact about this person concerns."""
        return [self.by_student[student] for student in self.owners.of_person(person)]

    @cached_property
    def _by_plain_id(self) -> dict[str, list[Standing]]:
        found = defaultdict(list)
        for standing in self.everyone:
            found[plain(standing.id)].append(standing)
        return found

    @cached_property
    def _attempts_by_former_id(self) -> dict[str, list[str]]:
        """Return the attempts that may once have been shown under each id.

        An attempt is shown under its sender's id until a roster or a person says otherwise.
        """
        found = defaultdict(list)
        for attempt in self.attempts.values():
            for sender in attempt.upload.senders:
                found[plain(sender.id)].append(attempt.id)
        for names in self.log.facts(FormerNames):
            for id, attempt_id in names.students:
                found[plain(id)].append(attempt_id)
        return found

    def formerly_called(self, name: str, unless_assigned: bool = False) -> list[Standing]:
        """Return the owners of the attempts that may once have been shown under this id."""
        found = []
        for attempt_id in self._attempts_by_former_id.get(plain(name), []):
            attempt = self.attempts.get(attempt_id)
            if attempt is None or (unless_assigned and attempt.is_assigned):
                continue
            found += self.owners_of(attempt_id)
        return unique(found)

    def called(self, name: str) -> list[Standing]:
        """Return who has this id or name now, or else who has the work that once went by it."""
        return self.now_called(name) or self.formerly_called(name)

    def now_called(self, name: str) -> list[Standing]:
        """Return who is shown under this id, or else who has it as another id or a name."""
        alike = self._by_plain_id.get(plain(name), [])
        if alike:
            exact = [standing for standing in alike if standing.id == name.removeprefix("'")]
            return exact or alike
        students = self.register.find(Person.labelled(name)).students
        return [self.by_student[student] for student in students]

    def the(self, name: str) -> Standing:
        """Return the one student of this id or name, or raise KitError."""
        found = self.called(name)
        if not found:
            raise KitError(f'There is no student "{name}".')
        if len(found) > 1:
            either = " or ".join(standing.id for standing in found)
            raise KitError(f"{name} could be {either}.")
        return found[0]

    def numbered(self, number: int) -> Attempt:
        """Return the attempt that `gpikit history` shows under this number, or raise KitError."""
        for attempt in self.attempts.values():
            if attempt.number == number:
                return attempt
        raise KitError(f"There is no attempt {number}. `gpikit history STUDENT` lists attempts.")
