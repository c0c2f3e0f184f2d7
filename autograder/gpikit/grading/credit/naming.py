"""Naming all that is wrong with a function, which bounds what it loses.

A name is found from results, so it vouches only for code that those results needed.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

from gpikit_assignments.coursekit.compare import Flaw
from gpikit_assignments.coursekit.diagnose import Observation, diagnose, is_trivial
from gpikit_assignments.coursekit.outcome import Ending

from ...course.assignments.known_mistakes import MistakeForm, cost, forms_of
from ..policy import Trial, mismatches
from ..verdict import CHANGED, Fault
from .parts import find_parts, recast, wrong_format

MOST_PAIRS = 300  # of known mistakes that are tried together on one function
NO_RESULT = (Ending.RAISED, Ending.STOPPED, Ending.MISSING)


def recognised(trial: Trial, function: str) -> MistakeForm | None:
    """Return the known mistake that the function behaves like, if there is one."""
    return _diagnosed(trial, function, trial.seen(function))


def named_faults(trial: Trial, function: str) -> list[Fault]:
    """Return faults that together account for every failure. If there are none, nothing does."""
    seen = trial.seen(function)
    if not mismatches(seen) or trial.unwritten(function):
        return []
    form = recognised(trial, function)
    if form and (form.mistake.sign != "changed" or _only_changes(seen)):
        return _vouched_for([form], seen)

    # These two faults hide others, so they are taken away first.
    faults = []
    if any(observation.outcome.changed >= 0 for observation in seen):
        faults.append(CHANGED)
        seen = [_with_arguments_unchanged(observation) for observation in seen]
    parts = find_parts(seen)
    phrases = wrong_format(parts, seen)
    if phrases:
        faults.append(Fault("format", hint=f"The format is wrong: {', and '.join(phrases)}."))
        seen = [recast(observation, parts) for observation in seen]

    form = _diagnosed(trial, function, seen)
    forms = [form] if form else _pair(trial, function, seen)
    others = _vouched_for(forms, seen)
    if not others:
        return []
    return faults + others


def _with_arguments_unchanged(seen: Observation) -> Observation:
    return Observation(seen.case, seen.outcome._replace(changed=-1))


def _diagnosed(trial: Trial, function: str, seen: Sequence[Observation]) -> MistakeForm | None:
    """Return the one known mistake that explains these observations, if there is one."""
    if not mismatches(seen):
        return None
    forms = {form.suspect: form for form in forms_of(trial.homework.answers, function)}
    suspect = diagnose(seen, forms)
    return forms[suspect] if suspect else None


def _only_changes(seen: Sequence[Observation]) -> bool:
    """Return whether every result is right, apart from what it does to its arguments."""
    for observation in seen:
        if observation.mismatch and observation.mismatch.kind is not Flaw.CHANGED:
            return False
    return True


def _vouched_for(forms: Sequence[MistakeForm], seen: Sequence[Observation]) -> list[Fault]:
    """Return the faults that these names stand for, given how much of the method they show."""
    if is_trivial(seen):
        return []
    cases = [observation.asked for observation in seen]
    faults = []
    for form in forms:
        if form.is_like_a_stub(cases):
            return []
        if form.stops_after_one_turn(cases):
            # Code with no loop at all gives the same results.
            faults.append(Fault("unfinished", hint=form.mistake.hint))
        else:
            faults.append(Fault.of(form))
    return faults


def _pair(trial: Trial, function: str, seen: Sequence[Observation]) -> list[MistakeForm]:
    """Return two known mistakes that, made together, give these very results."""
    answers = trial.homework.answers
    failures = mismatches(seen)
    wrong_numbers = [failure for failure in failures if _has_numbers(failure)]
    if not wrong_numbers or is_trivial(seen):
        return []
    right = [observation for observation in seen if not observation.mismatch]
    for observations in (wrong_numbers, right):
        observations.sort(key=lambda observation: cost(answers, observation.asked))

    possible = []
    for form in forms_of(answers, function):
        if _may_be_one_of_a_pair(form, wrong_numbers[0], right):
            possible.append(form)
    possible.sort(key=lambda form: form.mistake.forms.index(form.edit))

    # The cheap and telling cases come first, since they rule out most pairs.
    to_explain = [*wrong_numbers, *failures, *right]
    for first, second in itertools.islice(_pairs_of(possible), MOST_PAIRS):
        both = _together(first, second)
        if both and all(each.sketch.matches(both.sketch(each.case)) for each in to_explain):
            return [first, second]
    return []


def _has_numbers(seen: Observation) -> bool:
    return seen.outcome.returned and bool(seen.sketch.numbers)


def _may_be_one_of_a_pair(
    form: MistakeForm, wrong: Observation, right: Sequence[Observation]
) -> bool:
    if form.mistake.sign != "outputs" or isinstance(form.edit, str):
        return False
    # Two mistakes hardly ever cancel, so neither may fail a case that the student passes.
    if not all(form.sketch(observation.case).matches(observation.sketch) for observation in right):
        return False
    return form.sketch(wrong.case).kind not in NO_RESULT


def _pairs_of(forms: Sequence[MistakeForm]) -> Iterator[tuple[MistakeForm, MistakeForm]]:
    """Yield the pairs of forms of different mistakes, those among the earliest forms first."""
    for index, second in enumerate(forms):
        for first in forms[:index]:
            if first.mistake != second.mistake:
                yield first, second


@functools.lru_cache(maxsize=8192)
def _together(first: MistakeForm, second: MistakeForm) -> MistakeForm | None:
    """Return the form that has both edits, made in either order, if they can both be made."""
    return first.then(second) or second.then(first)
