"""Each attempt, with all that the ledger says of it: where it was seen, and what was decided."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..grading.verdict import Status, Verdict
from ..lms.people import Person
from ..submissions.identity import Student
from ..submissions.upload import Upload
from .facts import Choice, Dating, Drop, Order, Ownership
from .log import Log, Result

UNGRADED = Verdict(Status.GRADER_ERROR, "it has not been graded yet: run `gpikit grade`")


@dataclass(eq=False)
class Attempt:
    number: int  # for people to type. It counts up in the order of arrival.
    sightings: list[Upload]  # the same attempt can be in many downloads
    senders: Sequence[Person] = ()
    in_force: bool = True  # not so if it was dropped, or its download undone
    # What people have decided
    was_dropped: bool = False
    is_assigned: bool = False
    is_new_students: bool = False  # its owners are not the namesakes who are known
    choices: list[str] = field(default_factory=list)
    follows: set[str] = field(default_factory=set)  # attempts that are said to be earlier
    datings: list[Dating] = field(default_factory=list)
    # When it came
    order_is_believed: bool = True  # see `weigh_containers`
    time_is_believed: bool = True
    window: tuple[datetime, datetime] | None = None  # the earliest and the latest that it can be
    # Whose it is
    owners: list[Student] = field(default_factory=list)
    doubt: str = ""
    suspects: Sequence[Student] = ()
    former_senders: Sequence[Person] = ()  # whom a later export no longer lists
    disputed_senders: Sequence[Person] = ()  # whom another export of it does not list
    # What the judge found
    result: Result | None = None
    verdict: Verdict = field(default_factory=lambda: UNGRADED)
    stale: Sequence[str] = ()  # the questions whose result does not have today's key
    variants: tuple[str, ...] = ()  # the codes of its owners' problems

    @property
    def upload(self) -> Upload:
        return self.sightings[0]

    @property
    def id(self) -> str:
        return self.upload.id

    @property
    def is_work(self) -> bool:
        return self.verdict.status is Status.GRADED

    @property
    def came_alone(self) -> bool:
        """Whether it was ever named by itself, and not as part of a class."""
        return any(upload.alone for upload in self.sightings)

    @property
    def sent_at(self) -> str:
        """The last time that its system gives it, on the system's own clock."""
        return max(upload.time if upload.time_is_the_systems else "" for upload in self.sightings)

    def is_same_upload(self, other: "Attempt") -> bool:
        """Return whether a system's own number shows that these are one upload."""
        ours, theirs = self.upload, other.upload
        return bool(ours.order) and (ours.system, ours.order) == (theirs.system, theirs.order)

    def has_same_work(self, other: "Attempt") -> bool:
        """Return whether both would get the same marks, from the judge and from people."""
        ours, theirs = self.verdict, other.verdict
        if not ours.scored or not theirs.scored:
            return self is other
        if not self.upload.has_files or not other.upload.has_files:
            return ours.digest == theirs.digest
        same_answers = ours.digests == theirs.digests and ours.pictures == theirs.pictures
        return ours.digest == theirs.digest and same_answers


def attempts_in(log: Log) -> dict[str, Attempt]:
    """Return every attempt by its id, with those that are no longer in force."""
    attempts: dict[str, Attempt] = {}
    for upload in log.ever(Upload):
        attempts.setdefault(upload.id, Attempt(len(attempts) + 1, [upload], in_force=False))
    sightings = defaultdict(list)
    for upload in log.facts(Upload):
        sightings[upload.id].append(upload)
    dropped = {id for drop in log.facts(Drop) for id in drop.attempts}
    for id, attempt in attempts.items():
        attempt.sightings = sightings.get(id, attempt.sightings)
        attempt.was_dropped = id in dropped
        attempt.in_force = id in sightings and not attempt.was_dropped
        attempt.senders = _senders(attempt.sightings)
    for order in log.decisions(Order):
        if order.later in attempts:
            attempts[order.later].follows.add(order.earlier)
    for choice in log.decisions(Choice, replacers=log.facts(Drop)):
        if choice.attempt in attempts:
            attempts[choice.attempt].choices.append(choice.id)
    for dating in log.decisions(Dating):
        if dating.attempt in attempts:
            attempts[dating.attempt].datings.append(dating)
    _compare_exports(attempt for attempt in attempts.values() if attempt.in_force)
    _apply_ownerships(attempts, log.decisions(Ownership))
    return attempts


def _senders(sightings: Sequence[Upload]) -> list[Person]:
    """Return who sent an attempt. Its id settles that, apart from how they were described."""
    everyone = [sender for upload in sightings for sender in upload.senders]
    namesakes = sorted({sender for sender in everyone if sender.place}, key=lambda s: s.place)
    if namesakes:
        return namesakes
    # A download under blind marking has no names, and a later one may have them.
    fullest = max(sightings, key=lambda upload: [sender.name for sender in upload.senders])
    return list(fullest.senders)


def _compare_exports(attempts: Iterable[Attempt]) -> None:
    """Note where two exports give one submission different members."""
    versions = defaultdict(list)
    for attempt in attempts:
        upload = attempt.upload
        if upload.order and upload.names:
            versions[upload.system, upload.order, upload.names].append(attempt)
    for same in versions.values():
        superseded = {id for attempt in same for id in attempt.follows}
        newest = [attempt for attempt in same if attempt.id not in superseded] or same
        listed = [{sender.ids for sender in attempt.senders} for attempt in newest]
        in_any, in_all = set.union(*listed), set.intersection(*listed)
        left = {s: None for attempt in same for s in attempt.senders if s.ids not in in_any}
        for attempt in same:
            attempt.former_senders = list(left)
            if attempt not in newest:
                attempt.senders = list({s: None for each in newest for s in each.senders})
            attempt.disputed_senders = [s for s in attempt.senders if s.ids not in in_all]


def _apply_ownerships(attempts: dict[str, Attempt], ownerships: Iterable[Ownership]) -> None:
    by_attempt = defaultdict(list)
    for ownership in sorted(ownerships, key=lambda ownership: ownership.id):
        by_attempt[ownership.attempt].append(ownership)
    for id, said in by_attempt.items():
        if id not in attempts:
            continue
        attempt = attempts[id]
        attempt.is_assigned = True
        attempt.is_new_students = all(ownership.new for ownership in said)
        attempt.senders = list({owner: None for each in said for owner in each.owners})
        attempt.disputed_senders = ()
        if any(set(ownership.owners) != set(attempt.senders) for ownership in said):
            names = [" and ".join(owner.id for owner in ownership.owners) for ownership in said]
            attempt.doubt = f"copies of the ledger assign it to {', and to '.join(names)}"
