"""Which adjustments of one student's total stand.

Each has an identity, its `on`, which it keeps when its amount or its comment is corrected.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .facts import ADJUSTMENT, Mark
from .flags import Kind, flag
from .marks import Entry, entry_of


def gist(comment: str) -> str:
    """Return a comment's words, without their case or what stands between them."""
    return " ".join(re.findall(r"\w+", comment.casefold()))


def adjustments_of(marks: Sequence[Mark]) -> dict[str, Entry]:
    """Return each adjustment by its identity. Two that may be one and the same both wait."""
    versions = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.on):
        versions[mark.on].append(mark)
    entries = {on: entry_of(own, lambda _: True) for on, own in versions.items()}
    giving_points = [on for on, entry in entries.items() if entry.mark]
    settled = dict(entries)
    for on in giving_points:
        twins: list[Mark] = []
        for other in giving_points:
            if other != on and _may_be_one(versions[on], versions[other]):
                if not _was_confirmed(entries[on], versions[other]):
                    twins += entries[other].heads
        if twins and not entries[on].waits:
            marks = [*entries[on].heads, *twins]
            waits = flag(Kind.SECOND_OR_CORRECTION, question=ADJUSTMENT, marks=marks)
            settled[on] = replace(entries[on], mark=None, waits=waits)
    return settled


def _may_be_one(ours: Sequence[Mark], theirs: Sequence[Mark]) -> bool:
    """Return whether one of two adjustments could have been meant to correct the other."""
    pairs = [(one, other) for one in ours for other in theirs]
    if any(one.on in other.beside or other.on in one.beside for one, other in pairs):
        return False  # one sheet had a row for each
    for one, other in pairs:
        same_sheet = one.sheet == other.sheet and one.by == other.by
        words, other_words = set(gist(one.comment).split()), set(gist(other.comment).split())
        may_be_reworded = not words or not other_words or not words.isdisjoint(other_words)
        if same_sheet or one.mark == other.mark or may_be_reworded:
            return True
    return False


def _was_confirmed(entry: Entry, other: Sequence[Mark]) -> bool:
    """Return whether a person entered this amount with the other adjustment before them."""
    return any(mark.id in head.seen for head in entry.heads for mark in other)
