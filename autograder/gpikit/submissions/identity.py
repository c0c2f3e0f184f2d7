"""Who is who. It is worked out afresh each time, from all rosters and attempts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..common.unique import unique
from ..lms.moodle import folder_of_group
from ..lms.people import Id, IdKind, Person, letters, names_agree, same_name, squeezed

UNTYPED = (IdKind.PLAIN, IdKind.LABEL)  # such an id may be of any of the other kinds
# Small numbers that no roster has in a column of its own making, and that often match by chance.
INTERNAL = (IdKind.MOODLE, IdKind.BRIGHTSPACE, IdKind.ANONYMOUS)
LASTING = (IdKind.CANVAS, IdKind.EMAIL)  # these stay a person's when the name changes
# A student is shown under the first of these kinds that any roster leads with.
SHOWN = (IdKind.CANVAS, IdKind.MOODLE, IdKind.NUMBER, IdKind.PLAIN, IdKind.LOGIN, IdKind.EMAIL)


@dataclass(eq=False)
class Student:
    """One human being, whom several rows and senders may stand for."""

    person: Person  # the row of a roster that they are shown under, or else a sender
    listed: bool = False
    ids: dict[Id, None] = field(default_factory=dict)  # an ordered set, case-folded
    names: list[str] = field(default_factory=list)
    rows: list[Person] = field(default_factory=list)  # of rosters, the newest first
    rosters: set[int] = field(default_factory=set)  # that list them, by their places

    @property
    def name(self) -> str:
        """Return the name to show, which is empty if none is known."""
        for name in (self.person.name, *self.names):
            if name:
                return name
        return ""

    @property
    def in_the_course(self) -> Person:
        """Return them with all of their ids that hold in every homework."""
        ids: list[Id] = []
        for row in (self.person, *self.rows):
            ids += row.in_the_course.ids
        return Person(tuple(unique(ids)), self.name, place=self.person.place)

    def answers_to(self, name: str) -> bool:
        """Return whether this could be their name. Any could, if none of theirs is known."""
        if not self.names:
            return True
        blind_names = [row.unnamed_as for row in self.rows if row.unnamed_as]
        return any(names_agree(name, own) for own in self.names + blind_names)

    def contradicts(self, person: Person) -> bool:
        """Return whether they have other ids of a kind that `person` has."""
        unmatched_kinds = set()
        for id in _folded_ids(person):
            if id.kind not in UNTYPED and id not in self.ids:
                unmatched_kinds.add(id.kind)
        return any(id.kind in unmatched_kinds for id in self.ids)

    def __str__(self) -> str:
        return f"{self.name} ({self.person.id})" if self.name else self.person.id


def _folded_ids(person: Person) -> list[Id]:
    """Return the person's ids as they are compared, which is without regard to case."""
    return [Id(id.kind, id.value.casefold()) for id in person.ids]


Groups = dict[str, list[Student]]  # the members, by the group's name
Students = dict[Student, None]  # an ordered set


class Match(NamedTuple):
    """The students whom a sender or a row may stand for."""

    students: Sequence[Student] = ()  # several for a group
    doubt: str = ""  # why it is only that these may be meant


