"""Two adjustments that one sheet shows side by side are two, and neither corrects the other."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from ..marks.adjustments import apart, are_apart, versions_of
from ..storage.facts import Mark, Reply
from ..storage.replies import Replies
from .lines import SheetLine


def shown_apart(
    rows: Mapping[str, SheetLine], given: Sequence[Mark], replies: Replies, undone: Collection[str]
) -> Iterator[Reply]:
    """Yield a fact for each two of a student's adjustments that these rows first tell apart.

    `rows` are by the adjustment's identity, and `undone` has the ids of facts that were taken back.
    """
    versions = versions_of(given)
    held = sorted(on for on in rows if on in versions)
    for one, other in combinations(held, 2):
        if are_apart(versions[one], versions[other], replies):
            continue
        fact = apart(_first(versions[one]), _first(versions[other]), replies)
        is_edited = rows[one].is_edited or rows[other].is_edited
        if _tell_apart(rows[one], rows[other]) and (is_edited or fact.id not in undone):
            yield fact


def _first(versions: Sequence[Mark]) -> Mark:
    return min(versions, key=lambda mark: (len(mark.replaces), mark.id))


def _tell_apart(one: SheetLine, other: SheetLine) -> bool:
    """Return whether the rows settle both. That of one which waits is empty, and says nothing."""
    if one.erases or other.erases:
        return True
    return _is_settled(one) and _is_settled(other)


def _is_settled(line: SheetLine) -> bool:
    if line.text:
        return True
    carried = line.work.carried if line.work else ()
    return bool(carried) and all(mark.erases for mark in carried)
