"""Whose each attempt is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..lms.people import IdKind, Person, squeezed
from ..submissions.identity import Register, Student
from .attempts import Attempt


def is_label(person: Person) -> bool:
    """Return whether all that is known of this person is the name of a file or folder."""
    return bool(person.ids) and person.ids[0].kind is IdKind.LABEL


class Owners:
    """Gives each attempt its owners. One whose owner is in doubt gets a student of its own."""

    def __init__(self, register: Register, attempts: Sequence[Attempt], handout: str) -> None:
        self.register, self.handout = register, handout
        # The students who are known only by a label: by that, and by what tells namesakes apart.
        self.labelled: dict[str, dict[str, Student]] = defaultdict(dict)
        self.unmatched: dict[Person, Student] = {}
        pairs = [(attempt, sender) for attempt in attempts for sender in attempt.senders]
        register.expect(sender for _, sender in pairs)
        for attempt, sender in sorted(pairs, key=_matching_order):
            for owner in self._owners_for(attempt, sender):
                if owner not in attempt.owners:
                    attempt.owners.append(owner)
        self._doubt_surnames(attempt for attempt in attempts if not attempt.is_assigned)

    def knows(self, person: Person) -> bool:
        """Return whether a roster or an attempt has shown that this is a student."""
        label = person.id.casefold()
        if label == self.handout:
            return False
        return bool(self.labelled.get(label) or self.register.find(person).students)

    def of_person(self, person: Person) -> list[Student]:
        """Return those whom a decision about this person concerns. Nobody is added."""
        if person in self.unmatched:
            return [self.unmatched[person]]
        students, doubt = self.register.find(person)
        if students:
            return [] if doubt else list(students)
        own = self.labelled.get(person.id.casefold(), {}).get(person.place)
        return [own] if own and is_label(person) else []

    def _owners_for(self, attempt: Attempt, sender: Person) -> Sequence[Student]:
        students, doubt = self.register.find(sender)
        if students and attempt.upload.system and is_label(sender) and not attempt.is_assigned:
            if not doubt and not students[0].listed:
                doubt = "its name does not show where the username begins"
        if students and not self._has_the_handouts_name(sender) and not attempt.is_new_students:
            if not doubt:
                is_a_group = len(students) > 1 or self.register.group(sender).students
                if not is_a_group and not is_label(sender):
                    self.register.learn(students[0], sender)
                return students
            attempt.doubt, attempt.suspects = doubt, students
        if is_label(sender):
            if attempt.upload.stray and not attempt.is_assigned:
                return []
            return [self._labelled(attempt, sender)]
        if sender not in self.unmatched:
            self.unmatched[sender] = self.register.add(sender)
            if not doubt:
                self.register.learn(self.unmatched[sender], sender)
        return [self.unmatched[sender]]

    def _has_the_handouts_name(self, sender: Person) -> bool:
        return is_label(sender) and sender.id.casefold() == self.handout

    def _labelled(self, attempt: Attempt, sender: Person) -> Student:
        """Return the student whom this label stands for.

        A label is one student, unless a single download had it in several folders.
        """
        namesakes = self.labelled[sender.id.casefold()]
        place = sender.place
        if self._has_the_handouts_name(sender) and not attempt.is_assigned and not place:
            place = attempt.id  # anybody's file may have this name
        elif not place and not attempt.is_assigned:
            in_folders = [student for student in namesakes.values() if student.person.place]
            if len(in_folders) > 1:
                attempt.doubt = f"{len(in_folders)} students have handed in a file of this name"
                attempt.suspects = in_folders
        if place not in namesakes:
            namesakes[place] = self.register.add(Person(sender.ids, place=place))
        return namesakes[place]

    def _doubt_surnames(self, attempts: Iterable[Attempt]) -> None:
        """Doubt two different files named li, where li is a login and part of another's name."""
        found = defaultdict(list)
        for attempt in attempts:
            sender = attempt.senders[0]
            if is_label(sender) and attempt.owners and attempt.owners[0].names:
                found[attempt.owners[0], squeezed(sender.id)].append(attempt)
        for (owner, label), same_name in found.items():
            others = self._with_name_part(label, owner) if len(same_name) > 1 else []
            for attempt in same_name if others else []:
                attempt.doubt = f"{label} could be {owner} or {others[0]}"
                attempt.suspects = [owner, *others]
                attempt.owners = [self._labelled(attempt, attempt.senders[0])]

    def _with_name_part(self, label: str, but: Student) -> list[Student]:
        students = [student for student in self.register.students if student is not but]
        return [student for student in students if label in map(squeezed, student.name.split())]


def _matching_order(pair: tuple[Attempt, Person]) -> tuple[object, ...]:
    """Return a place in an order that depends on content alone, and not on arrival.

    A file's name is matched last, when all whom it could mean are known.
    """
    attempt, sender = pair
    return is_label(sender), not sender.place, sender.ids, sender.place, sender.name, attempt.id
