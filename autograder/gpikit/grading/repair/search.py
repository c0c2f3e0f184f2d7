"""Trying patches of one function in the student's own worker. Only the judge compares results."""

import heapq
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Asserted, Case
from gpikit_assignments.coursekit.diagnose import Observation, Sketch, Suspect, diagnose, is_trivial

from ..notebook_run import NotebookRun
from ..policy import mismatches
from .definitions import Definition
from .expressions import Rank
from .patches import Patch, Patcher
from .trees import does_work, next_use

# These are in steps, of which a line of the student's is one. They were tuned on the catalogue's
# mistakes where a step takes one or two microseconds. Fuel is the steps that one call may take.
BUDGET = 1_200_000  # and half as much again for a second fault
A_TRY = 500  # what any call costs, beside its own steps
A_TEST = 3000  # the same for a test, which goes to and fro between two processes
UNCOUNTED = 300_000  # what a call costs whose steps were not counted
LEAST_FUEL = 2000
MOST_FUEL = 130_000
QUICK_FUEL = MOST_FUEL // 8

SCREENS = 5  # failing cases, among which the one is chosen that screens all patches
LEADS = 4  # partial cures that are followed up

# What is added to a patch's rank to give its priority. The lowest is tried first.
IN_A_LESS_LIKELY_DEFINITION = 1.1
IN_A_LINE_THAT_RAISED = -1.2
AFTER_RUNNING_OUT_OF_FUEL = 1.5
IN_THE_STARTER_CODE = 100  # so after every patch of the student's own lines


class Change(NamedTuple):
    """A definition, and its source after a patch at one of its lines."""

    definition: Definition
    line: int
    source: str
    mends_a_slip: bool = False


@dataclass
class Cure:
    """The changes that mend a function, or at least one fault in it."""

    changes: list[Change]
    between: Suspect | None = None  # the mistake that is left after the first change
    is_whole: bool = True
    others: Sequence[Change] = ()  # in other lines, each of which would do in place of the one


class Candidate(NamedTuple):
    """A patch that waits to be tried. Candidates are ordered by their first two fields."""

    priority: float
    number: int
    definition: Definition
    patch: Patch
    fuel: int


class FollowedLead(NamedTuple):
    """What the cases do after a change that may mend one fault of two."""

    change: Change
    seen: list[Observation]  # of the calls that ended
    mistake_left: Suspect | None
    cases_gained: int


