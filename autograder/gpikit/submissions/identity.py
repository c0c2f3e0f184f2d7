"""Who is who. It is worked out afresh each time, from all rosters and attempts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..lms.people import Id, IdKind, Person, letters, names_agree, same_name, squeezed

UNTYPED = (IdKind.PLAIN, IdKind.LABEL)
# Small numbers that no roster has in a column of its own making, and that often match by chance.
INTERNAL = (IdKind.MOODLE, IdKind.BRIGHTSPACE, IdKind.ANONYMOUS)
LASTING = (IdKind.CANVAS, IdKind.EMAIL)  # these stay a person's when the name changes
# A student is shown under the first of these kinds that any roster leads with.
SHOWN = (IdKind.CANVAS, IdKind.MOODLE, IdKind.NUMBER, IdKind.PLAIN, IdKind.LOGIN, IdKind.EMAIL)


@dataclass(eq=False)
class Student:
    person: Person  # the row of a roster that they are shown under, or else a sender
    listed: bool = False
    ids: dict[Id, None] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    rows: list[Person] = field(default_factory=list)  # of rosters, the newest first

    @property
    def name(self) -> str:
        return next(filter(None, [self.person.name, *self.names]), "")

    def answers_to(self, name: str) -> bool:
        blind = (row.unnamed_as for row in self.rows if row.unnamed_as)
        return not self.names or any(names_agree(name, own) for own in (*self.names, *blind))

    def contradicts(self, person: Person) -> bool:
        """Whether they have other ids of a kind that `person` has."""
        kinds = {
            id.kind for id in person.ids if id.kind not in UNTYPED and _folded(id) not in self.ids
        }
        return any(id.kind in kinds for id in self.ids)

    def __str__(self) -> str:
        return f"{self.name} ({self.person.id})" if self.name else self.person.id


Groups = dict[str, list[Student]]  # the members, by the group's name


class Match(NamedTuple):
    students: Sequence[Student] = ()  # several for a group
    doubt: str = ""  # why it is only that these may be meant


def _folded(id: Id) -> Id:
    return Id(id.kind, id.value.casefold())


def _as_a_folder(group: str) -> str:
    """Return what is left of a group's name in the name of a folder that Moodle makes."""
    return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", group).replace("_", " ").split())


def _rank(row: Person, pinned: Collection[Person]) -> int:
    return -1 if row in pinned else SHOWN.index(row.ids[0].kind)


