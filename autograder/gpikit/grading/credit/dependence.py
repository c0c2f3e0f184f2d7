"""Whether a result follows its arguments, which a guess does not, whatever names it mentions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Chances, Followed
from gpikit_assignments.coursekit.compare import difference
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.expecting import held_against

from ...course.assignments.known_mistakes import cost, model, parameters
from ..policy import Trial, mismatches
from .closeness import Closeness, distance
from .parts import Part, expected_parts, parts_as_asked

MOST_CASES = 6  # that are made again with another argument
ENOUGH_CASES = 3  # in which only the right result moves
LEAST_MOVE = 0.05  # as a share of how far the right result moves


class Dependence:
    """Calls one of the student's functions again, with one array changed at a time."""

    def __init__(self, trial: Trial, function: str) -> None:
        self.trial = trial
        self.function = function
        self.answers = trial.homework.answers
        usable = [each for each in trial.seen(function) if _can_be_varied(each)]
        usable.sort(key=lambda each: cost(self.answers, each.case))
        # The failing cases go first. In the others, a guess is right because little matters there.
        self.failures = mismatches(usable)[:MOST_CASES]
        self.seen = [*self.failures, *(each for each in usable if not each.mismatch)][:MOST_CASES]

    def ignored_by(self, part: Part, only_real_arrays: bool) -> str:
        """Return the name of an array that the right part follows, and that this one does not."""
        if not self.seen:
            return ""
        arguments = self.seen[0].case.arguments or {}
        for name, value in arguments.items():
            is_to_try = isinstance(value, np.ndarray) and value.size > 1
            if is_to_try and (value.dtype.kind == "f" or not only_real_arrays):
                if self._ignores(part, name):
                    return name
        return ""

    def _ignores(self, part: Part, name: str) -> bool:
        unmoved = 0
        for seen in self.seen:
            for case in _with_another(seen.case, name):
                due = self._move_of_the_model(part.name, case)
                if not due:
                    continue
                outcome = self.trial.run_for(self.function).probe(case, fuel=0)
                move = distance(part.value_in(seen), part.value_in(Observation(case, outcome)))
                if move > (LEAST_MOVE * due if np.isfinite(due) else 0):
                    return False
                unmoved += 1
        return unmoved >= ENOUGH_CASES

    def _move_of_the_model(self, name: str, case: Case) -> float:
        """Return how far the right part moves. The changed case still expects the old result."""
        seen = model(self.answers).observe(case)
        if not seen.outcome.returned or name not in expected_parts(seen):
            return 0
        part = parts_as_asked([seen])[name]
        if part.closeness_in(seen) is Closeness.RIGHT:
            return 0
        return distance(expected_parts(seen)[name], part.value_in(seen))

    def answers_instead(self) -> str:
        """Return an earlier question, with fewer arguments, whose results are all that it gives."""
        functions = list(self.trial.homework.functions)
        own = set(parameters(self.answers, self.function))
        for other in functions[: functions.index(self.function)]:
            names = list(parameters(self.answers, other))
            if set(names) < own and len(self.failures) >= ENOUGH_CASES:
                if all(self._gives_as(other, names, seen) for seen in self.failures):
                    return other
        return ""

    def _gives_as(self, other: str, names: Sequence[str], seen: Observation) -> bool:
        given = seen.case.arguments or {}
        if seen.case.call or not given.keys() >= set(names):
            return False
        case = replace(seen.case, name=other, arguments={name: given[name] for name in names})
        theirs = model(self.answers).observe(case).outcome
        try:
            result = held_against(theirs.value)
        except ValueError:  # it is no plain data, such as an object of a class
            return False
        return theirs.returned and not difference(result, seen.outcome.value, case.tolerance, "")


def _can_be_varied(seen: Observation) -> bool:
    is_random = isinstance(seen.case, Followed) or isinstance(seen.case.expected, Chances)
    return seen.outcome.returned and bool(expected_parts(seen)) and not is_random


def _with_another(case: Case, name: str) -> Iterator[Case]:
    """Yield the case with this array turned by one place, so that its rows still sum alike."""
    arguments = case.arguments or {}
    array = arguments.get(name)
    if isinstance(array, np.ndarray) and array.ndim:
        for axis in sorted({0, array.ndim - 1}):
            yield replace(case, arguments=arguments | {name: np.roll(array, 1, axis)})
