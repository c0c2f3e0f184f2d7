"""Whose each attempt is, and which of a student's attempts counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..grading.verdict import Status, Verdict
from ..lms.people import Kind, Person, squeezed
from ..submissions.identity import Register, Student
from ..submissions.upload import MIGRATED, Upload

RANK = (Status.UNREADABLE, Status.GRADER_ERROR, Status.NOT_ATTEMPTED, Status.GRADED)


@dataclass(eq=False)
class Attempt:
    number: int
    upload: Upload
    verdict: Verdict
    senders: Sequence[Person]
    settled: bool = False  # a person has said whose it is
    is_new: bool = False  # and that they are not the namesake who is known
    chosen: int = 0  # the later choice has the larger number
    former: Sequence[Person] = ()  # senders whom a later export no longer lists
    doubt: str = ""
    suspects: Sequence[Student] = ()
    owners: list[Student] = field(default_factory=list)

    @property
    def key(self) -> str:
        return self.upload.key

    @property
    def is_work(self) -> bool:
        return self.verdict.status is Status.GRADED


def counting(attempts: Sequence[Attempt]) -> Attempt:
    """The one that a person chose, or else the latest with real work in it.

    Latest is by the system's own order where it gives one, and else by arrival in the ledger.
    """
    if any(attempt.chosen for attempt in attempts):
        return max(attempts, key=lambda attempt: attempt.chosen)
    best = max(RANK.index(attempt.verdict.status) for attempt in attempts)
    return latest([attempt for attempt in attempts if attempt.verdict.status is RANK[best]])


def precedes(one: Upload, other: Upload) -> bool:
    return one.system == other.system and 0 < one.order < other.order


def latest(attempts: Sequence[Attempt]) -> Attempt:
    current = (a for a in attempts if not any(precedes(a.upload, b.upload) for b in attempts))
    return max(current, key=lambda attempt: attempt.number)


def _is_label(person: Person) -> bool:
    return bool(person.ids) and person.ids[0].kind is Kind.LABEL


def _same_place(old: str, new: str) -> bool:
    return old == new or (old.startswith(MIGRATED) and f"/{new}".endswith(old[1:]))


class Owners:
    """Gives each attempt its owners. One whose owner is in doubt gets a student of its own."""

    def __init__(self, register: Register, attempts: Sequence[Attempt], handout: str) -> None:
        self.register, self.handout = register, handout
        self.labelled: dict[str, list[tuple[Student, Person, Attempt]]] = {}
        self.unmatched: dict[Person, Student] = {}
        pairs = [(attempt, sender) for attempt in attempts for sender in attempt.senders]
        register.expect(sender for _, sender in pairs)
        # A file's name is matched last, when all whom it could mean are known.
        for attempt, sender in sorted(pairs, key=lambda pair: _is_label(pair[1])):
            owners = self._of(attempt, sender)
            attempt.owners += [owner for owner in owners if owner not in attempt.owners]
        self._doubt_surnames(attempt for attempt in attempts if not attempt.settled)

    def _of(self, attempt: Attempt, sender: Person) -> Sequence[Student]:
        impersonal = _is_label(sender) and sender.id.casefold() == self.handout
        students, doubt = self.register.find(sender)
        if students and attempt.upload.system and _is_label(sender) and not attempt.settled:
            unsure = "its name does not show where the username begins"
            doubt = doubt or ("" if students[0].listed else unsure)
        if students and not impersonal and not attempt.is_new:
            if not doubt:
                if len(students) == 1 and not _is_label(sender) and not self._is_group(sender):
                    self.register.learn(students[0], sender)
                return students
            attempt.doubt, attempt.suspects = doubt, students
        if _is_label(sender):
            return (
                []
                if attempt.upload.stray and not attempt.settled
                else [self._namesake(attempt, sender)]
            )
        if sender not in self.unmatched:
            self.unmatched[sender] = self.register.add(sender)
            if not doubt:
                self.register.learn(self.unmatched[sender], sender)
        return [self.unmatched[sender]]

    def _is_group(self, sender: Person) -> bool:
        return squeezed(sender.name) in self.register.groups

    def _namesake(self, attempt: Attempt, sender: Person) -> Student:
        """Two files that merely share a name are two students."""
        earlier = self.labelled.setdefault(sender.id.casefold(), [])
        same = [
            student
            for student, theirs, other in earlier
            if _same_place(theirs.place, sender.place)
            or (other.is_work and other.verdict.digest == attempt.verdict.digest)
        ]
        # A late file that is named by itself bears the id of a student in the class.
        in_class = {student for student, _, other in earlier if not other.upload.alone}
        late = attempt.upload.alone and not attempt.settled and sender.id.casefold() != self.handout
        if not same and late and len(in_class) == 1:
            same = list(in_class)
        student = same[0] if same else self.register.add(sender)
        earlier.append((student, sender, attempt))
        return student

    def _doubt_surnames(self, attempts: Iterable[Attempt]) -> None:
        """li.ipynb in two folders, where li is one student's login and part of another's name."""
        found: dict[tuple[Student, str], list[Attempt]] = {}
        for attempt in attempts:
            if (
                _is_label(sender := attempt.senders[0])
                and attempt.owners
                and attempt.owners[0].names
            ):
                found.setdefault((attempt.owners[0], squeezed(sender.id)), []).append(attempt)
        for (owner, label), own in found.items():
            if len({attempt.senders[0].place for attempt in own}) > 1:
                named = (
                    s for s in self.register.students if label in map(squeezed, s.name.split())
                )
                if others := [student for student in named if student is not owner]:
                    for attempt in own:
                        attempt.doubt = f"{label} could be {owner} or {others[0]}"
                        attempt.suspects = [owner, *others]
                        attempt.owners = [self._namesake(attempt, attempt.senders[0])]

    def knows(self, person: Person) -> bool:
        if person.id.casefold() == self.handout:
            return False
        earlier = self.labelled.get(person.id.casefold(), [])
        seen = any(_same_place(theirs.place, person.place) for _, theirs, _ in earlier)
        return seen or bool(self.register.find(person).students)
