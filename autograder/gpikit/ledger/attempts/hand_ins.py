"""What was handed in: where each attempt was seen, and what people have decided about it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...common.unique import unique
from ...lms.people import Person
from ...lms.system import System
from ...lms.systems import system_named
from ...submissions.upload import Upload
from ..storage.facts import Choice, Dating, Drop, Order, Ownership, Reply
from ..storage.log import Log


@dataclass(frozen=True, eq=False)
class HandIn:
    """This is an attempt before it is known whose it is, or what the judge found in it."""

    number: int  # for people to type. It counts up in the order of arrival.
    sightings: Sequence[Upload]  # the same attempt can be in many downloads
    in_force: bool  # not so if it was dropped, or its download undone
    senders: Sequence[Person]  # or those to whom it was assigned
    former_senders: Sequence[Person]  # whom a later export no longer lists
    disputed_senders: Sequence[Person]  # whom another export of it does not list
    was_dropped: bool
    ownerships: Sequence[Ownership]  # several if copies of the ledger have each assigned it
    choices: Sequence[str]  # the ids of the decisions that make it count
    follows: frozenset[str]  # attempts that are said to be earlier
    datings: Sequence[Dating]

    @property
    def upload(self) -> Upload:
        """Return its first sighting."""
        return self.sightings[0]

    @property
    def id(self) -> str:
        """Return its id, which all of its sightings share."""
        return self.upload.id

    @property
    def system(self) -> System:
        """Return the system that it came through."""
        return system_named(self.upload.system)

    @property
    def is_assigned(self) -> bool:
        """Return whether a person has said whose it is."""
        return bool(self.ownerships)

    @property
    def came_alone(self) -> bool:
        """Return whether it was ever named by itself, and not as part of a class."""
        return any(upload.alone for upload in self.sightings)

    @property
    def sent_at(self) -> str:
        """Return the last time that its system gives it, on the system's own clock, if any."""
        times = [upload.time for upload in self.sightings if upload.time_is_the_systems]
        return max(times, default="")

    def is_same_upload(self, other: "HandIn") -> bool:
        """Return whether a system's own number shows that these are one upload."""
        ours, theirs = self.upload, other.upload
        if not ours.order:
            return False
        return ours.system == theirs.system and ours.order == theirs.order


class _Members(NamedTuple):
    """Who has sent an attempt, by all exports that have it."""

    senders: Sequence[Person]
    former: Sequence[Person] = ()
    disputed: Sequence[Person] = ()


def hand_ins(log: Log) -> list[HandIn]:
    """Return all that was ever handed in. What was undone is there too, so no number changes."""
    first_sightings: dict[str, Upload] = {}
    for upload in log.ever(Upload):
        first_sightings.setdefault(upload.id, upload)
    sightings = defaultdict(list)
    for upload in log.facts(Upload):
        sightings[upload.id].append(upload)

    dropped: set[str] = set()
    for drop in log.decisions(Drop, replacers=log.facts(Reply)):
        dropped.update(drop.attempts)
    follows = defaultdict(set)
    for order in log.decisions(Order):
        follows[order.later].add(order.earlier)
    choices = defaultdict(list)
    for choice in log.decisions(Choice, replacers=log.facts(Drop)):
        choices[choice.attempt].append(choice.id)
    datings = defaultdict(list)
    for dating in log.decisions(Dating):
        datings[dating.attempt].append(dating)
    ownerships = defaultdict(list)
    for ownership in sorted(log.decisions(Ownership), key=lambda ownership: ownership.id):
        ownerships[ownership.attempt].append(ownership)

    in_force = {id: seen for id, seen in sightings.items() if id not in dropped}
    by_exports = _members_by_exports(in_force, follows)
    found = []
    for number, (id, first) in enumerate(first_sightings.items(), start=1):
        seen = sightings.get(id, [first])
        members = by_exports.get(id) or _Members(_senders(seen))
        if ownerships[id]:
            members = _Members(_assigned_to(ownerships[id]), members.former)
        hand_in = HandIn(
            number=number,
            sightings=seen,
            in_force=id in in_force,
            senders=members.senders,
            former_senders=members.former,
            disputed_senders=members.disputed,
            was_dropped=id in dropped,
            ownerships=ownerships[id],
            choices=choices[id],
            follows=frozenset(follows[id]),
            datings=datings[id],
        )
        found.append(hand_in)
    return found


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


def _assigned_to(ownerships: Iterable[Ownership]) -> list[Person]:
    owners: list[Person] = []
    for ownership in ownerships:
        owners += ownership.owners
    return unique(owners)


def _members_by_exports(
    sightings: dict[str, list[Upload]], follows: dict[str, set[str]]
) -> dict[str, _Members]:
    """Return the members of each submission that exports have given different members."""
    by_submission: dict[object, dict[str, list[Person]]] = defaultdict(dict)
    for id, seen in sightings.items():
        upload = seen[0]
        if upload.order and upload.names:
            by_submission[upload.system, upload.order, upload.names][id] = _senders(seen)
    members: dict[str, _Members] = {}
    for versions in by_submission.values():
        if len(versions) > 1:
            members |= _members_of_versions(versions, follows)
    return members


def _members_of_versions(
    versions: dict[str, list[Person]], follows: dict[str, set[str]]
) -> dict[str, _Members]:
    """Return who has left one submission, and on whom its newest exports disagree."""
    superseded: set[str] = set()
    for id in versions:
        superseded |= follows[id]
    newest = [id for id in versions if id not in superseded] or list(versions)

    def all_senders(ids: Iterable[str]) -> list[Person]:
        senders: list[Person] = []
        for id in ids:
            senders += versions[id]
        return unique(senders)

    listed = []
    for id in newest:
        listed.append({sender.ids for sender in versions[id]})
    in_any = set.union(*listed)
    in_all = set.intersection(*listed)
    former = [sender for sender in all_senders(versions) if sender.ids not in in_any]
    members = {}
    for id in versions:
        senders = versions[id] if id in newest else all_senders(newest)
        disputed = [sender for sender in senders if sender.ids not in in_all]
        members[id] = _Members(senders, former, disputed)
    return members