class Register:
    def __init__(
        self, rosters: Sequence[Sequence[Person]], pinned: Collection[Person] = ()
    ) -> None:
        """The rosters come oldest first. Where they disagree, the newest is believed.

        A student who has one of the `pinned` rows is shown under that, whatever its kind of id.
        """
        self.students: list[Student] = []
        self.by_row: dict[tuple[int, int], Student] = {}  # by roster, and place in it
        self.by_person: dict[Person, Student] = {}
        self.by_value: dict[str, dict[Student, None]] = defaultdict(dict)
        self.by_letters: dict[str, dict[Student, None]] = defaultdict(dict)
        self.groups: dict[str, Groups] = {}  # by the letters of their names
        self.shared_names: set[str] = set()  # that several senders have, and so are no evidence
        self.fitting: set[IdKind] = set()  # most senders' ids of these kinds are known
        # Ids of a known kind go first, so that a plain id finds all whom it could mean.
        newest_first = sorted(
            enumerate(rosters),
            key=lambda r: (not r[1] or r[1][0].ids[0].kind is IdKind.PLAIN, -r[0]),
        )
        for number, roster in newest_first:
            self._enrol(number, roster)
        grouped: set[Student] = set()
        for (number, place), student in sorted(self.by_row.items(), reverse=True):
            student.rows.append(row := rosters[number][place])
            student.person = min(student.rows, key=lambda own: _rank(own, pinned))
            if row.groups and student not in grouped:
                grouped.add(student)
                for group in row.groups:
                    self.groups.setdefault(squeezed(group), {}).setdefault(group, []).append(
                        student
                    )

    def _enrol(self, number: int, roster: Sequence[Person]) -> None:
        self.expect(roster)
        found = [self._listed_before(person) for person in roster]
        claims = Counter(found)
        for place, (person, student) in enumerate(zip(roster, found, strict=True)):
            if not student or claims[student] > 1:
                student = self.add(person)
            student.listed = True
            self.learn(student, person)
            self.by_row[number, place] = self.by_person[person] = student

    def _listed_before(self, person: Person) -> Student | None:
        match = self._individual(person)
        if len(match.students) != 1:
            return None
        (student,) = match.students
        common = [id for id in map(_folded, person.ids) if id in student.ids]
        renamed = len(common) > 1 or any(id.kind in LASTING for id in common)
        return student if renamed or not match.doubt else None

    def expect(self, persons: Iterable[Person]) -> None:
        """Note what these have in common, before any one of them is looked for."""
        ids, votes = defaultdict(set), Counter[IdKind]()
        for person in dict.fromkeys(persons):
            for id in map(_folded, person.ids):
                votes[id.kind] += 1 if self.by_value.get(id.value) else -1
            if person.ids and person.name:
                ids[letters(person.name), person.ids[0].kind].add(person.id)
        self.shared_names = {name for (name, _), values in ids.items() if len(values) > 1}
        self.fitting = {kind for kind, lead in votes.items() if lead >= 0}

    def add(self, person: Person) -> Student:
        self.students.append(student := Student(person))
        return student

    def learn(self, student: Student, person: Person) -> None:
        for id in map(_folded, person.ids):
            if id.kind in UNTYPED or not any(id in s.ids for s in self.by_value[id.value]):
                student.ids[id] = self.by_value[id.value][student] = None
        if person.name and person.name not in student.names:
            student.names.append(person.name)
            self.by_letters[letters(person.name)][student] = None

    def find(self, person: Person) -> Match:
        if person in self.by_person:
            return Match([self.by_person[person]])
        if (group := self.group(person)).students:
            return group
        if person.ids and person.ids[0].kind is IdKind.LABEL:
            return self._labelled(person)
        return self._individual(person)

    def group(self, sender: Person) -> Match:
        """Return the members, if this sender is a group.

        In a group's upload the name is the group's, with some signs dropped. The number is the
        group's in Moodle, and one member's elsewhere.
        """
        alike = self.groups.get(squeezed(sender.name), {})
        ids = [id for id in map(_folded, sender.ids) if id.kind is not IdKind.MOODLE]
        sure, possible = {}, {}
        for name, members in alike.items():
            if ids:
                is_sure = any(ids[0] in member.ids for member in members)
            else:
                is_sure = _as_a_folder(name) == _as_a_folder(sender.name)
            may_be = not ids or any(not member.contradicts(sender) for member in members)
            if is_sure:
                sure[name] = members
            elif may_be and squeezed(name):  # a name without letters is like any other such
                possible[name] = members
        groups = sure or possible
        doubt = f"its group could be {' or '.join(groups)}" if len(groups) > 1 else ""
        return Match([member for members in groups.values() for member in members], doubt)

    def _labelled(self, person: Person) -> Match:
        """A file's name may be an id of any kind, or a full name."""
        labels = [label for _, label in person.ids]
        alike = (
            (*self.by_value.get(label.casefold(), ()), *self._named(label)) for label in labels
        )
        if found := list(dict.fromkeys(student for each in alike for student in each)):
            doubt = f"{labels[0]} could be {' or '.join(map(str, found))}"
            return Match(found, doubt if found[1:] else "")
        groups = (self.group(Person((), label)) for label in labels)
        return next((group for group in groups if group.students), Match())

    def _named(self, name: str) -> list[Student]:
        alike = self.by_letters.get(letters(name), ())
        return [student for student in alike if any(same_name(name, n) for n in student.names)]

    def _individual(self, person: Person) -> Match:
        ids = [*map(_folded, person.ids)]
        near = [*{s: None for id in ids for s in self.by_value.get(id.value, ())}]
        typed = [s for s in near if any(id in s.ids and id.kind not in UNTYPED for id in ids)]
        if typed:
            return self._by_name_among(typed, person)
        # A plain id may be of any kind. The names must say whether it is of this one.
        plain = [s for s in near if not s.contradicts(person) and self._may_be(s, person)]
        named = [s for s in self._named(person.name) if not s.contradicts(person)]
        if any(s.answers_to(person.name) for s in plain) or (plain and not named):
            return self._by_name_among(plain, person)
        if len(named) > 1 or (named and letters(person.name) in self.shared_names):
            return Match(named, f"more than one student is named {person.name}")
        return Match(named)

    def _may_be(self, student: Student, person: Person) -> bool:
        """Whether a plain id is evidence. Without names, such ids must fit most of a class."""
        for ours in map(_folded, person.ids):
            for theirs in student.ids:
                if ours.value != theirs.value or IdKind.PLAIN not in (ours.kind, theirs.kind):
                    continue
                if ours.kind in INTERNAL or theirs.kind in INTERNAL:
                    if any(same_name(person.name, name) for name in student.names):
                        return True
                elif (person.name and student.names) or ours.kind in {theirs.kind, *self.fitting}:
                    return True
        return False

    def _by_name_among(self, students: list[Student], person: Person) -> Match:
        agreeing = [student for student in students if student.answers_to(person.name)]
        if len(agreeing) == 1:
            return Match(agreeing)
        who = " and of ".join(map(str, students))
        return Match(students, f"it comes from {person.name or 'someone'} under an id of {who}")
