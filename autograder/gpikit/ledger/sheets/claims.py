"""The mark that one edited row states, and whether the ledger has it already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...common.names import name_of
from ...course.rubric import Item
from ...lms.people import Person
from ..facts import ADJUSTMENT, Mark, Ticks, person_name
from ..marks import Marking, comes_after, heads_of, marking_of
from ..schemes import Scheme
from ..standing import Standing
from .lines import ERASE, SheetLine, is_named_like_own_sheet
from .rubric_cells import positions_in, ticks_in


@dataclass(frozen=True)
class Claim:
    """A claim is an edited row, with what it is about and what was said of that before."""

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
        """Return what the question was worth for its marker. Only the page says so reliably."""
        if self.line.at and self.line.out_of:
            return self.line.out_of
        return self.scheme.points if self.scheme else 0

    @property
    def seen(self) -> tuple[str, ...]:
        """Return the ids of the marks that the ledger had when the kit wrote this row."""
        return self.line.work.seen if self.line.work else ()

    @property
    def on_this_answer(self) -> list[Mark]:
        """Return the marks on the same answer, or the earlier versions of the same adjustment."""
        if self.standing and self._is_on_what_counts(self.standing):
            return [mark for mark in self.given if self.standing.is_current(mark)]
        return [mark for mark in self.given if mark.on == self.on]

    def _is_on_what_counts(self, standing: Standing) -> bool:
        """Return whether the row is on an answer in the attempt that counts for this student."""
        if self.line.question == ADJUSTMENT or not standing.attempt:
            return False
        is_that_attempt = standing.attempt.id == self.attempt
        return is_that_attempt and self.on == standing.answer_to(self.line.question)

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
        before = self._marking_before(heads)
        person = self._person()
        attempt = "" if person else self.attempt
        whose = person_name(person) if person else attempt
        says = [line.mark, line.erases, line.comment, line.rubric, line.by.casefold(), line.at]
        out_of, overrides = self._basis(heads)
        ticks = self._ticks(before)
        if line.at:  # the marking page states the whole row
            added = line.added
            place = line.place
        else:
            added = self._added_among(ticks)
            place = before.line
        return Mark(
            id=name_of("Mark", whose, line.question, self.on, says, self.points, self.seen),
            attempt=attempt,
            person=person,
            question=line.question,
            on=self.on,
            mark=line.mark,
            comment=self._comment(before),
            out_of=out_of,
            ticks=ticks,
            added=added,
            line=place,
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

    def _marking_before(self, heads: Sequence[Mark]) -> Marking:
        """Return what the row showed before it was edited. A typed row starts from what stands."""
        shown = heads
        if self.line.work:
            shown = [mark for mark in self.on_this_answer if mark.id in self.seen]
        return marking_of(shown, is_current=lambda _: True, scheme=self.scheme)

    def _comment(self, before: Marking) -> str:
        """Return the row's comment, or else the one before, unless the row erases it."""
        comment = self.line.comment or before.comment
        if comment.lower() == ERASE:
            return ""
        # The marking page states the whole row. In a spreadsheet, an old comment is left over.
        if self.line.erases and not self.line.at:
            return ""
        return comment

    def _person(self) -> Person | None:
        """Return the person whom the mark belongs to, or None if it belongs to an attempt."""
        is_on_an_attempt = self.attempt and self.line.question != ADJUSTMENT
        if is_on_an_attempt or not self.standing:
            return None
        return self.standing.person

    def _ticks(self, before: Marking) -> Ticks | None:
        """Return the ticks that the row states, or that stay because its number has not changed."""
        line = self.line
        if self.scheme is None or line.mark is None:
            return None
        positions = positions_in(line.rubric)
        if positions:
            as_its_marker_had_it = replace(self.scheme, points=self.points)
            return as_its_marker_had_it.ticks_at(positions, line.mark)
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
        if not line.work and line.mark is not None:
            for head in heads:
                if head.mark == line.mark:
                    return line.out_of or head.out_of, head.overrides
        return self.points, self._judges_share()

    def _judges_share(self) -> float | None:
        """Return the per cent that the checks gave the marked answer, if they judged it."""
        if not self.standing:
            return None
        marked = self.standing.own_attempt(self.attempt)
        if not marked:
            return None
        result = marked.verdict.questions.get(self.line.question)
        return result.score(100) if result else None

    def _corrected(self, heads: Sequence[Mark]) -> tuple[str, ...]:
        """Return what the row replaces without having shown it, with all that that replaced."""
        line = self.line
        ids: set[str] = set()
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
        is_anyones = is_named_like_own_sheet(self.sheet) and self.line.work
        return earlier.sheet == self.sheet and not is_anyones


def _says_as_much(mark: Mark, line: SheetLine) -> bool:
    """Return whether a mark says all that a row does. An empty cell says nothing."""
    if mark.erases != line.erases or line.mark not in (None, mark.mark):
        return False
    if not line.comment:
        return True
    if line.comment.lower() == ERASE:
        return not mark.comment
    return line.comment == mark.comment


def _is_the_same(held: Mark, stated: Mark) -> bool:
    same_marker = (held.by.casefold(), held.at) == (stated.by.casefold(), stated.at)
    same_points = not stated.decides or (held.mark, held.erases) == (stated.mark, stated.erases)
    return same_marker and same_points and held.comment == stated.comment
