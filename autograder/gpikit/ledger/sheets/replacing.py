"""Which marks the rows of one sheet add on one answer, one adjustment or one student's quiz.

A mark replaces only the marks that it names. A row that the kit wrote names those that it showed,
and a row that the ledger has seen before says nothing new. Two things name more:

- The folder's own sheet is one person's. It may stay open, and be saved again. So a row in it
  replaces what the same row said before.
- With --latest, a person says that the sheet's new rows replace whatever stands.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...common.names import name_of
from ..marks.marking import heads_of, names
from ..storage.facts import Mark
from .entries import Entry
from .lines import ERASE, SheetLine


@dataclass(frozen=True)
class Authority:
    """This says what a sheet's rows replace besides the marks that they name."""

    # If it is the folder's own: by the id of each mark that came from it, that row's `version`.
    said_before: Mapping[str, str] = field(default_factory=dict)
    is_latest: bool = False
    # The marks that a quiz's typed sheet of this name gave. Losing one raises a question, no more.
    gave_before: Collection[str] = ()

    def from_the_same_row(self, entry: Entry, marks: Sequence[Mark]) -> list[Mark]:
        """Return those of the marks that this sheet gave while it had this very row."""
        return [mark for mark in marks if self.said_before.get(mark.id) == entry.version]


class Added(NamedTuple):
    """What some rows add, and those of them whose marks have been replaced since."""

    marks: list[Mark]
    outdated: list[SheetLine]


def added_by(entries: Sequence[Entry], given: Sequence[Mark], authority: Authority) -> Added:
    """Return what these rows add. There are several only where a quiz was sat more than once."""
    on_the_answer = entries[0].on_its_answer(given)
    heads = heads_of(on_the_answer)
    repeats = [entry.with_its_number(given) for entry in entries]
    if authority.is_latest and len(entries) > 1 and not all(repeats):
        # A new attempt must not win only because the others were seen, and replaced, before.
        repeats = [[mark for mark in marks if mark in heads] for marks in repeats]
    repeated = {mark.id for marks in repeats for mark in marks}
    its_own = authority.from_the_same_row(entries[0], on_the_answer)
    others = [mark for mark in heads if mark.id not in repeated]

    added = Added([], [])
    for entry, same_number in zip(entries, repeats, strict=True):
        # To be absent from one sitting, or not yet graded in it, says nothing of another.
        is_latest = authority.is_latest and entry.line.word not in ("absent", "pending")
        standing = [mark for mark in same_number if mark in heads]
        if not same_number and entry.says != ("", None):
            earlier = [mark for mark in its_own if mark.id not in repeated]
            if is_latest:
                earlier += others
            if heads or not entry.line.erases or entry.line.work:
                added.marks.append(entry.mark(given, _with_all_before(earlier)))
            if entry.line.word == "absent" and _has_sat_it(heads, but=added.marks[-1]):
                added.outdated.append(entry.line)
        elif standing and is_latest and any(mark.decides for mark in others):
            added.marks.append(entry.mark(given, _with_all_before([*standing, *others])))
        elif same_number and not standing and _was_corrected(same_number, heads, its_own):
            added.marks.append(going_back(entry, given, heads))
        elif _has_a_new_comment(entry, given, heads, its_own):
            is_an_order = is_latest or entry.line.comment.lower() == ERASE
            earlier = list(its_own)
            if is_an_order and not entry.line.at:
                earlier += heads
            added.marks.append(entry.only_its_comment().mark(given, _with_all_before(earlier)))
        elif same_number and not entry.line.at and not _stands(entry, heads):
            added.outdated.append(entry.line)
    return added


def _with_all_before(marks: Sequence[Mark]) -> set[str]:
    """Return these marks' ids and all that they name, so that undoing one brings none back."""
    ids = set()
    for mark in marks:
        ids |= {mark.id, *mark.replaces}
    return ids


def _has_sat_it(heads: Sequence[Mark], but: Mark) -> bool:
    """Return whether a quiz has a number that this mark does not replace."""
    return any(head.mark is not None and not names(but, head) for head in heads)


def _stands(entry: Entry, heads: Sequence[Mark]) -> bool:
    return any(head.says == entry.says for head in heads)


def _was_corrected(marks: Sequence[Mark], heads: Sequence[Mark], its_own: Sequence[Mark]) -> bool:
    """Return whether the folder's own sheet has itself put another number in place of these."""
    if any(head.says == marks[0].says for head in heads):
        return False
    for head in heads:
        if head in its_own and head.decides and any(names(head, mark) for mark in marks):
            return True
    return False


def going_back(entry: Entry, given: Sequence[Mark], heads: Sequence[Mark]) -> Mark:
    """Return a new mark for a row that says again what its own sheet had corrected.

    That is a change of mind, or an old copy saved over the new one. The mark does not replace the
    correction, so a person is asked.
    """
    mark = entry.mark(given)
    id = name_of(mark.id, [head.id for head in heads])
    return replace(mark, id=id, sheet=f"{mark.sheet}, now back at an earlier mark")


def moved_away(mark: Mark, what_its_sheet_does: str) -> Mark:
    """Return an erasure that does not replace this mark, so that a person is asked."""
    return replace(
        mark,
        id=name_of("moved away", mark.id),
        mark=None,
        word="erase",
        comment="",
        replaces=(),
        sheet=f"{mark.sheet}, which now {what_its_sheet_does}",
    )


def _has_a_new_comment(
    entry: Entry, given: Sequence[Mark], heads: Sequence[Mark], its_own: Sequence[Mark]
) -> bool:
    """Return whether a row whose number is not new, or that has none, says anything else."""
    line = entry.line
    if not line.at and (not line.comment or line.erases):
        return False
    same_comment = entry.with_its_comment(given)
    if line.comment.lower() == ERASE and not line.work:
        return any(head.comment for head in heads) and not any(map(_is_a_comment, same_comment))
    for mark in same_comment:
        is_reworded_here = any(names(other, mark) for other in its_own if not other.decides)
        if not is_reworded_here:
            return False
    return True


def _is_a_comment(mark: Mark) -> bool:
    return not mark.decides
