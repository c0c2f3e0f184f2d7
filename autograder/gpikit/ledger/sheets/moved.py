"""Noticing a mark that a sheet has moved from one student's row to another's.

An empty cell erases nothing, so both students would have the mark. Two markers' sheets differ in
just that way, though. So a person is asked only where one sheet seems a later version of the other.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from ..storage.facts import Mark


def moved_from_an_earlier_version(
    lacking: Sequence[Mark], gained: Sequence[Mark], name: str, repeated: Collection[str]
) -> list[Mark]:
    """Return those of the marks that a sheet lacks whose like it now gives to another student.

    `name` is its own, and `repeated` has those of the sheets whose marks it says again.
    """
    by_sheet = defaultdict(list)
    for mark in lacking:
        by_sheet[mark.sheet].append(mark)
    moved = []
    for sheet, marks in by_sheet.items():
        has_moved_them_all = _likes(marks) <= _likes(gained)
        if sheet in repeated or (sheet == name and has_moved_them_all):
            moved += with_a_like(marks, gained)
    return moved


def with_a_like(marks: Sequence[Mark], others: Sequence[Mark]) -> list[Mark]:
    """Return the marks whose number, on the same question, is among the others."""
    likes = _likes(others)
    return [mark for mark in marks if (mark.question, mark.says) in likes]


def _likes(marks: Sequence[Mark]) -> Counter[tuple[str, object]]:
    return Counter((mark.question, mark.says) for mark in marks)
