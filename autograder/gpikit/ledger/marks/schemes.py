"""How ticks turn into points. A mark is its ticks and an offset, and its points are derived.

`reports/templates/marking/rubric.js` does the same sums in the marker's browser.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...course.assignments.question import KINDS, Question
from ...course.assignments.rubric import Item
from ...course.homework import Homework
from ..flags.kinds import FlagKind
from ..storage.facts import Mark, Ticks

NO_FAULT = Item("right", 100, "No fault of its own")
ROUNDING = 0.011  # by which a browser's sum may differ from ours


@dataclass(frozen=True)
class Scheme:
    """A scheme says what can be ticked on one question, and what the ticks are worth."""

    points: float
    items: Sequence[Item]  # the rubric, or for code the kinds of deduction
    added: Sequence[Item] = ()  # by markers
    is_for_code: bool = False  # then one item is ticked, which says what is left

    @property
    def percents(self) -> dict[str, float]:
        """Return what each item is worth, by its id, with those that markers added."""
        return {item.id: item.percent for item in (*self.added, *self.items)}

    def today(self, ticks: Ticks) -> Ticks:
        """Return the ticks on today's items. An answer that met all of the rubric still does."""
        ticked = set(ticks.ticked)
        if self._is_full(ticks):
            ticked.update(item.id for item in self.items)
        return Ticks(
            ticked=tuple(id for id in self.percents if id in ticked),
            unticked=self._unticked(ticked),
            offset=ticks.offset,
        )

    def _is_full(self, ticks: Ticks) -> bool:
        """Return whether the marker ticked all of the rubric, and had no reservation."""
        if self.is_for_code or not ticks.ticked:
            return False
        if ticks.unticked or ticks.offset:
            return False
        return not any(item.id in ticks.ticked for item in self.added)

    def worth(self, ticks: Ticks) -> float:
        """Return the points that these ticks and their offset give today."""
        today = self.today(ticks)
        percent = sum(self.percents[id] for id in today.ticked)
        if not today.unticked and not self.is_for_code:
            # A rubric of thirds adds up to only 99.9%.
            percent += 100 - sum(item.percent for item in self.items)
        for_the_ticks = self._within_range(self.points * percent / 100)
        return self._within_range(for_the_ticks + ticks.offset)

    def _within_range(self, points: float) -> float:
        clamped = max(0, min(self.points, points))
        return round(clamped, 2) + 0.0  # always a float, and never -0.0

    def ticks_for(self, ticked: Iterable[str], mark: float | None) -> Ticks:
        """Return these ticks, with whatever offset makes them worth this mark, if there is one."""
        ticked = tuple(ticked)
        ticks = Ticks(ticked, self._unticked(ticked))
        if mark is None:
            return ticks
        offset = round(mark - self.worth(ticks), 2)
        if abs(offset) > ROUNDING:
            return replace(ticks, offset=offset)
        return ticks

    def _unticked(self, ticked: Container[str]) -> tuple[str, ...]:
        return tuple(item.id for item in self.items if item.id not in ticked)

    def ids_at(self, positions: Container[int]) -> list[str]:
        """Return the ids of the items at these places in the rubric, which count from 1."""
        ids = []
        for position, item in enumerate(self.items, start=1):
            if position in positions:
                ids.append(item.id)
        return ids

    def points_of(self, mark: Mark) -> float | None:
        """Return what a mark is worth today. One that cannot be carried over keeps its number."""
        if not mark.ticks or self.why_it_waits(mark):
            return mark.mark
        return self.worth(mark.ticks)

    def why_it_waits(self, mark: Mark) -> FlagKind | None:
        """Return why a mark cannot be carried over to today's rubric and points, if it cannot."""
        if self._has_other_points(mark):
            return FlagKind.POINTS_CHANGED
        ticks = mark.ticks
        # Full marks and a zero are verdicts on the whole answer.
        if not ticks or not ticks.ticked or self._is_full(ticks):
            return None
        if self.unseen_by(ticks) or self._lost_items(ticks):
            return FlagKind.RUBRIC_CHANGED
        return None

    def unseen_by(self, ticks: Ticks) -> list[Item]:
        """Return the items with a share that the marker of these ticks did not have."""
        seen = {*ticks.ticked, *ticks.unticked}
        return [item for item in self.items if item.percent and item.id not in seen]

    def _lost_items(self, ticks: Ticks) -> bool:
        """Return whether their worth depends on a ticked item that the rubric no longer has."""
        if self._is_full(ticks):
            return False
        return not set(ticks.ticked).issubset(self.percents)

    def _has_other_points(self, mark: Mark) -> bool:
        """Return whether it holds a number that was typed when the question had other points."""
        typed = mark.ticks.offset if mark.ticks else mark.mark
        ticked = mark.ticks.ticked if mark.ticks else ()
        began_as_a_number = any(item.is_typed and item.id in ticked for item in self.added)
        return (bool(typed) or began_as_a_number) and mark.out_of != self.points


def scheme_of(question: Question, added: Sequence[Item] = ()) -> Scheme:
    """Return the scheme of a question."""
    if question.kind == "written":
        in_rubric = {item.id for item in question.rubric}
        beyond_rubric = [item for item in added if item.id not in in_rubric]
        return Scheme(question.points, question.rubric, added=beyond_rubric)
    kinds = []
    for kind in ("slip", "rule", "misunderstanding"):
        left = round(100 * (1 - question.deductions[kind]), 4)
        kinds.append(Item(kind, left, KINDS[kind].capitalize()))
    return Scheme(question.points, [*kinds, NO_FAULT], is_for_code=True)


def schemes_of(homework: Homework, marks: Iterable[Mark]) -> Mapping[str, Scheme]:
    """Return each question's scheme, with the latest version of each item that markers added."""
    added: dict[str, list[Item]] = defaultdict(list)
    for mark in marks:
        added[mark.question].extend(mark.added)
    schemes = {}
    for question in homework.questions:
        schemes[question.id] = scheme_of(question, _latest_versions(added[question.id]))
    return schemes


def _latest_versions(items: Iterable[Item]) -> list[Item]:
    """Return the latest version of each item, in the order of their ids."""
    latest = {}
    for item in sorted(items, key=lambda item: (item.at, item.percent, item.text)):
        latest[item.id] = item
    return [latest[id] for id in sorted(latest)]
