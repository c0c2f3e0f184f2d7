"""Which adjustments of one student's total stand.

Each has an identity, its `on`, which it keeps when its amount or its comment is corrected.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .facts import ADJUSTMENT, OWN_SHEET, Mark
from .flags import FlagKind, flag
from .marks import Marking, marking_of


def gist(comment: str) -> str:
    """Return a comment's words, without their case or what stands between them."""
    return " ".join(re.findall(r"\w+", comment.casefold()))


def adjustments_of(marks: Sequence[Mark]) -> dict[str, Marking]:
    """Return each adjustment by its identity. Two that may be one and the same both wait."""
    versions = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.on):
        versions[mark.on].append(mark)
    markings = {on: marking_of(own, lambda _: True) for on, own in versions.items()}
    giving_points = [on for on, marking in markings.items() if marking.mark]
    settled = dict(markings)
    for on in giving_points:
        twins: list[Mark] = []
        for other in markings:
            if other == on or _was_confirmed(markings[on], versions[other]):
                continue
            if other in giving_points and _may_be_one(versions[on], versions[other]):
                twins += markings[other].heads
            elif other not in giving_points:
                twins += _rewordings(markings[on], versions[other])
        if twins and not markings[on].waits:
            marks = [*markings[on].heads, *twins]
            waits = flag(FlagKind.SECOND_OR_CORRECTION, question=ADJUSTMENT, marks=marks)
            settled[on] = replace(markings[on], mark=None, waits=waits)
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


def _rewordings(marking: Marking, erased: Sequence[Mark]) -> list[Mark]:
    """Return the rows of an erased adjustment that this one may be, with its comment reworded."""
    found = []
    for head in marking.heads:
        for mark in erased:
            is_same_row = head.typed and (head.sheet, head.mark) == (mark.sheet, mark.mark)
            # In the kit's own sheet, a row that was merged is not there to be reworded.
            if is_same_row and head.sheet != OWN_SHEET and mark.on not in head.beside:
                found.append(mark)
    return found


def _was_confirmed(marking: Marking, other: Sequence[Mark]) -> bool:
    """Return whether a person entered this amount with the other adjustment before them."""
    return any(mark.id in head.seen for head in marking.heads for mark in other)
