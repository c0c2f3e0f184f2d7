"""The id that each student is shown under, and whom a name in a sheet or a command means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...common.errors import KitError
from ...common.tables import id_in
from ...common.unique import unique
from ...lms.people import Person
from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..storage.facts import FormerNames
from .owners import Owners


def plain(student: str) -> str:
    """Return what is left of an id after a spreadsheet has had its way with it."""
    text = id_in(student.removeprefix("'")).casefold()
    return text.lstrip("0") if text.isdigit() else text


class Directory:
    """This finds students by what people call them."""

    def __init__(
        self, owners: Owners, attempts: Sequence[Attempt], former_names: Iterable[FormerNames]
    ) -> None:
        self.owners = owners
        self.register = owners.register
        self.ids = distinct_ids(self.register.students)
        in_force = {attempt.id: attempt for attempt in attempts if attempt.in_force}

        with_work: set[Student] = set()
        for attempt in in_force.values():
            with_work.update(attempt.owners)
        self._by_id = defaultdict(list)
        for student, id in sorted(self.ids.items(), key=lambda pair: pair[1]):
            if student.listed or student in with_work:
                self._by_id[plain(id)].append(student)

        # An attempt is shown under its sender's id until a roster or a person says otherwise.
        self._by_former_id = defaultdict(list)
        for attempt in in_force.values():
            for sender in attempt.upload.senders:
                self._by_former_id[plain(sender.id)].append(attempt)
        for names in former_names:
            for id, attempt_id in names.students:
                if attempt_id in in_force:
                    self._by_former_id[plain(id)].append(in_force[attempt_id])

    def concerned(self, person: Person) -> list[Student]:
        """Return those whom a fact about this person concerns."""
        return self.owners.of_person(person)

    def called(self, name: str) -> list[Student]:
        """Return who has this id or name now, or else who has the work that once went by it."""
        return self.now_called(name) or self.formerly_called(name)

    def the(self, name: str) -> Student:
        """Return the one student of this id or name, or raise KitError."""
        found = self.called(name)
        if not found:
            raise KitError(f'There is no student "{name}".')
        if len(found) > 1:
            either = " or ".join(self.ids[student] for student in found)
            raise KitError(f"{name} could be {either}.")
        return found[0]

    def now_called(self, name: str) -> list[Student]:
        """Return who is shown under this id, or else who has it as another id or a name."""
        alike = self._by_id.get(plain(name), [])
        if alike:
            exact = [student for student in alike if self.ids[student] == name.removeprefix("'")]
            return exact or alike
        return list(self.register.find(Person.labelled(name)).students)

    def formerly_called(self, name: str, unless_assigned: bool = False) -> list[Student]:
        """Return the owners of the attempts that may once have been shown under this id."""
        found: list[Student] = []
        for attempt in self._by_former_id.get(plain(name), []):
            if not (unless_assigned and attempt.is_assigned):
                found += attempt.owners
        return unique(found)


def distinct_ids(students: Sequence[Student]) -> dict[Student, str]:
    """Return an id for each that nobody else has. Rosters get the first pick."""
    taken: set[str] = set()
    ids = {}
    for student in students:
        ids[student] = _free_id(student, taken)
        taken.add(ids[student].casefold())
    return ids


def _free_id(student: Student, taken: set[str]) -> str:
    """Return the student's id, with their folder or a number added if it is taken."""
    person = student.person
    base = person.id or "unknown"
    if base.casefold() in taken and person.ids:
        folder = person.place.rpartition("/")[2].strip(".")
        base = f"{folder or person.ids[0].kind}-{base}"
    id = base
    number = 1
    while id.casefold() in taken:
        number += 1
        id = f"{base}-{number}"
    return id
