"""The rosters that a ledger holds, and which of them is the newest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from ...lms.people import Id, Person
from ...lms.system import Worksheets
from ...lms.systems import system_named
from ..storage.facts import Reply, Roster, Topic
from ..storage.log import Log
from ..storage.replies import Replies


@dataclass(frozen=True)
class Rosters:
    """These are the rosters in force. Where nothing orders two, the last passed is the later."""

    oldest_first: Sequence[Roster]
    known_orders: frozenset[tuple[str, str]]  # the ids of an older roster and of a newer one

    def is_known_older(self, one: Roster, other: Roster) -> bool:
        """Return whether a person, or the times in them, say that `one` is the older."""
        return (one.id, other.id) in self.known_orders

    @property
    def worksheets(self) -> list[Roster]:
        """Return those that state each student's progress, the oldest first."""
        return [roster for roster in self.oldest_first if roster.system]


def rosters_in(log: Log, replies: Replies) -> Rosters:
    """Return each roster once. Passing an old one again does not make it new."""
    by_id: dict[str, Roster] = {}
    for roster in log.facts(Roster):
        by_id.setdefault(roster.id, roster)
    as_passed = list(by_id.values())
    known_orders = set()
    for one in as_passed:
        for other in as_passed:
            if one is not other and _is_older(one, other, replies):
                known_orders.add((one.id, other.id))

    oldest_first = []
    while as_passed:
        oldest = _first_with_none_older(as_passed, known_orders)
        oldest_first.append(oldest)
        as_passed = [roster for roster in as_passed if roster is not oldest]
    return Rosters(oldest_first, frozenset(known_orders))


def _first_with_none_older(rosters: Sequence[Roster], orders: set[tuple[str, str]]) -> Roster:
    for roster in rosters:
        if not any((other.id, roster.id) in orders for other in rosters):
            return roster
    return rosters[0]  # what was said goes round in a circle


def _is_older(one: Roster, other: Roster, replies: Replies) -> bool:
    newer = replies.said(Topic.NEWER, *sorted([one.id, other.id]))
    if newer:
        return newer == other.id
    if not are_on_one_clock(one, other):
        return False
    return _shows_a_later_change(other, one) and not _shows_a_later_change(one, other)


def as_the_newest(roster: Roster, others: Sequence[Roster], replies: Replies) -> list[Reply]:
    """Return the facts which say that this roster is newer than those."""
    facts = []
    for other in others:
        pair = sorted([roster.id, other.id])
        if other.id != roster.id and replies.said(Topic.NEWER, *pair) != roster.id:
            facts.append(replies.new(Topic.NEWER, *pair, says=roster.id))
    return facts


def reader_of(worksheet: Roster) -> Worksheets:
    """Return how the system that wrote this worksheet has it read."""
    reader = system_named(worksheet.system).worksheets
    assert reader
    return reader


@cache
def rows_in(roster: Roster) -> frozenset[Person]:
    """Return its rows, to look one up."""
    return frozenset(roster.people)


@cache
def teams_in(roster: Roster) -> dict[tuple[str, ...], frozenset[Id]]:
    """Return the members of each group. These stay the same if it is renamed."""
    members = defaultdict(set)
    for row in roster.people:
        if row.groups:
            members[row.groups].add(row.ids[0])
    return {groups: frozenset(ids) for groups, ids in members.items()}


class _Change(NamedTuple):
    """When a student's work was last changed, and with whom they share it."""

    time: datetime
    team: frozenset[Id] | None


@cache
def _changes_in(roster: Roster) -> dict[Id, _Change]:
    """Return each student's last change."""
    changes = {}
    for row in roster.people if roster.system else ():
        changed = reader_of(roster).progress(row).changed
        if changed:
            changes[row.ids[0]] = _Change(changed, teams_in(roster).get(row.groups))
    return changes


def last_change_in(roster: Roster) -> datetime | None:
    """Return the latest time that a worksheet shows, on its own clock."""
    return max((change.time for change in _changes_in(roster).values()), default=None)


@cache
def in_the_same_group(one: Roster, other: Roster) -> set[Id]:
    """Return those whose times in two worksheets are of one submission, and so can be compared.

    A team that shows the time which another had has moved into that one's group.
    """
    ours, theirs = _changes_in(one), _changes_in(other)
    our_times = {change.time for change in ours.values()}
    their_times = {change.time for change in theirs.values()}
    found = set()
    for id in ours.keys() & theirs.keys():
        our, their = ours[id], theirs[id]
        has_anothers_time = our.time in their_times or their.time in our_times
        has_moved = our.team and our.time != their.time and has_anothers_time
        if our.team == their.team and not has_moved:
            found.add(id)
    return found


def are_on_one_clock(one: Roster, other: Roster) -> bool:
    """Return whether two worksheets give some student's change the very same time."""
    return not _changes_in(one).items().isdisjoint(_changes_in(other).items())


def _shows_a_later_change(one: Roster, other: Roster) -> bool:
    ours, theirs = _changes_in(one), _changes_in(other)
    return any(ours[id].time > theirs[id].time for id in in_the_same_group(one, other))
