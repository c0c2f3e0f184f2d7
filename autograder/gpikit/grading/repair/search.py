"""Trying edits of one function in the student's own worker. Only the judge compares results."""

import heapq
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.diagnose import Observation, Suspect, diagnose, is_trivial

from ..notebook_run import NotebookRun
from .definitions import Definition
from .expressions import Rank
from .patches import Patch, Patcher, does_work

# In steps, of which a line of the student's is one. They were tuned on the catalogue's mistakes
# where a step takes one or two microseconds.
BUDGET = 1_200_000  # and half as much again for a second fault
A_TRY, UNCOUNTED = 500, 300_000
LEAST_FUEL, MOST_FUEL = 2000, 130_000
SCREENS, LEADS = 5, 4  # cases to pick the screen from; partial cures that are followed up


class Change(NamedTuple):
    definition: Definition
    line: int
    source: str


@dataclass
class Cure:
    changes: list[Change]
    between: Suspect | None = None  # the mistake that is left after the first change
    is_whole: bool = True


class Search:
    def __init__(
        self,
        run: NotebookRun,
        cases: Sequence[Case],
        suspects: Sequence[Suspect],
        functions: Mapping[str, Sequence[str]],
    ) -> None:
        """The `cases` are all of one function's, the cheapest first."""
        self.run, self.cases, self.suspects, self.functions = run, cases, suspects, functions
        self.steps = BUDGET
        self.leads: list[Change] = []  # that may mend one fault of two

    def cure(self, unit: list[Definition], seen: list[Observation], two: bool) -> Cure | None:
        """`unit` is what may be edited, the likeliest first."""
        if not any(does_work(definition.tree) for definition in unit):
            return None
        failing = [case for case in self.cases if any(o.mismatch for o in seen if o.case is case)]
        change = self._one_change(unit, seen, failing)
        found = Cure([change]) if change else None
        if two and not found and not (all(o.outcome.returned for o in seen) and is_trivial(seen)):
            # A case that shows only a fault which no edit cures gives no lead to the other.
            if not self.leads and (others := failing[SCREENS:][::-1]):
                self._one_change(unit, seen, others)
            self.steps = BUDGET // 2
            found = self._two_changes(unit, seen)
        if self.run.worker and self.run.worker.alive:  # the next question's search may use it
            self._install(unit)
            self._observe(self.cases[0], 1)
        return found

    def _two_changes(self, unit: list[Definition], seen: list[Observation]) -> Cure | None:
        wrong = {o.case for o in seen if o.mismatch}
        right = [case for case in self.cases if case in {o.case for o in seen} - wrong]
        harmless = (lead for lead in self.leads if self._keeps(_changed(unit, lead), right))
        followed = []
        for first in itertools.islice(harmless, LEADS):
            after = [self._observe(c, MOST_FUEL // 8) for c in self.cases if self.steps > 0]
            ended = [o for o in after if not o.outcome.timed_out]
            if self.steps <= 0:
                break
            named = None if is_trivial(ended) else diagnose(ended, self.suspects)
            gains = sum(o.case in wrong and not o.mismatch for o in ended)
            followed.append((first, ended, named, gains))
            if named:
                break
        if not followed:
            return None
        first, ended, named, gains = max(followed, key=lambda each: (bool(each[2]), each[3]))
        failing = [o.case for o in ended if o.mismatch]
        if second := self._one_change(_changed(unit, first), ended, failing):
            # Two changes in one line mend one fault, and what lies between them is ours.
            apart = (second.definition.name, second.line) != (first.definition.name, first.line)
            return Cure([first, second], named if apart else None)
        if gains and named and _shows_itself(named, seen):
            return Cure([first], named, is_whole=False)
        return None

    def _keeps(self, unit: list[Definition], right: list[Case]) -> bool:
        self._install(unit)
        for index, case in enumerate(right):
            result = self._observe(case, MOST_FUEL // 8) if self.steps > 0 else None
            if not result or (result.mismatch and not result.outcome.timed_out):
                right.insert(0, right.pop(index))
                return False
        return True

    def _one_change(
        self, unit: list[Definition], seen: list[Observation], failing: list[Case]
    ) -> Change | None:
        """Each edit is screened on one cheap case among the first of those that are `failing`."""
        order = sorted(self.cases, key=lambda case: case not in failing)
        self._install(unit)
        probes = [self._observe(case, MOST_FUEL // 8) for case in failing[:SCREENS]]
        if not (probes := [o for o in probes if o.mismatch]):
            return None  # the fault does not show again, so any edit would seem to mend it
        screen = min(probes, key=lambda o: o.outcome.steps)
        ended = 0 if screen.outcome.timed_out else screen.outcome.steps
        known = [s.sketch(screen.case) for s in self.suspects if s.sign == "outputs"]
        known = [s for s in known if s.numbers and not s.matches(screen.sketch)]
        queue = [(*key, max(LEAST_FUEL, 3 * ended)) for key in self._edits(unit, seen)]
        heapq.heapify(queue)
        while queue and self.steps > 0:
            rank, number, definition, patch, fuel = heapq.heappop(queue)
            change = Change(definition, patch.line, patch.applied(definition.source))
            self._install(_changed(unit, change))
            result = self._observe(screen.case, fuel)
            if result.outcome.timed_out and fuel < MOST_FUEL:
                heapq.heappush(queue, (rank + 1.5, number, definition, patch, 8 * fuel))
            elif not result.mismatch:
                if self._passes(order):
                    return change
                self.leads.append(change)
            elif known and result.outcome.returned and any(map(result.sketch.matches, known)):
                self.leads.append(change)
        return None

    def _edits(
        self, unit: list[Definition], seen: list[Observation]
    ) -> Iterator[tuple[float, int, Definition, Patch]]:
        raised = (o.outcome for o in seen if o.mismatch and not o.outcome.stopped)
        crashed = {outcome.where.partition(": ")[2] for outcome in raised}
        number = 0
        for position, definition in enumerate(unit):
            lines = [line.strip() for line in definition.source.split("\n")]
            for patch in Patcher(definition.source, definition.tree, self.functions).patches():
                # The line that raised comes first, but not its far-fetched edits.
                head_start = 1.2 * (
                    lines[patch.line - 1] in crashed and patch.rank < Rank.FAR_FETCHED
                )
                number += 1
                yield patch.rank + 1.1 * bool(position) - head_start, number, definition, patch

    def _passes(self, order: list[Case]) -> bool:
        """A case that fails is asked first from then on."""
        long = list[Case]()
        for index, case in enumerate(order):
            result = self._observe(case, MOST_FUEL)
            if result.outcome.timed_out and 4 * len(long) < index:
                long.append(case)
            elif result.mismatch:
                order.insert(0, order.pop(index))
                return False
        return not any(self._observe(case, 0).mismatch for case in long)

    def _install(self, unit: Sequence[Definition]) -> None:
        # A constant goes first, as a function may take it for a default.
        ordered = sorted(unit, key=lambda d: not re.match(r"\w+ *[:=]", d.source))
        self.run.definitions = [(d.module, d.source) for d in ordered]

    def _observe(self, case: Case, fuel: int) -> Observation:
        """Without `fuel`, it has the time of an ordinary call."""
        outcome = self.run.probe(case, fuel)
        uncounted = not fuel or (outcome.stopped and not outcome.steps)
        self.steps -= A_TRY + (UNCOUNTED if uncounted else max(0, outcome.steps))
        return Observation(case, outcome)


def _changed(unit: list[Definition], change: Change) -> list[Definition]:
    old = change.definition
    new = Definition(old.name, change.source, old.cell, old.file, old.first_line)
    return [new if definition.name == old.name else definition for definition in unit]


def _shows_itself(mistake: Suspect, seen: list[Observation]) -> bool:
    """Whether the code had this mistake's own wrong results before it was edited."""
    wrong = [o for o in seen if o.mismatch and mistake.sketch(o.case).kind != "pass"]
    return any(o.outcome.returned and o.sketch.matches(mistake.sketch(o.case)) for o in wrong)