class Search:
    """Looks for the cure of one function, within a budget of steps.

    A `unit` is all that may be patched: the function and its helpers, the likeliest first.
    """

    def __init__(
        self,
        run: NotebookRun,
        cases: Sequence[Case],
        suspects: Sequence[Suspect],
        functions: Mapping[str, Sequence[str]],
        starter_code: str = "",
    ) -> None:
        """The `cases` are all of one function's, the cheapest first."""
        self.run = run
        self.cases = cases
        self.suspects = suspects
        self.functions = functions
        self.given_lines = {_bare(line) for line in starter_code.split("\n")}
        self.steps_left = BUDGET
        self.leads: list[Change] = []  # that may mend one fault of two

    def cure(self, unit: list[Definition], seen: list[Observation], two: bool) -> Cure | None:
        """Return a cure by one change or, if `two` allows it, by two. There may be none."""
        if not any(does_work(definition.tree) for definition in unit):
            return None
        wrong = _wrong_cases(seen)
        failing = [case for case in self.cases if case in wrong]
        change = self._one_change(unit, seen, failing)
        found = None
        if change:
            found = Cure([change], others=self._changes_further_on(unit, change, failing))
        elif two and not _acts_like_a_stub(seen):
            # A case that shows only a fault which no patch cures gives no lead to the other.
            not_screened = failing[SCREENS:]
            if not self.leads and not_screened:
                self._one_change(unit, seen, not_screened[::-1])
            self.steps_left = BUDGET // 2
            found = self._two_changes(unit, seen)
        self._restore(unit)
        return found

    def change_in(
        self, helpers: list[Definition], unit: list[Definition], seen: list[Observation]
    ) -> Change | None:
        """Return a change to one of these helpers that passes every case, if there is one."""
        wrong = _wrong_cases(seen)
        failing = [case for case in self.cases if case in wrong]
        self.steps_left = BUDGET // 2
        change = self._one_change(unit, seen, failing, only=helpers)
        self._restore(unit)
        return change

    def is_helped_by(self, change: Change, unit: list[Definition], seen: list[Observation]) -> bool:
        """Return whether a change makes the first few of the failing cases pass."""
        wrong = _wrong_cases(seen)
        self._install(_changed(unit, change))
        is_helped = self._passes([case for case in self.cases if case in wrong][:SCREENS])
        self._restore(unit)
        return is_helped

    def _changes_further_on(
        self, unit: list[Definition], change: Change, failing: list[Case]
    ) -> list[Change]:
        """Return a change that does as well in the next line that uses what the changed one sets.

        A factor that is missing can be put into either, and the student may have meant the other.
        """
        definition = change.definition
        line = next_use(definition.tree, change.line) if change.mends_a_slip else None
        cases = sorted(self.cases, key=lambda case: case not in failing)
        self.steps_left = BUDGET // 10
        patches = Patcher(definition.source, definition.tree).patches() if line else ()
        for patch in sorted(each for each in patches if each.line == line and each.mends_a_slip):
            if self.steps_left <= 0:
                break
            other = Change(definition, patch.line, patch.applied(definition.source))
            self._install(_changed(unit, other))
            if not self._observe(cases[0], QUICK_FUEL).mismatch and self._passes(cases):
                return [other]
        return []

    def _restore(self, unit: list[Definition]) -> None:
        """Put the student's own code back, since the next question's search may use the worker."""
        if self.run.worker and self.run.worker.alive:
            self._install(unit)
            self._observe(self.cases[0], fuel=1)

    def _one_change(
        self,
        unit: list[Definition],
        seen: list[Observation],
        failing: list[Case],
        only: Sequence[Definition] = (),
    ) -> Change | None:
        """Return the first change that passes every case, and note the leads that are met.

        Each patch is screened on one cheap case among the first of those that are `failing`.
        """
        screen = self._screen(unit, failing)
        if screen is None:
            return None  # the fault does not show again, so any patch would seem to mend it
        failing_first = sorted(self.cases, key=lambda case: case not in failing)
        known_results = self._results_of_other_mistakes(screen)
        usual_steps = 0 if screen.outcome.timed_out else screen.outcome.steps
        queue = list(self._candidates(only or unit, seen, fuel=max(LEAST_FUEL, 3 * usual_steps)))
        heapq.heapify(queue)

        while queue and self.steps_left > 0:
            candidate = heapq.heappop(queue)
            definition, patch = candidate.definition, candidate.patch
            change = Change(
                definition, patch.line, patch.applied(definition.source), patch.mends_a_slip
            )
            self._install(_changed(unit, change))
            result = self._observe(screen.case, candidate.fuel)
            if result.outcome.timed_out and candidate.fuel < MOST_FUEL:
                later = candidate.priority + AFTER_RUNNING_OUT_OF_FUEL
                heapq.heappush(queue, candidate._replace(priority=later, fuel=8 * candidate.fuel))
            elif not result.mismatch:
                if self._passes(failing_first):
                    return change
                self.leads.append(change)
            elif result.outcome.returned:
                if any(result.sketch.matches(known) for known in known_results):
                    self.leads.append(change)
        return None

    def _screen(self, unit: list[Definition], failing: list[Case]) -> Observation | None:
        """Return the cheapest failure that shows again, among the first of the `failing` cases."""
        self._install(unit)
        again = [self._observe(case, QUICK_FUEL) for case in failing[:SCREENS]]
        return min(mismatches(again), key=lambda failure: failure.outcome.steps, default=None)

    def _results_of_other_mistakes(self, screen: Observation) -> list[Sketch]:
        """Return the numbers that known mistakes give on this case, but for the student's own."""
        sketches = []
        for suspect in self.suspects:
            if suspect.sign == "outputs":
                sketch = suspect.sketch(screen.asked)
                if sketch.numbers and not sketch.matches(screen.sketch):
                    sketches.append(sketch)
        return sketches

    def _candidates(
        self, unit: Sequence[Definition], seen: list[Observation], fuel: int
    ) -> Iterator[Candidate]:
        """Yield every patch of the unit, with its priority."""
        raised = _lines_that_raised(seen)
        numbers = itertools.count(1)
        for position, definition in enumerate(unit):
            lines = [line.strip() for line in definition.source.split("\n")]
            for patch in Patcher(definition.source, definition.tree, self.functions).patches():
                priority = float(patch.rank)
                if position > 0:
                    priority += IN_A_LESS_LIKELY_DEFINITION
                if lines[patch.line - 1] in raised and patch.rank < Rank.FAR_FETCHED:
                    priority += IN_A_LINE_THAT_RAISED
                if _bare(lines[patch.line - 1]) in self.given_lines:
                    priority += IN_THE_STARTER_CODE
                yield Candidate(priority, next(numbers), definition, patch, fuel)

    def _passes(self, cases: list[Case]) -> bool:
        """Return whether every case passes. One that fails is moved up, to be asked first."""
        long_cases: list[Case] = []
        for index, case in enumerate(cases):
            result = self._observe(case, MOST_FUEL)
            # Right code may run out of fuel on a few cases. Those get an ordinary call's time.
            if result.outcome.timed_out and 4 * len(long_cases) < index:
                long_cases.append(case)
            elif result.mismatch:
                _move_to_front(cases, index)
                return False
        return not any(self._observe(case, fuel=0).mismatch for case in long_cases)

    def _two_changes(self, unit: list[Definition], seen: list[Observation]) -> Cure | None:
        """Return a cure that begins with the best of the leads, if there is one."""
        followed = self._follow_leads(unit, seen)
        if not followed:
            return None
        best = max(followed, key=lambda lead: (bool(lead.mistake_left), lead.cases_gained))
        first, mistake_left = best.change, best.mistake_left
        failing = [failure.asked for failure in mismatches(best.seen)]
        second = self._one_change(_changed(unit, first), best.seen, failing)
        if second:
            if second.definition.name == first.definition.name and second.line == first.line:
                # Two changes in one line mend one fault. What lies between them is our own doing.
                return Cure([first, second])
            return Cure([first, second], between=mistake_left)
        if best.cases_gained and mistake_left and _shows_itself(mistake_left, seen):
            return Cure([first], between=mistake_left, is_whole=False)
        return None

    def _follow_leads(self, unit: list[Definition], seen: list[Observation]) -> list[FollowedLead]:
        """Return what the first harmless leads do, up to one that leaves a known mistake."""
        wrong = _wrong_cases(seen)
        passed = {observation.asked for observation in seen} - wrong
        right = [case for case in self.cases if case in passed]
        followed: list[FollowedLead] = []
        for lead in self.leads:
            self._install(_changed(unit, lead))
            if not self._still_passes(right):
                continue
            ended = self._calls_that_end()
            if self.steps_left <= 0:
                break
            mistake_left = None if is_trivial(ended) else diagnose(ended, self.suspects)
            gained = sum(after.asked in wrong and not after.mismatch for after in ended)
            followed.append(FollowedLead(lead, ended, mistake_left, gained))
            if mistake_left or len(followed) == LEADS:
                break
        return followed

    def _still_passes(self, cases: list[Case]) -> bool:
        """Return whether no case gets a wrong result. One that does is moved up."""
        for index, case in enumerate(cases):
            if self.steps_left <= 0:
                return False
            result = self._observe(case, QUICK_FUEL)
            if result.mismatch and not result.outcome.timed_out:
                _move_to_front(cases, index)
                return False
        return True

    def _calls_that_end(self) -> list[Observation]:
        """Try each case while the budget lasts, and return those that had fuel enough."""
        ended = []
        for case in self.cases:
            if self.steps_left <= 0:
                break
            observation = self._observe(case, QUICK_FUEL)
            if not observation.outcome.timed_out:
                ended.append(observation)
        return ended

    def _install(self, unit: Sequence[Definition]) -> None:
        """Have the next calls made with these definitions."""
        # A constant goes first, as a function may take it for a default.
        ordered = sorted(unit, key=lambda definition: not _is_an_assignment(definition))
        self.run.definitions = [(definition.module, definition.source) for definition in ordered]

    def _observe(self, case: Case, fuel: int) -> Observation:
        """Make one call, and pay for it. Without `fuel`, it has the time of an ordinary call."""
        outcome = self.run.probe(case, fuel)
        is_uncounted = not fuel or (outcome.stopped and not outcome.steps)
        steps = UNCOUNTED if is_uncounted else max(0, outcome.steps)
        self.steps_left -= steps + (A_TEST if isinstance(case.expected, Asserted) else A_TRY)
        return Observation(case, outcome)


