"""The students of the course, each with their line in every homework."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..common.errors import KitError
from ..ledger.storage.facts import Topic
from ..ledger.students.directory import distinct_ids, plain
from ..ledger.students.owners import is_label
from ..lms.people import Person
from ..submissions.identity import Register, Student
from .overview import Line, Overview
from .term import Term


@dataclass(frozen=True, eq=False)
class Enrolled:
    """This is one student of the course."""

    id: str
    student: Student
    lines: Mapping[str, Line]  # by homework

    @property
    def name(self) -> str:
        """Return their name, which is empty if none is known."""
        return self.student.name


def students_of_the_course(term: Term) -> list[Person]:
    """Return all whom the course's rosters list, less those who have left."""
    register = Register(list(term.class_lists().values()))
    left: list[Student] = []
    for name in term.graded:
        for person in term.said(name).leavers:
            students, doubt = register.individual(person)
            if not doubt:
                left += students
    return [student.in_the_course for student in register.students if student not in left]


def _now_known_as(term: Term, overviews: Mapping[str, Overview]) -> dict[Person, Person]:
    """Return who a person has said that some students of earlier homeworks are."""
    found = {}
    for other in term.graded:
        for reply in term.said(other).replies:
            if reply.topic is Topic.SAME_STUDENT and reply.person and reply.about[0] in overviews:
                name, id = reply.about
                for line in overviews[name].lines:
                    if line.id == id and line.person.id:
                        found[line.person] = reply.person
    return found


class Enrolment:
    """This joins the homeworks' lines. One that could be several students' is joined to none."""

    def __init__(self, term: Term, overviews: Mapping[str, Overview]) -> None:
        self._register = Register(list(term.class_lists().values()))
        now_known_as = _now_known_as(term, overviews)
        self._found: dict[Person, Student | None] = {}
        lines: dict[Student, dict[str, Line]] = {}
        pairs = [(name, line) for name in overviews for line in overviews[name].lines]
        # A file's name is matched last, when all whom it could mean are known.
        pairs.sort(key=lambda pair: (is_label(pair[1].person), not pair[1].has_work))
        for name, line in pairs:
            student = self._student_for(now_known_as.get(line.person, line.person))
            if student and name in lines.get(student, {}) and not line.has_work:
                continue  # the other of their two ids
            if student is None or name in lines.get(student, {}):
                student = self._register.add(Person.plain(line.id, name=line.person.name))
            lines.setdefault(student, {})[name] = line
        ids = distinct_ids(self._register.students)
        everyone = [Enrolled(ids[student], student, own) for student, own in lines.items()]
        self.students: Sequence[Enrolled] = sorted(everyone, key=lambda enrolled: enrolled.id)

    def _student_for(self, person: Person) -> Student | None:
        if not person.id or person.place:
            return None
        if person not in self._found:
            register = self._register
            students, doubt = (
                register.find(person) if is_label(person) else register.individual(person)
            )
            if not students:
                students = [register.add(person)]
                register.learn(students[0], person)
            self._found[person] = None if doubt else students[0]
        return self._found[person]

    def the(self, name: str) -> Enrolled | None:
        """Return the student of this id or name, if there is one. Several raise KitError."""
        found = [enrolled for enrolled in self.students if plain(enrolled.id) == plain(name)]
        if not found:
            meant = self._register.find(Person.labelled(name)).students
            for enrolled in self.students:
                is_shown_so = any(plain(line.id) == plain(name) for line in enrolled.lines.values())
                if is_shown_so or enrolled.student in meant:
                    found.append(enrolled)
        if len(found) > 1:
            raise KitError(f"{name} could be {' or '.join(enrolled.id for enrolled in found)}.")
        return found[0] if found else None
