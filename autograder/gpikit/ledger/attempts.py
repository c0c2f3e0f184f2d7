"""Each attempt, with all that the ledger says of it: where it was seen, and what was decided."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..common.unique import unique
from ..grading.verdict import Status, Verdict
from ..lms.people import Person
from ..submissions.identity import Student
from ..submissions.upload import Upload
from .facts import Choice, Dating, Drop, Order, Ownership
from .log import Log, Result

UNGRADED = Verdict(Status.GRADER_ERROR, "it has not been graded yet: run `gpikit grade`")


@dataclass(eq=False)
class Attempt:
    """An attempt is one piece of work that was handed in. The replay fills in its fields."""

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
        """Return its first sighting."""
        return self.sightings[0]

    @property
    def id(self) -> str:
        """Return its id, which all of its sightings share."""
        return self.upload.id

    @property
    def is_work(self) -> bool:
        """Return whether the judge found real work in it."""
        return self.verdict.status is Status.GRADED

    @property
    def came_alone(self) -> bool:
        """Return whether it was ever named by itself, and not as part of a class."""
        return any(upload.alone for upload in self.sightings)

    @property
    def sent_at(self) -> str:
        """Return the last time that its system gives it, on the system's own clock, if any."""
        times = [upload.time for upload in self.sightings if upload.time_is_the_systems]
        return max(times, default="")

    def is_same_upload(self, other: "Attempt") -> bool:
        """Return whether a system's own number shows that these are one upload."""
        ours, theirs = self.upload, other.upload
        if not ours.order:
            return False
        return ours.system == theirs.system and ours.order == theirs.order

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
    attempts = _numbered_attempts(log)
    _note_what_is_in_force(attempts, log)
    _note_decisions(attempts, log)
    _compare_exports(attempt for attempt in attempts.values() if attempt.in_force)
    _apply_ownerships(attempts, log.decisions(Ownership))
    return attempts


def _numbered_attempts(log: Log) -> dict[str, Attempt]:
    """Return an attempt for each upload. Undone ones count, so that no number changes."""
    attempts: dict[str, Attempt] = {}
    for upload in log.ever(Upload):
        if upload.id not in attempts:
            number = len(attempts) + 1
            attempts[upload.id] = Attempt(number, sightings=[upload], in_force=False)
    return attempts


def _note_what_is_in_force(attempts: dict[str, Attempt], log: Log) -> None:
    """Give each attempt its sightings and its senders, and note whether it was dropped."""
    sightings = defaultdict(list)
    for upload in log.facts(Upload):
        sightings[upload.id].append(upload)
    dropped: set[str] = set()
    for drop in log.facts(Drop):
        dropped.update(drop.attempts)
    for id, attempt in attempts.items():
        attempt.sightings = sightings.get(id, attempt.sightings)
        attempt.was_dropped = id in dropped
        attempt.in_force = id in sightings and not attempt.was_dropped
        attempt.senders = _senders(attempt.sightings)


def _note_decisions(attempts: dict[str, Attempt], log: Log) -> None:
    """Give each attempt the orders, choices and datings that are about it."""
    for order in log.decisions(Order):
        if order.later in attempts:
            attempts[order.later].follows.add(order.earlier)
    for choice in log.decisions(Choice, replacers=log.facts(Drop)):
        if choice.attempt in attempts:
            attempts[choice.attempt].choices.append(choice.id)
    for dating in log.decisions(Dating):
        if dating.attempt in attempts:
            attempts[dating.attempt].datings.append(dating)


def _senders(sightings: Sequence[Upload]) -> list[Person]:
    """Return who sent an attempt. Its id settles that, apart from how they were described."""
    namesakes: set[Person] = set()
    for upload in sightings:
        namesakes.update(sender for sender in upload.senders if sender.place)
    if namesakes:
        return sorted(namesakes, key=lambda sender: sender.place)
    # A download under blind marking has no names, and a later one may have them.
    fullest = max(sightings, key=_names_in)
    return list(fullest.senders)


def _names_in(upload: Upload) -> list[str]:
    return [sender.name for sender in upload.senders]


def _compare_exports(attempts: Iterable[Attempt]) -> None:
    """Note where two exports give one submission different members."""
    by_submission = defaultdict(list)
    for attempt in attempts:
        upload = attempt.upload
        if upload.order and upload.names:
            by_submission[upload.system, upload.order, upload.names].append(attempt)
    for versions in by_submission.values():
        _compare_members(versions)


def _compare_members(versions: Sequence[Attempt]) -> None:
    """Note who has left one submission, and on whom its newest exports disagree."""
    newest = _not_superseded(versions)
    listed = []
    for attempt in newest:
        listed.append({sender.ids for sender in attempt.senders})
    in_any = set.union(*listed)
    in_all = set.intersection(*listed)
    left = [sender for sender in _all_senders(versions) if sender.ids not in in_any]
    for attempt in versions:
        attempt.former_senders = list(left)
        if attempt not in newest:
            attempt.senders = _all_senders(newest)
        disputed = [sender for sender in attempt.senders if sender.ids not in in_all]
        attempt.disputed_senders = disputed


def _not_superseded(versions: Sequence[Attempt]) -> Sequence[Attempt]:
    """Return the versions that no other is said to follow, or all if that leaves none."""
    superseded: set[str] = set()
    for attempt in versions:
        superseded |= attempt.follows
    newest = [attempt for attempt in versions if attempt.id not in superseded]
    return newest or versions


def _all_senders(attempts: Iterable[Attempt]) -> list[Person]:
    senders: list[Person] = []
    for attempt in attempts:
        senders += attempt.senders
    return unique(senders)


def _apply_ownerships(attempts: dict[str, Attempt], ownerships: Iterable[Ownership]) -> None:
    by_attempt = defaultdict(list)
    for ownership in sorted(ownerships, key=lambda ownership: ownership.id):
        by_attempt[ownership.attempt].append(ownership)
    for id, its_ownerships in by_attempt.items():
        if id in attempts:
            _assign(attempts[id], its_ownerships)


def _assign(attempt: Attempt, ownerships: Sequence[Ownership]) -> None:
    """Put the people whom an attempt was assigned to in place of its senders."""
    owners: list[Person] = []
    for ownership in ownerships:
        owners += ownership.owners
    attempt.is_assigned = True
    attempt.is_new_students = all(ownership.new for ownership in ownerships)
    attempt.senders = unique(owners)
    attempt.disputed_senders = ()
    if all(set(ownership.owners) == set(owners) for ownership in ownerships):
        return
    names = []
    for ownership in ownerships:
        names.append(" and ".join(owner.id for owner in ownership.owners))
    attempt.doubt = f"copies of the ledger assign it to {', and to '.join(names)}"
