"""Which adjustments of one student's total stand.

Each has an identity, its `on`, which it keeps when its amount or its comment is corrected.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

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
    markings = {}
    for on, its_versions in versions.items():
        markings[on] = marking_of(its_versions, is_current=lambda _: True)
    settled = dict(markings)
    for on, marking in markings.items():
        if not marking.mark or marking.waits:
            continue
        twins = _possible_twins(on, markings, versions)
        if twins:
            in_question = [*marking.heads, *twins]
            waits = flag(FlagKind.SECOND_OR_CORRECTION, question=ADJUSTMENT, marks=in_question)
            settled[on] = replace(marking, mark=None, waits=waits)
    return settled


def _possible_twins(
    on: str, markings: dict[str, Marking], versions: dict[str, list[Mark]]
) -> list[Mark]:
    """Return the marks of the student's other adjustments that may be the same as this one."""
    twins: list[Mark] = []
    for other, other_marking in markings.items():
        if other == on or _was_confirmed(markings[on], versions[other]):
            continue
        if not other_marking.mark:
            twins += _rewordings(markings[on], versions[other])
        elif _may_be_one(versions[on], versions[other]):
            twins += other_marking.heads
    return twins


def _may_be_one(ours: Sequence[Mark], theirs: Sequence[Mark]) -> bool:
    """Return whether one of two adjustments could have been meant to correct the other."""
    pairs = list(product(ours, theirs))
    for one, other in pairs:
        if one.on in other.beside or other.on in one.beside:
            return False  # one sheet had a row for each
    for one, other in pairs:
        same_sheet = one.sheet == other.sheet and one.by == other.by
        if same_sheet or one.mark == other.mark or _may_be_reworded(one.comment, other.comment):
            return True
    return False


def _may_be_reworded(comment: str, other: str) -> bool:
    """Return whether two comments share a word, or one of them has none."""
    words = set(gist(comment).split())
    other_words = set(gist(other).split())
    return not words or not other_words or not words.isdisjoint(other_words)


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
    for head in marking.heads:
        if any(mark.id in head.seen for mark in other):
            return True
    return False