def _bare(line: str) -> str:
    return "".join(line.partition("#")[0].split())


def _changed(unit: list[Definition], change: Change) -> list[Definition]:
    """Return the unit with this change made."""
    new = replace(change.definition, source=change.source)
    return [new if definition.name == new.name else definition for definition in unit]


def _is_an_assignment(definition: Definition) -> bool:
    return re.match(r"\w+ *[:=]", definition.source) is not None


def _move_to_front(cases: list[Case], index: int) -> None:
    cases.insert(0, cases.pop(index))


def _wrong_cases(seen: list[Observation]) -> set[Case]:
    return {failure.asked for failure in mismatches(seen)}


def _acts_like_a_stub(seen: list[Observation]) -> bool:
    return all(observation.outcome.returned for observation in seen) and is_trivial(seen)


def _lines_that_raised(seen: list[Observation]) -> set[str]:
    """Return the text of each line at which a failing call raised an error."""
    lines = set()
    for observation in seen:
        if observation.mismatch and not observation.outcome.stopped:
            _, _, line = observation.outcome.where.partition(": ")
            lines.add(line)
    return lines


def _shows_itself(mistake: Suspect, seen: list[Observation]) -> bool:
    """Return whether the code had this mistake's own wrong results before it was patched."""
    for observation in seen:
        if observation.mismatch and observation.outcome.returned:
            of_the_mistake = mistake.sketch(observation.case)
            if of_the_mistake.kind != "pass" and observation.sketch.matches(of_the_mistake):
                return True
    return False
