"""What a function's results show to be right, whatever its faults are.

Only hidden cases count, so that a table of the public ones shows nothing. docs/marking.md gives
these figures in words.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gpikit_assignments.coursekit.cases import Judged, Rounds
from gpikit_assignments.coursekit.compare import is_argument, is_plain
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending, Outcome

from ..policy import Trial, mismatches
from ..verdict import CHANGED, Fault
from .closeness import Closeness
from .dependence import Dependence
from .parts import Part, asking_for, expected_parts, find_parts, wrong_format
from .wrong_ideas import follows_a_wrong_idea

NOT_RUN = Outcome(Ending.STOPPED)
FEWEST_CASES = 3  # that can show a part to be right, unless it holds real numbers
STRONG = 0.6  # evidence that earns less could come from a rule of thumb
COUNT_WEIGHT = 0.5  # of a part that is one whole number, beside a part that is an array


class Standard(NamedTuple):
    """A part that comes this close, in this share of the cases, earns this share of its points."""

    closeness: Closeness
    cases: float
    credit: float
    objection: str = ""  # why a part that came close enough earns nothing


ALWAYS_RIGHT = Standard(Closeness.RIGHT, 1, 1)
# Real numbers are not right by chance. Whole numbers often are, so more is asked of them.
FOR_REAL_NUMBERS = [
    ALWAYS_RIGHT,
    Standard(Closeness.RIGHT, 0.6, 0.7),
    Standard(Closeness.NEAR, 0.6, 0.7),
    Standard(Closeness.RIGHT, 0.3, 0.55),
    Standard(Closeness.PARTLY, 0.5, 0.5),
]
FOR_OTHER_VALUES = [ALWAYS_RIGHT, Standard(Closeness.RIGHT, 0.6, 0.65)]
NOT_MET = Standard(Closeness.WRONG, 0, 0)
HOW_CLOSE = {Closeness.NEAR: "very near", Closeness.PARTLY: "at least roughly right"}


def evidence_for(trial: Trial, function: str) -> list[Fault]:
    """Return the deductions that leave what the results show. With none, they show nothing."""
    by_check = _hidden_observations(trial, function)
    seen = list(itertools.chain.from_iterable(by_check))
    parts = [part for part in find_parts(seen) if asking_for(part.name, seen)]
    met = {part: _standard_met(part, by_check) for part in parts}
    if not any(met[part].credit for part in parts):
        return []

    answers = trial.homework.answers
    dependence = Dependence(trial, function)
    for part in parts:
        if 0 < met[part].credit < 1:
            # Mostly right results that overlook a mask or a start show a missed rule, not a guess.
            ignored = dependence.ignored_by(part, only_real_arrays=met[part].credit >= STRONG)
            if ignored:
                met[part] = NOT_MET._replace(objection=f"hardly changes when {ignored} does")
            elif follows_a_wrong_idea(answers, function, part, parts, trial.seen(function)):
                met[part] = NOT_MET._replace(objection="only as a wrong idea of the method is")
    shown = [part for part in parts if met[part].credit]
    if not shown:
        return []
    shares = _shares(met, seen)
    credit = round(sum(shares.values()), 4)

    faults = []
    phrases = wrong_format(shown, seen)
    if phrases:
        lead = "Right method, wrong format" if credit == 1 else "The format is wrong"
        faults.append(Fault("format", hint=f"{lead}: {', and '.join(phrases)}."))
    if any(observation.outcome.changed >= 0 for observation in trial.failures(function)):
        faults.append(CHANGED)
    if credit < 1 or not faults or _fails_without_a_value(trial, function):
        hint = _account(met, shares, trial.seen(function))
        faults.append(Fault("partly", hint=hint, size=round(1 - credit, 4)))
    return faults


def _shares(met: dict[Part, Standard], seen: Sequence[Observation]) -> dict[Part, float]:
    """Return the share of the question that each part earns."""
    weights = {part: _weight(part, seen) for part in met}
    return {part: weights[part] * met[part].credit / sum(weights.values()) for part in met}


def _account(
    met: dict[Part, Standard], shares: dict[Part, float], seen: Sequence[Observation]
) -> str:
    """Return how each part did, on every case that was run, and what it earns."""
    findings = []
    for part, standard in met.items():
        asking = asking_for(part.name, seen)
        found = [part.closeness_in(each) if each.mismatch else Closeness.RIGHT for each in asking]
        words = f"{part.name} is right in {found.count(Closeness.RIGHT)} of {len(found)} cases"
        if standard.closeness in HOW_CLOSE:
            close = sum(each >= standard.closeness for each in found)
            words += f", and {HOW_CLOSE[standard.closeness]} in {close}"
        if standard.objection:
            words += f", but {standard.objection}"
        findings.append(f"{words} ({100 * shares[part]:.3g}% of the question)")
    failed = len(mismatches(seen))
    return f"By parts: {'; '.join(findings)}. In all, {failed} of {len(seen)} cases fail."


def _hidden_observations(trial: Trial, function: str) -> list[list[Observation]]:
    """Return what each hidden check saw. A case that was not run counts as one without a result."""
    by_check = []
    for check in trial.checks[function]:
        if not check.hidden:
            continue
        seen = list(trial.evidence(check))
        were_run = {observation.asked for observation in seen}
        for case in check.cases:
            if case not in were_run:
                seen.append(Observation(case, NOT_RUN))
        by_check.append(seen)
    return by_check


def _fails_without_a_value(trial: Trial, function: str) -> bool:
    """Return whether it also lets through what it should refuse, or refuses what it should take."""
    for observation in trial.failures(function):
        if not expected_parts(observation) and observation.outcome.changed < 0:
            return True
    return False


def _standard_met(part: Part, by_check: Sequence[Sequence[Observation]]) -> Standard:
    """Return the highest standard that this part meets. Each check counts equally."""
    weights = _telling_cases(part, by_check)
    expected = [expected_parts(observation)[part.name] for observation in weights]
    is_real = any(map(_has_real_numbers, expected))
    if len(weights) < FEWEST_CASES and not is_real:
        return NOT_MET
    results = {repr(part.value_in(observation)) for observation in weights}
    if len(results) == 1:
        return NOT_MET  # a constant may lie within the tolerance of many small results
    by_chance = _share_of_the_commonest(expected)
    if by_chance >= 1:
        return NOT_MET

    closeness = {observation: part.closeness_in(observation) for observation in weights}
    standards = FOR_REAL_NUMBERS if is_real else FOR_OTHER_VALUES
    for standard in standards:
        missed = sum(weights[seen] for seen in weights if closeness[seen] < standard.closeness)
        # The standard's share is asked of the cases that a constant would not get right.
        may_miss = (1 - standard.cases) * (1 - by_chance) * sum(weights.values())
        if round(missed - may_miss, 9) <= 0:
            return standard
    return NOT_MET


def _telling_cases(
    part: Part, by_check: Sequence[Sequence[Observation]]
) -> dict[Observation, float]:
    """Return the observations that can show a part, with weights that sum to 1 in each check."""
    weights = {}
    for seen in by_check:
        asking = asking_for(part.name, seen)
        telling = [observation for observation in asking if _is_telling(part, observation)]
        for observation in telling:
            weights[observation] = 1 / len(telling)
    return weights


def _is_telling(part: Part, seen: Observation) -> bool:
    """Return whether a stub would get this part of this case wrong."""
    expected = expected_parts(seen)[part.name]
    if not isinstance(expected, np.ndarray):
        return True
    if expected.size == 1:
        return not is_argument(expected, seen.case)
    return not is_plain(expected, seen.case)


def _has_real_numbers(expected: Any) -> bool:
    if isinstance(expected, Rounds):
        return any(map(_has_real_numbers, expected.columns.values()))
    if isinstance(expected, Judged):
        return False  # an objection may accept many values
    if isinstance(expected, dict):
        expected = list(expected.values())
    if isinstance(expected, list | tuple):
        return any(map(_has_real_numbers, expected))
    if not isinstance(expected, np.ndarray) or expected.dtype.kind != "f":
        return False
    return not np.array_equal(expected, expected.round())


def _share_of_the_commonest(expected: Sequence[Any]) -> float:
    """Return the share of the cases that one constant would get right, if that is more than one."""
    counts = Counter[object]()
    for value in expected:
        if isinstance(value, np.ndarray):
            counts[value.shape, value.tobytes()] += 1
        elif isinstance(value, str | int | None):
            counts[value] += 1
    most = max(counts.values(), default=0)
    return most / len(expected) if most > 1 else 0


def _weight(part: Part, seen: Sequence[Observation]) -> float:
    first = asking_for(part.name, seen)[0]
    expected = expected_parts(first)[part.name]
    is_one_number = isinstance(expected, np.ndarray) and not expected.ndim
    if is_one_number and expected.dtype.kind != "f":
        return COUNT_WEIGHT
    return 1