class Register:
    """All the students of a course, to be looked up by id, by name or by group."""

    def __init__(
        self,
        rosters: Sequence[Sequence[Person]],
        pinned: Collection[Person] = (),
        namesakes: Collection[str] = (),
    ) -> None:
        """The rosters come oldest first. Where they disagree, the newest is believed.

        A student who has one of the `pinned` rows is shown under that, whatever its kind of id.
        `namesakes` are names that two students are known to have, so that they join nobody.
        """
        self._namesakes = {letters(name) for name in namesakes}
        self.students: list[Student] = []
        self.by_row: dict[tuple[int, int], Student] = {}  # by roster, and place in it
        self.by_person: dict[Person, Student] = {}
        self.by_value: dict[str, Students] = defaultdict(dict)  # of an id of any kind
        self.by_letters: dict[str, Students] = defaultdict(dict)  # of a name
        self.groups: dict[str, Groups] = {}  # by the letters of their names
        self.shared_names: set[str] = set()  # that several senders have, and so are no evidence
        self.fitting: set[IdKind] = set()  # most senders' ids of these kinds are known

        newest_first = list(reversed(range(len(rosters))))
        # Ids of a known kind go first, so that a plain id finds all whom it could mean.
        for number in sorted(newest_first, key=lambda number: _has_plain_ids(rosters[number])):
            self._enrol(number, rosters[number])

        grouped: set[Student] = set()
        for (number, place), student in sorted(self.by_row.items(), reverse=True):
            row = rosters[number][place]
            student.rows.append(row)
            student.rosters.add(number)
            student.person = min(student.rows, key=lambda own: _rank(own, pinned))
            # Only the newest of their rows that names any group counts.
            if row.groups and student not in grouped:
                grouped.add(student)
                self._put_in_groups(student, row.groups)

    def _enrol(self, number: int, roster: Sequence[Person]) -> None:
        self.expect(roster)
        found = [self._listed_before(person) for person in roster]
        claims = Counter(found)
        for place, (person, student) in enumerate(zip(roster, found, strict=True)):
            # Two rows of one roster are never one student.
            if not student or claims[student] > 1:
                student = self.add(person)
            student.listed = True
            self.learn(student, person)
            self.by_row[number, place] = student
            self.by_person[person] = student

    def _listed_before(self, person: Person) -> Student | None:
        """Return the student of another roster who surely is this row's, if there is one."""
        match = self.individual(person)
        if len(match.students) != 1:
            return None
        (student,) = match.students
        if not match.doubt:
            return student
        common = [id for id in _folded_ids(person) if id in student.ids]
        is_renamed = len(common) > 1 or any(id.kind in LASTING for id in common)
        return student if is_renamed else None

    def _put_in_groups(self, student: Student, names: Iterable[str]) -> None:
        for name in names:
            for spelling in {squeezed(name), squeezed(folder_of_group(name))}:
                alike = self.groups.setdefault(spelling, {})
                alike.setdefault(name, []).append(student)

    def expect(self, persons: Iterable[Person]) -> None:
        """Note what these have in common, before any one of them is looked for."""
        ids_by_name = defaultdict(set)
        votes = Counter[IdKind]()  # the known ids of each kind, less the unknown ones
        for person in set(persons):
            for id in _folded_ids(person):
                votes[id.kind] += 1 if self.by_value.get(id.value) else -1
            if person.ids and person.name:
                ids_by_name[letters(person.name), person.ids[0].kind].add(person.id)
        self.shared_names = {name for (name, _), ids in ids_by_name.items() if len(ids) > 1}
        self.shared_names |= self._namesakes
        self.fitting = {kind for kind, lead in votes.items() if lead >= 0}

    def add(self, person: Person) -> Student:
        """Return a new student, who cannot be found until `learn` is told of them."""
        student = Student(person)
        self.students.append(student)
        return student

    def learn(self, student: Student, person: Person) -> None:
        """Give the student this person's name and ids. A typed id stays with its first owner."""
        for id in _folded_ids(person):
            holders = self.by_value[id.value]
            if id.kind in UNTYPED or not any(id in holder.ids for holder in holders):
                student.ids[id] = None
                holders[student] = None
        if person.name and person.name not in student.names:
            student.names.append(person.name)
            self.by_letters[letters(person.name)][student] = None

    def find(self, person: Person) -> Match:
        """Return whom this sender or row stands for."""
        if person in self.by_person:
            return Match([self.by_person[person]])
        group = self.group(person)
        if group.students:
            return group
        if person.ids and person.ids[0].kind is IdKind.LABEL:
            return self._labelled(person)
        return self.individual(person)

    def group(self, sender: Person) -> Match:
        """Return the members, if this sender is a group."""
        groups = self._groups_meant_by(sender)
        members = []
        for students in groups.values():
            members += students
        if len(groups) > 1:
            return Match(members, f"its group could be {' or '.join(groups)}")
        return Match(members)

    def _groups_meant_by(self, sender: Person) -> Groups:
        """Return the groups that the sender surely is, or failing that those that it may be.

        In a group's upload the name is the group's, with some signs dropped. The number is the
        group's in Moodle, and one member's elsewhere.
        """
        alike = self.groups.get(squeezed(sender.name), {})
        member_ids = [id for id in _folded_ids(sender) if id.kind is not IdKind.MOODLE]
        sure: Groups = {}
        possible: Groups = {}
        for name, members in alike.items():
            if member_ids:
                is_sure = any(member_ids[0] in member.ids for member in members)
                may_be = not all(member.contradicts(sender) for member in members)
            else:
                is_sure = " ".join(sender.name.split()) in (name, folder_of_group(name))
                may_be = True
            if is_sure:
                sure[name] = members
            elif may_be and squeezed(name):  # a name without letters is like any other such
                possible[name] = members
        return sure or possible

    def _labelled(self, person: Person) -> Match:
        """Return whom a file's name stands for. It may be any id, a full name, or a group's."""
        labels = [id.value for id in person.ids]
        alike: list[Student] = []
        for label in labels:
            alike += self._with_id(label.casefold())
            alike += self.named(label)
        found = _distinct(alike)
        if len(found) > 1:
            return Match(found, f"{labels[0]} could be {' or '.join(map(str, found))}")
        if found:
            return Match(found)
        for label in labels:
            group = self.group(Person(ids=(), name=label))
            if group.students:
                return group
        return Match()

    def _with_id(self, value: str) -> list[Student]:
        return list(self.by_value.get(value, ()))

    def holders_of(self, id: Id) -> list[Student]:
        """Return who has this id. One of no known kind is never a system's own small number."""
        value = id.value.casefold()
        holders = self._with_id(value)
        exact = [student for student in holders if Id(id.kind, value) in student.ids]
        if exact or id.kind in INTERNAL:
            return exact
        kinds = (IdKind.NUMBER, IdKind.LOGIN) if id.kind is IdKind.PLAIN else (IdKind.PLAIN,)
        return [each for each in holders if any(Id(kind, value) in each.ids for kind in kinds)]

    def named(self, name: str) -> list[Student]:
        """Return the students whose full name this is."""
        alike = self.by_letters.get(letters(name), ())
        return [student for student in alike if _has_the_name(student, name)]

    def individual(self, person: Person) -> Match:
        """Return whom a person stands for: by a typed id, else by a plain id, else by name."""
        ids = _folded_ids(person)
        near: list[Student] = []  # they have one of these ids, though perhaps as another kind
        for id in ids:
            near += self._with_id(id.value)
        near = _distinct(near)

        typed_ids = {id for id in ids if id.kind not in UNTYPED}
        typed = [student for student in near if not typed_ids.isdisjoint(student.ids)]
        if typed:
            return _by_name_among(typed, person)

        # A plain id may be of any kind. The names must say whether it is of this one.
        plain = [student for student in near if self._shares_a_plain_id(student, person)]
        if any(student.answers_to(person.name) for student in plain):
            return _by_name_among(plain, person)
        named = [student for student in self.named(person.name) if not student.contradicts(person)]
        if plain and not named:
            return _by_name_among(plain, person)

        if len(named) > 1 or (named and letters(person.name) in self.shared_names):
            return Match(named, f"more than one student is named {person.name}")
        return Match(named)

    def _shares_a_plain_id(self, student: Student, person: Person) -> bool:
        """Return whether a plain id is evidence that these two are one."""
        if student.contradicts(person):
            return False
        for ours in _folded_ids(person):
            for theirs in student.ids:
                is_shared = ours.value == theirs.value and IdKind.PLAIN in (ours.kind, theirs.kind)
                if is_shared and self._is_evidence(ours, theirs, student, person):
                    return True
        return False

    def _is_evidence(self, ours: Id, theirs: Id, student: Student, person: Person) -> bool:
        """Return whether it is more than chance that the person's id equals the student's."""
        if ours.kind in INTERNAL or theirs.kind in INTERNAL:
            return _has_the_name(student, person.name)
        if person.name and student.names:
            return True
        # Without names, such ids must fit most of a class.
        return ours.kind == theirs.kind or ours.kind in self.fitting


def _has_plain_ids(roster: Sequence[Person]) -> bool:
    return not roster or roster[0].ids[0].kind is IdKind.PLAIN


def _rank(row: Person, pinned: Collection[Person]) -> int:
    """Return a number that is lowest for the row that its student is shown under."""
    return -1 if row in pinned else SHOWN.index(row.ids[0].kind)


def _distinct(students: Iterable[Student]) -> list[Student]:
    return unique(students)


def _has_the_name(student: Student, name: str) -> bool:
    return any(same_name(name, own) for own in student.names)


def _by_name_among(students: list[Student], person: Person) -> Match:
    """Return the one of these who answers to the person's name, or else all, with a doubt."""
    agreeing = [student for student in students if student.answers_to(person.name)]
    if len(agreeing) == 1:
        return Match(agreeing)
    who = " and of ".join(map(str, students))
    return Match(students, f"it comes from {person.name or 'someone'} under an id of {who}")
