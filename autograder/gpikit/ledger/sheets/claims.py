"""The mark that one edited row states, and whether the ledger has it already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...common.names import name_of
from ...course.rubric import Item
from ..facts import ADJUSTMENT, OWN_SHEET, Mark, Ticks, person_name
from ..marks import Marking, comes_after, heads_of, marking_of
from ..schemes import Scheme
from ..standing import Standing
from .lines import ERASE, SheetLine
from .rubric_cells import positions_in, ticks_in


@dataclass(frozen=True)
class Claim:
    """An edited row, with what it is about and what has been said of that before."""

    line: SheetLine
    sheet: str
    saved: float
    standing: Standing | None  # None if it is on work that no student here has
    attempt: str
    on: str
    scheme: Scheme | None  # an adjustment has none
    given: Sequence[Mark]  # on this question, to this student, in force

    @property
    def points(self) -> float:
        """What the question was worth for its marker. Only the page says so reliably."""
        if self.line.at and self.line.out_of:
            return self.line.out_of
        return self.scheme.points if self.scheme else 0

    @property
    def seen(self) -> tuple[str, ...]:
        return self.line.work.seen if self.line.work else ()

    @property
    def on_this_answer(self) -> list[Mark]:
        """The marks on the same answer, or the earlier versions of the same adjustment."""
        if self.line.question == ADJUSTMENT:
            return [mark for mark in self.given if mark.on == self.on]
        standing = self.standing
        counts = standing and standing.attempt and standing.attempt.id == self.attempt
        if standing and counts and self.on == standing.answer_to(self.line.question):
            return [mark for mark in self.given if standing.is_current(mark)]
        return [mark for mark in self.given if mark.on == self.on]

    def repeats(self) -> list[Mark]:
        """Return the marks that the ledger holds and that this row only says again."""
        line = self.line
        if not line.work:
            # It cannot say what it is based on, so any earlier mark may be what it repeats.
            earlier = self.on_this_answer if line.question == ADJUSTMENT else self.given
            return [mark for mark in earlier if _says_as_much(mark, line)]
        stated = self.mark()
        replaced = {mark.id for mark in self.on_this_answer}.intersection(self.seen)
        found = []
        for mark in self.on_this_answer:
            replaces_as_much = replaced <= {*mark.seen, *mark.corrects}
            if mark.id not in self.seen and replaces_as_much and _is_the_same(mark, stated):
                found.append(mark)
        return found

    def mark(self) -> Mark:
        """Return the mark that it states. Its id depends on the row, and not on the ledger."""
        line = self.line
        heads = heads_of(self.on_this_answer)
        if line.work:
            shown = [mark for mark in self.on_this_answer if mark.id in self.seen]
        else:
            shown = heads
        before = marking_of(shown, lambda _: True, self.scheme)
        comment = line.comment or before.comment
        # The marking page states the whole row. In a spreadsheet, an old comment is left over.
        if comment.lower() == ERASE or (line.erases and not line.at):
            comment = ""
        person = self.standing.person if self.standing else None
        if self.attempt and line.question != ADJUSTMENT:
            person = None
        whose = person_name(person) or self.attempt
        says = [line.mark, line.erases, line.comment, line.rubric, line.by.casefold(), line.at]
        out_of, overrides = self._basis(heads)
        ticks = self._ticks(before)
        return Mark(
            id=name_of("Mark", whose, line.question, self.on, says, self.points, self.seen),
            attempt="" if person else self.attempt,
            person=person,
            question=line.question,
            on=self.on,
            mark=line.mark,
            comment=comment,
            out_of=out_of,
            ticks=ticks,
            added=line.added if line.at else self._added_among(ticks),
            line=line.place if line.at else before.line,
            erases=line.erases,
            overrides=overrides,
            seen=self.seen,
            corrects=self._corrected(heads),
            typed=not line.work,
            by=line.by,
            at=line.at,
            student=line.name,
            sheet=self.sheet,
            saved=self.saved,
        )

    def _ticks(self, before: Marking) -> Ticks | None:
        """Return the ticks that the row states, or that stay because its number has not changed."""
        line, scheme = self.line, self.scheme
        if scheme is None or line.mark is None:
            return None
        if positions := positions_in(line.rubric):
            return replace(scheme, points=self.points).ticks_at(positions, line.mark)
        if line.rubric or line.at:
            return ticks_in(line.rubric, line.added, line.mark, self.points)
        return before.ticks if line.mark == before.mark else None

    def _added_among(self, ticks: Ticks | None) -> tuple[Item, ...]:
        if not ticks or not self.scheme:
            return ()
        return tuple(item for item in self.scheme.added if item.id in ticks.ticked)

    def going_back(self, repeats: Sequence[Mark]) -> Mark | None:
        """Return a new mark if this sheet says again what the same sheet had since corrected.

        That is a change of mind, or an old copy saved over the new one. The new mark replaces
        nothing, so the two wait for a person.
        """
        heads = heads_of(self.on_this_answer)
        if self.line.at or any(mark in heads for mark in repeats):
            return None
        for head in heads:
            corrected_it = any(mark.id in head.corrects for mark in repeats)
            if corrected_it and head.sheet == self.sheet and head.mark != self.line.mark:
                return self.as_rival_of(head)
        return None

    def as_rival_of(self, head: Mark) -> Mark:
        """Return the row's mark as a new one that does not replace `head`, and so conflicts."""
        mark = self.mark()
        return replace(mark, id=name_of(mark.id, head.id), corrects=())

    def _basis(self, heads: Sequence[Mark]) -> tuple[float, float | None]:
        """Return what the mark is out of, and the checks' share that it overrides.

        A typed row whose number stands already shows no sign that its marker has looked again.
        """
        line = self.line
        for head in heads:
            if not line.work and line.mark is not None and head.mark == line.mark:
                return line.out_of or head.out_of, head.overrides
        return self.points, self._judges_share()

    def _judges_share(self) -> float | None:
        marked = self.standing.own_attempt(self.attempt) if self.standing else None
        result = marked.verdict.questions.get(self.line.question) if marked else None
        return result.score(100) if result else None

    def _corrected(self, heads: Sequence[Mark]) -> tuple[str, ...]:
        """Return what the row replaces without having shown it, with all that that replaced."""
        line, ids = self.line, set[str]()
        for head in heads:
            # Only a new mark can differ from another. A comment goes with the mark that stands.
            agrees = not line.work and (not line.text or head.mark in (None, line.mark))
            is_timed = bool(line.at and head.at)  # the times say which of two is the later
            if agrees or (self._is_same_hand(head) and not is_timed):
                ids.add(head.id)
                ids.update(mark.id for mark in self.given if comes_after(head, mark))
        return tuple(sorted(ids.difference(self.seen)))

    def _is_same_hand(self, earlier: Mark) -> bool:
        """Return whether the row corrects its own marker's earlier mark, and so is no conflict."""
        if self.line.by or earlier.by:
            # A file that is older than the one which was merged before it corrects nothing.
            is_no_older = earlier.sheet == self.sheet or self.saved >= earlier.saved
            return self.line.by.casefold() == earlier.by.casefold() and is_no_older
        # Anyone's copy of the kit's sheet has this name. A row that was added is no copy.
        is_anyones = self.sheet.rpartition("/")[2] == OWN_SHEET and self.line.work
        return earlier.sheet == self.sheet and not is_anyones


def _says_as_much(mark: Mark, line: SheetLine) -> bool:
    same_points = mark.erases == line.erases and line.mark in (None, mark.mark)
    comment = "" if line.comment.lower() == ERASE else line.comment
    return same_points and (not line.comment or comment == mark.comment)


def _is_the_same(held: Mark, stated: Mark) -> bool:
    same_marker = (held.by.casefold(), held.at) == (stated.by.casefold(), stated.at)
    same_points = not stated.decides or (held.mark, held.erases) == (stated.mark, stated.erases)
    return same_marker and same_points and held.comment == stated.comment
