"""What one edited row states, and how much of that the ledger has seen before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...common.names import name_of
from ...course.assignments.rubric import Item
from ...lms.people import Person
from ..marks.marking import Marking, marking_of, names
from ..marks.schemes import Scheme
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, QUIZ, Mark, Ticks, person_name
from .lines import ERASE, Sheet, SheetLine
from .rubric_cells import positions_in, ticks_in


@dataclass(frozen=True)
class Entry:
    """An entry is an edited row, with the student, the attempt and the answer that it is about."""

    line: SheetLine
    sheet: Sheet
    standing: Standing | None  # None if it is on work that no student here has
    attempt: str
    on: str
    scheme: Scheme | None  # an adjustment and a quiz have none
    listed_with: tuple[float, ...] = ()  # see `Mark`

    @property
    def seen(self) -> tuple[str, ...]:
        """Return the ids of the marks that the ledger had when the kit wrote this row."""
        return self.line.work.seen if self.line.work else ()

    @property
    def version(self) -> str:
        """Return a name for its row as the kit wrote it, which is another after each new mark."""
        return name_of(self.seen) if self.seen else ""

    @property
    def points(self) -> float:
        """Return what its mark is out of. Only the page and a quiz's row say so reliably."""
        line = self.line
        if line.out_of and (line.at or line.question == QUIZ):
            return line.out_of
        return self.scheme.points if self.scheme else 0

    def on_its_answer(self, given: Sequence[Mark]) -> list[Mark]:
        """Return the marks on the same answer, or the other versions of the same adjustment."""
        standing = self.standing
        if standing and standing.attempt and self.scheme:
            is_that_attempt = standing.attempt.id == self.attempt
            if is_that_attempt and self.on == standing.answer_to(self.line.question):
                return [mark for mark in given if standing.is_current(mark)]
        return [mark for mark in given if mark.on == self.on]

    def with_its_number(self, given: Sequence[Mark]) -> list[Mark]:
        """Return the marks whose number, or word, the row only says again."""
        stated = self._stated
        if not stated.decides:
            return []
        # On the page, a row's last version has its number if only the comment has changed.
        versions = (self.line.at, *self.line.replaces[-1:])
        found = []
        for mark in self._from_such_a_row(given):
            same_number = (mark.says, mark.listed_with) == (stated.says, stated.listed_with)
            same_ticks = not stated.ticks or _ticked(mark) == _ticked(stated)
            same_points = not self.line.at or mark.out_of == stated.out_of
            is_this_row = mark.at in versions or not self.line.work
            # Ticks with no number are worth what the rubric of the day makes them.
            if is_this_row and same_ticks and same_points and (same_number or self._is_only_ticks):
                found.append(mark)
        return found

    def with_its_comment(self, given: Sequence[Mark]) -> list[Mark]:
        """Return the marks from rows like this one that have its comment."""
        line = self.line
        found = []
        for mark in self._from_such_a_row(given):
            is_this_row = mark.at == line.at or not line.work
            if is_this_row and (not line.comment or mark.comment == self._stated.comment):
                found.append(mark)
        return found

    def _from_such_a_row(self, given: Sequence[Mark]) -> list[Mark]:
        """Return the marks that rest on what this row does. A typed row rests on none."""
        if not self.line.work:
            pool = given if self.scheme else self.on_its_answer(given)
            return [mark for mark in pool if mark.typed or self.line.question == ADJUSTMENT]
        on_its_answer = self.on_its_answer(given)
        shown = {mark.id for mark in on_its_answer}.intersection(self.seen)
        unseen = [mark for mark in on_its_answer if mark.id not in self.seen]
        return [mark for mark in unseen if shown <= set(mark.replaces)]

    def only_its_comment(self) -> "Entry":
        """Return the entry without its number and its ticks."""
        return replace(self, line=replace(self.line, text="", rubric="", is_pending=False))

    def mark(self, given: Sequence[Mark], also_replaced: Collection[str] = ()) -> Mark:
        """Return the mark that it states. It replaces what its row names, and `also_replaced`."""
        line = self.line
        stated = self._stated
        replaces = tuple(sorted({*self.seen, *line.replaces, *also_replaced}))
        stated = replace(stated, replaces=replaces)
        if not line.at:  # the marking page states the whole row
            stated = self._with_what_it_leaves(stated, given)
        whose = person_name(stated.person) or stated.attempt
        says = [stated.says, line.comment, line.rubric, line.by, line.at, self.listed_with]
        id = name_of("Mark", whose, line.question, self.on, says, self.points, replaces)
        return replace(stated, id=id)

    def _with_what_it_leaves(self, stated: Mark, given: Sequence[Mark]) -> Mark:
        """Return the mark with what the row showed and leaves alone. An empty cell is no edit."""
        shown = []
        if self.line.work:
            shown = [mark for mark in self.on_its_answer(given) if names(stated, mark)]
        before = self._marking_of(shown)
        if before.waits and stated.decides:
            before = self._the_chosen_one(before, stated)
        comment = stated.comment
        if not self.line.comment:
            comment = before.comment
        if stated.erases:
            comment = ""
        ticks = stated.ticks
        if not ticks and stated.mark is not None and stated.mark == before.mark:
            ticks = before.ticks
        added = self._added_among(ticks)
        return replace(stated, comment=comment, ticks=ticks, added=added, line=before.line)

    def _the_chosen_one(self, before: Marking, stated: Mark) -> Marking:
        """Return, of marks that conflict, those whose number has been typed."""
        if len(before.in_question) < 2:
            return before
        ids = {mark.id for mark in before.in_question if mark.says == stated.says}
        return self._marking_of([mark for mark in before.heads if mark.id in ids])

    def _marking_of(self, marks: Sequence[Mark]) -> Marking:
        standing = self.standing
        if standing and standing.attempt and standing.attempt.id == self.attempt:
            return marking_of(marks, scheme=self.scheme, line_of=standing.line_of)
        return marking_of(marks, scheme=self.scheme)

    @cached_property
    def _stated(self) -> Mark:
        """Return what the row's own cells say."""
        line = self.line
        ticks = self._ticks()
        number = line.mark
        if ticks and self.scheme and self._is_only_ticks:
            number = replace(self.scheme, points=self.points).worth(ticks)
        person = self._person()
        return Mark(
            attempt="" if person else self.attempt,
            person=person,
            question=line.question,
            on=self.on,
            mark=number,
            word=line.word,
            comment="" if line.comment.lower() == ERASE else line.comment,
            out_of=self.points,
            ticks=ticks,
            added=line.added,
            line=line.place,
            overrides=self._judges_share(),
            listed_with=self.listed_with,
            typed=not line.work,
            at=line.at,
            student=line.name,
            source=self.sheet.source,
            by=line.by,
            sheet=self.sheet.name,
        )

    @property
    def says(self) -> tuple[str, float | None]:
        """Return its word and its number, as `Mark.says` does."""
        return self._stated.says

    @property
    def _is_only_ticks(self) -> bool:
        return bool(self.line.rubric) and not self.line.text

    def _person(self) -> Person | None:
        """Return the person whom the mark belongs to, or None if it belongs to an attempt."""
        if not self.standing or (self.attempt and self.scheme):
            return None
        if self.line.question == QUIZ:
            return self.standing.student.person  # an attempt may yet be assigned to someone else
        return self.standing.person

    def _ticks(self) -> Ticks | None:
        line = self.line
        if self.scheme is None or line.word or not line.rubric:
            return None
        positions = positions_in(line.rubric)
        if positions:
            as_its_marker_had_it = replace(self.scheme, points=self.points)
            return as_its_marker_had_it.ticks_for(self.scheme.ids_at(positions), line.mark)
        return ticks_in(line.rubric, line.added, line.mark, self.points)

    def _added_among(self, ticks: Ticks | None) -> tuple[Item, ...]:
        if not ticks or not self.scheme:
            return ()
        return tuple(item for item in self.scheme.added if item.id in ticks.ticked)

    def _judges_share(self) -> float | None:
        """Return the per cent that the checks gave the marked answer, if they judged it."""
        marked = self.standing.own_attempt(self.attempt) if self.standing else None
        if not marked:
            return None
        result = marked.verdict.questions.get(self.line.question)
        return result.score(100) if result else None


def _ticked(mark: Mark) -> set[str]:
    return set(mark.ticks.ticked) if mark.ticks else set()
