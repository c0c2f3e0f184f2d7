"""How ticks turn into points. A mark is its ticks and an offset, and its points are derived.

`reports/templates/marking_rubric.js` does the same sums in the marker's browser.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..course.homework import Homework
from ..course.rubric import Item
from ..course.spec import KINDS, Question
from .facts import Mark, Ticks
from .flags import Flag, FlagKind, flag

NO_FAULT = Item("right", 100, "No fault of its own")
ROUNDING = 0.011  # by which a browser's sum may differ from ours


@dataclass(frozen=True)
class Scheme:
    """What can be ticked on one question."""

    points: float
    items: Sequence[Item]  # the rubric, or for code the kinds of deduction
    added: Sequence[Item] = ()  # by markers
    is_for_code: bool = False  # then one item is ticked, which says what is left

    @property
    def percents(self) -> dict[str, float]:
        return {item.id: item.percent for item in (*self.added, *self.items)}

    def today(self, ticks: Ticks) -> Ticks:
        """Return the ticks on today's items. An answer that met all of the rubric still does."""
        ticked = set(ticks.ticked)
        if self._is_full(ticks):
            ticked.update(item.id for item in self.items)
        return Ticks(
            ticked=tuple(id for id in self.percents if id in ticked),
            unticked=tuple(item.id for item in self.items if item.id not in ticked),
            offset=ticks.offset,
        )

    def _is_full(self, ticks: Ticks) -> bool:
        """Return whether the marker ticked all of the rubric, and had no reservation."""
        has_an_added_item = any(item.id in ticks.ticked for item in self.added)
        is_all = bool(ticks.ticked) and not ticks.unticked and not self.is_for_code
        return is_all and not ticks.offset and not has_an_added_item

    def worth(self, ticks: Ticks) -> float:
        """Return the points that these ticks and their offset give today."""
        today = self.today(ticks)
        percent = sum(self.percents[id] for id in today.ticked)
        if not today.unticked and not self.is_for_code:
            # A rubric of thirds adds up to only 99.9%.
            percent += 100 - sum(item.percent for item in self.items)
        return self._within_range(self._within_range(self.points * percent / 100) + ticks.offset)

    def _within_range(self, points: float) -> float:
        return round(max(0, min(self.points, points)), 2) + 0.0

    def ticks_for(self, ticked: Iterable[str], mark: float) -> Ticks:
        """Return these ticks, with whatever offset makes them worth this mark."""
        ticked = tuple(ticked)
        ticks = Ticks(ticked, tuple(item.id for item in self.items if item.id not in ticked))
        offset = round(mark - self.worth(ticks), 2)
        return replace(ticks, offset=offset) if abs(offset) > ROUNDING else ticks

    def ticks_at(self, positions: Iterable[int], mark: float | None) -> Ticks | None:
        """Return the ticks of a row that counts the items from 1, if it has any."""
        ticked = [item.id for number, item in enumerate(self.items, 1) if number in positions]
        return self.ticks_for(ticked, mark) if ticked and mark is not None else None

    def points_of(self, mark: Mark) -> float | None:
        """Return what a mark is worth today. One that cannot be carried over keeps its number."""
        if not mark.ticks or self._lost_items(mark.ticks) or self._has_other_points(mark):
            return mark.mark
        return self.worth(mark.ticks)

    def why_it_waits(self, mark: Mark) -> Flag | None:
        """Return why a mark cannot be carried over to today's rubric and points, if it cannot."""
        if self._has_other_points(mark):
            return flag(FlagKind.POINTS_CHANGED, question=mark.question, marks=[mark])
        ticks = mark.ticks
        # Full marks and a zero are verdicts on the whole answer.
        if not ticks or not ticks.ticked or self._is_full(ticks):
            return None
        seen = {*ticks.ticked, *ticks.unticked}
        new = [item for item in self.items if item.percent and item.id not in seen]
        if not new and not self._lost_items(ticks):
            return None
        gone = sorted(seen - self.percents.keys())
        return flag(
            FlagKind.RUBRIC_CHANGED, question=mark.question, marks=[mark], new=new, gone=gone
        )

    def _lost_items(self, ticks: Ticks) -> bool:
        return not self._is_full(ticks) and not self.percents.keys() >= set(ticks.ticked)

    def _has_other_points(self, mark: Mark) -> bool:
        """Return whether it holds a number that was typed when the question had other points."""
        typed = mark.ticks.offset if mark.ticks else mark.mark
        return bool(typed) and mark.out_of != self.points


def scheme_of(question: Question, added: Sequence[Item] = ()) -> Scheme:
    """Return the scheme of a question."""
    if question.kind == "written":
        in_rubric = {item.id for item in question.rubric}
        return Scheme(question.points, question.rubric, [i for i in added if i.id not in in_rubric])
    kinds = []
    for kind in ("slip", "rule", "misunderstanding"):
        left = round(100 * (1 - question.deductions[kind]), 4)
        kinds.append(Item(kind, left, KINDS[kind].capitalize()))
    return Scheme(question.points, [*kinds, NO_FAULT], is_for_code=True)


def schemes_of(homework: Homework, marks: Iterable[Mark]) -> Mapping[str, Scheme]:
    """Return each question's scheme, with the latest version of each item that markers added."""
    versions = [(item, mark.question) for mark in marks for item in mark.added]
    versions.sort(key=lambda pair: (pair[0].at, pair[0].percent, pair[0].text))
    latest = {(question, item.id): item for item, question in versions}
    schemes = {}
    for question in homework.questions:
        added = [latest[key] for key in sorted(latest) if key[0] == question.id]
        schemes[question.id] = scheme_of(question, added)
    return schemes
