"""Whose each attempt is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...common.unique import unique
from ...lms.people import EMAIL, Id, IdKind, Person, squeezed, words_in
from ...submissions.identity import Match, Register, Student
from ..attempts.hand_ins import HandIn
from ..elsewhere import Identity
from .groups import Members


class Whose(NamedTuple):
    """These students own an attempt. One whose owner is in doubt has a student of its own."""

    owners: Sequence[Student]
    doubt: str = ""
    suspects: Sequence[Student] = ()

    def joined_with(self, more: "Whose") -> "Whose":
        """Return these owners and those of one more sender. A doubt on that sender comes first."""
        owners = unique([*self.owners, *more.owners])
        return Whose(owners, more.doubt or self.doubt, more.suspects or self.suspects)


def is_label(person: Person) -> bool:
    """Return whether all that is known of this person is the name of a file or folder."""
    return bool(person.ids) and person.ids[0].kind is IdKind.LABEL


class Owners:
    """This finds the owners of all attempts as it is made, and adds them to the register."""

    def __init__(
        self,
        register: Register,
        groups: Members,
        attempts: Sequence[HandIn],
        handout: str,
        identities: Sequence[Identity] = (),
    ) -> None:
        self.register = register
        self.groups = groups
        self._handout = handout
        # The students who are known only by a label: by that, and by what tells namesakes apart.
        self._labelled: dict[str, dict[str, Student]] = defaultdict(dict)
        self._unmatched: dict[Person, Student] = {}
        self._identities: dict[Person, list[Identity]] = defaultdict(list)
        for identity in identities:
            self._identities[_without_case(identity.sender)].append(identity)
        self._settled: dict[Person, Student] = {}  # by sender
        self.settled_elsewhere: dict[str, Identity] = {}  # by attempt
        self.whose = self._of_those_in_force([attempt for attempt in attempts if attempt.in_force])
        for attempt in attempts:
            if not attempt.in_force:
                self.whose[attempt] = self._of_one_withdrawn(attempt)

    def knows(self, person: Person) -> bool:
        """Return whether a roster or an attempt has shown that this is a student."""
        label = person.id.casefold()
        if label == self._handout:
            return False
        return bool(self._labelled.get(label) or self._find(person).students)

    def of_person(self, person: Person) -> list[Student]:
        """Return those whom a decision about this person concerns. Nobody is added."""
        if person in self._settled:
            return [self._settled[person]]
        if person in self._unmatched:
            return [self._unmatched[person]]
        students, doubt = self._find(person)
        if students and doubt:
            return []
        if students:
            return list(students)
        namesakes = self._labelled.get(person.id.casefold(), {})
        if is_label(person) and person.place in namesakes:
            return [namesakes[person.place]]
        return []

    def from_elsewhere(self, person: Person) -> Student | None:
        """Return the one student who surely is this person of another homework, if there is one."""
        if is_label(person) or person in self._unmatched:
            students, doubt = Match(self.of_person(person))
        else:
            students, doubt = self.register.individual(person)
        return students[0] if len(students) == 1 and not doubt else None

    def is_a_group(self, sender: Person) -> bool:
        """Return whether a sender stands for a group."""
        return self.is_a_numbered_group(sender) or bool(self.register.group(sender).students)

    def is_a_numbered_group(self, sender: Person) -> bool:
        """Return whether a download has this sender under the number of a known group."""
        # A participant's number, in a worksheet's row, can equal a group's.
        is_a_row = bool(sender.unnamed_as)
        return bool(sender.ids) and sender.ids[0] in self.groups and not is_a_row

    def _find(self, person: Person) -> Match:
        if self.is_a_numbered_group(person):
            return Match(self.groups[person.ids[0]])
        return self.register.find(person)

    def _of_those_in_force(self, attempts: Sequence[HandIn]) -> dict[HandIn, Whose]:
        pairs = []
        for attempt in attempts:
            for sender in attempt.senders:
                pairs.append((attempt, sender))
        self.register.expect(sender for _, sender in pairs)
        whose = {attempt: Whose((), _on_rival_ownerships(attempt)) for attempt in attempts}
        named_elsewhere = []
        for attempt, sender in sorted(pairs, key=_matching_order):
            if self._identity_of(attempt):
                named_elsewhere.append(attempt)
                continue
            whose[attempt] = whose[attempt].joined_with(self._of_sender(attempt, sender))
        with_work = {owner for found in whose.values() for owner in found.owners}
        for attempt in named_elsewhere:
            whose[attempt] = self._as_settled_elsewhere(attempt, with_work)
        return whose | self._with_doubtful_surnames(whose)

    def _identity_of(self, attempt: HandIn) -> tuple[Identity, Student] | None:
        """Return whom another homework has taken this attempt's sender for, if that says anything.

        It does only of a sender whom no roster explains. That one student's file was another's, or
        which of two namesakes sent it, is true of that file alone.
        """
        if not self._identities or attempt.is_assigned or len(attempt.senders) != 1:
            return None
        (sender,) = attempt.senders
        if sender.place or self._has_the_handouts_name(sender) or self.is_a_group(sender):
            return None
        students, doubt = self._find(sender)
        is_explained = not doubt and any(student.listed for student in students)
        if is_explained or len(students) > 1:
            return None
        identities = self._identities.get(_without_case(sender.in_the_course), [])
        owners = {self.from_elsewhere(identity.owner) for identity in identities}
        owner = owners.pop() if len(owners) == 1 else None
        return (identities[0], owner) if owner and owner.listed else None

    def _as_settled_elsewhere(self, attempt: HandIn, with_work: set[Student]) -> Whose:
        (sender,) = attempt.senders
        found = self._identity_of(attempt)
        if not found:
            return self._of_sender(attempt, sender)
        identity, owner = found
        if owner in with_work or self._could_be_anothers(sender, owner, with_work):
            doubt = f"in {identity.assignment}, {sender.id} was {owner}"
            return Whose(self._of_sender(attempt, sender).owners, doubt, [owner])
        self._settled[sender] = owner
        self.settled_elsewhere[attempt.id] = identity
        return Whose([owner])

    def _could_be_anothers(self, sender: Person, owner: Student, with_work: set[Student]) -> bool:
        """Return whether a classmate who has no work here could have given a file this name."""
        if not is_label(sender) or EMAIL.fullmatch(sender.id):
            return False
        others = [each for each in self.register.students if each is not owner]
        without_work = [each for each in others if each.listed and each not in with_work]
        if not _is_named_in(sender.id, owner):
            return bool(without_work)
        return any(_is_named_in(sender.id, each) for each in without_work)

    def _of_one_withdrawn(self, attempt: HandIn) -> Whose:
        owners = []
        for sender in attempt.senders:
            owners += self.of_person(sender)
        return Whose(owners)

    def _of_sender(self, attempt: HandIn, sender: Person) -> Whose:
        """Return whom one sender of an attempt stands for, adding a student if need be."""
        students, doubt = self._find(sender)
        is_systems_label = attempt.upload.system and is_label(sender) and not attempt.is_assigned
        if is_systems_label and students and not doubt and not students[0].listed:
            doubt = "its name does not show where the username begins"
        is_said_to_be_new = attempt.is_assigned and all(each.new for each in attempt.ownerships)
        whose = Whose(())
        if students and not self._has_the_handouts_name(sender) and not is_said_to_be_new:
            if not doubt:
                self._learn_from(sender, students)
                return Whose(students)
            whose = Whose((), doubt, students)
        if is_label(sender):
            if attempt.upload.stray and not attempt.is_assigned:
                return whose
            own = self._of_label(attempt, sender)
            return own if own.doubt else whose._replace(owners=own.owners)
        if sender not in self._unmatched:
            self._unmatched[sender] = self.register.add(sender)
            if not doubt and not self.is_a_numbered_group(sender):
                self.register.learn(self._unmatched[sender], sender)
        return whose._replace(owners=[self._unmatched[sender]])

    def _learn_from(self, sender: Person, students: Sequence[Student]) -> None:
        """Let the register learn a sender's ids, unless they are a group's or a file's name."""
        if len(students) == 1 and not self.is_a_group(sender) and not is_label(sender):
            self.register.learn(students[0], sender)

    def _has_the_handouts_name(self, sender: Person) -> bool:
        return is_label(sender) and sender.id.casefold() == self._handout

    def _of_label(self, attempt: HandIn, sender: Person) -> Whose:
        """Return the student whom this label stands for.

        A label is one student, unless a single download had it in several folders.
        """
        namesakes = self._labelled[sender.id.casefold()]
        place = sender.place
        in_folders = []
        if self._has_the_handouts_name(sender) and not attempt.is_assigned and not place:
            place = attempt.id  # anybody's file may have this name
        elif not place and not attempt.is_assigned:
            in_folders = [student for student in namesakes.values() if student.person.place]
        if place not in namesakes:
            namesakes[place] = self.register.add(Person(sender.ids, place=place))
        if len(in_folders) > 1:
            doubt = f"{len(in_folders)} students have handed in a file of this name"
            return Whose([namesakes[place]], doubt, in_folders)
        return Whose([namesakes[place]])

    def _with_doubtful_surnames(self, whose: dict[HandIn, Whose]) -> dict[HandIn, Whose]:
        """Doubt two different files named li, where li is a login and part of another's name."""
        found = defaultdict(list)
        for attempt, (owners, _, _) in whose.items():
            sender = attempt.senders[0]
            if is_label(sender) and not attempt.is_assigned and owners and owners[0].names:
                found[owners[0], squeezed(sender.id)].append(attempt)
        doubted = {}
        for (owner, label), same_name in found.items():
            if len(same_name) == 1:
                continue
            others = self._with_name_part(label, but=owner)
            if not others:
                continue
            for attempt in same_name:
                own = self._of_label(attempt, attempt.senders[0]).owners
                doubt = f"{label} could be {owner} or {others[0]}"
                doubted[attempt] = Whose(own, doubt, [owner, *others])
        return doubted

    def _with_name_part(self, label: str, but: Student) -> list[Student]:
        """Return the other students who have this label as one word of their name."""
        found = []
        for student in self.register.students:
            if student is not but and label in map(squeezed, student.name.split()):
                found.append(student)
        return found


def _is_named_in(label: str, student: Student) -> bool:
    """Return whether a file's name holds a word of this student's name."""
    words = [word for word in words_in(student.name) if len(word) > 2]
    return any(part.startswith(word) for part in words_in(label) for word in words)


def _without_case(person: Person) -> Person:
    ids = tuple(Id(id.kind, id.value.casefold()) for id in person.ids)
    return Person(ids, squeezed(person.name))


def _on_rival_ownerships(attempt: HandIn) -> str:
    """Return a doubt if copies of the ledger have assigned the attempt differently."""
    if len({frozenset(ownership.owners) for ownership in attempt.ownerships}) < 2:
        return ""
    names = []
    for ownership in attempt.ownerships:
        names.append(" and ".join(owner.id for owner in ownership.owners))
    return f"copies of the ledger assign it to {', and to '.join(names)}"


def _matching_order(pair: tuple[HandIn, Person]) -> tuple[object, ...]:
    """Return a place in an order that depends on content alone, and not on arrival.

    A file's name is matched last, when all whom it could mean are known.
    """
    attempt, sender = pair
    return is_label(sender), not sender.place, sender.ids, sender.place, sender.name, attempt.id
