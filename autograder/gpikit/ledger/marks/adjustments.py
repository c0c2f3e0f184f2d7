"""Which adjustments of one student's total stand.

Each has an identity, its `on`, which it keeps when its amount or its comment is corrected. A row
that a person adds names none, so it may be a second adjustment or the correction of an earlier one.
Two adjustments both count once a sheet has shown them side by side, or a person has said so.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from ..flags.kinds import FlagKind
from ..storage.facts import Mark, Reply, Topic
from ..storage.replies import YES, Replies
from .marking import Marking, marking_of


def adjustments_of(marks: Sequence[Mark], replies: Replies) -> dict[str, Marking]:
    """Return each adjustment by its identity. Two that may be one and the same both wait."""
    versions = versions_of(marks)
    markings = {on: marking_of(its_versions) for on, its_versions in versions.items()}
    settled = dict(markings)
    for on, marking in markings.items():
        if marking.waits or not marking.mark:
            continue
        twins: list[Mark] = []
        for other, other_marking in markings.items():
            is_open = other != on and not are_apart(versions[on], versions[other], replies)
            if is_open and not other_marking.waits:
                twins += other_marking.heads[:1]
        if twins:
            in_question = [marking.heads[0], *twins]
            waits = FlagKind.SECOND_OR_CORRECTION
            settled[on] = replace(marking, mark=None, waits=waits, in_question=in_question)
    return settled


def versions_of(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    """Return the marks of each adjustment, by its identity."""
    versions = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.on):
        versions[mark.on].append(mark)
    return dict(versions)


def are_apart(ours: Iterable[Mark], theirs: Iterable[Mark], replies: Replies) -> bool:
    """Return whether the adjustments with these versions are known to be two."""
    for one, other in product(ours, theirs):
        if replies.said(Topic.APART, *sorted([one.id, other.id])):
            return True
    return False


def apart(one: Mark, other: Mark, replies: Replies) -> Reply:
    """Return the fact that these are versions of two adjustments, and not of one."""
    return replies.new(Topic.APART, *sorted([one.id, other.id]), says=YES)
