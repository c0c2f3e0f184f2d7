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
    """This gives each attempt its owners. One in doubt gets a student of its own."""

    def __init__(self, register: Register, attempts: Sequence[Attempt], handout: str) -> None:
        self.register = register
        self.handout = handout
        # The students who are known only by a label: by that, and by what tells namesakes apart.
        self.labelled: dict[str, dict[str, Student]] = defaultdict(dict)
        self.unmatched: dict[Person, Student] = {}
        pairs = []
        for attempt in attempts:
            for sender in attempt.senders:
                pairs.append((attempt, sender))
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
        if students and doubt:
            return []
        if students:
            return list(students)
        namesakes = self.labelled.get(person.id.casefold(), {})
        if is_label(person) and person.place in namesakes:
            return [namesakes[person.place]]
        return []

    def _owners_for(self, attempt: Attempt, sender: Person) -> Sequence[Student]:
        """Return whom one sender of an attempt stands for, adding a student if need be."""
        students, doubt = self.register.find(sender)
        is_systems_label = attempt.upload.system and is_label(sender) and not attempt.is_assigned
        if is_systems_label and students and not doubt and not students[0].listed:
            doubt = "its name does not show where the username begins"
        may_be_known = not self._has_the_handouts_name(sender) and not attempt.is_new_students
        if students and may_be_known:
            if not doubt:
                self._learn_from(sender, students)
                return students
            attempt.doubt = doubt
            attempt.suspects = students
        if is_label(sender):
            if attempt.upload.stray and not attempt.is_assigned:
                return []
            return [self._labelled(attempt, sender)]
        if sender not in self.unmatched:
            self.unmatched[sender] = self.register.add(sender)
            if not doubt:
                self.register.learn(self.unmatched[sender], sender)
        return [self.unmatched[sender]]

    def _learn_from(self, sender: Person, students: Sequence[Student]) -> None:
        """Let the register learn a sender's ids, unless they are a group's or a file's name."""
        is_a_group = len(students) > 1 or self.register.group(sender).students
        if not is_a_group and not is_label(sender):
            self.register.learn(students[0], sender)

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
            if len(same_name) == 1:
                continue
            others = self._with_name_part(label, but=owner)
            if not others:
                continue
            for attempt in same_name:
                attempt.doubt = f"{label} could be {owner} or {others[0]}"
                attempt.suspects = [owner, *others]
                attempt.owners = [self._labelled(attempt, attempt.senders[0])]

    def _with_name_part(self, label: str, but: Student) -> list[Student]:
        """Return the other students who have this label as one word of their name."""
        found = []
        for student in self.register.students:
            if student is not but and label in map(squeezed, student.name.split()):
                found.append(student)
        return found


def _matching_order(pair: tuple[Attempt, Person]) -> tuple[object, ...]:
    """Return a place in an order that depends on content alone, and not on arrival.

    A file's name is matched last, when all whom it could mean are known.
    """
    attempt, sender = pair
    return is_label(sender), not sender.place, sender.ids, sender.place, sender.name, attempt.id
