"""Naming all that is wrong with a function, which bounds what it loses.

A name is found from results, so it vouches only for code that those results needed.
"""

import functools
import itertools
from collections.abc import Sequence

from gpikit_assignments.coursekit.compare import Flaw
from gpikit_assignments.coursekit.diagnose import PASS, Observation, diagnose, is_trivial
from gpikit_assignments.coursekit.outcome import Ending

from ...course.known_mistakes import MistakeForm, cost, forms_of
from ..policy import Trial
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
    if not any(observation.mismatch for observation in seen) or trial.unwritten(function):
        return []
    form = recognised(trial, function)
    if form and (form.mistake.sign != "changed" or _only_changes(seen)):
        return _vouched_for([form], seen)

    # These two faults hide others, so they are taken away first.
    faults = []
    if any(observation.outcome.changed >= 0 for observation in seen):
        faults.append(CHANGED)
        seen = [Observation(o.case, o.outcome._replace(changed=-1)) for o in seen]
    parts = find_parts(seen)
    if phrases := wrong_format(parts, seen):
        faults.append(Fault("format", hint=f"The format is wrong: {', and '.join(phrases)}."))
        seen = [recast(observation, parts) for observation in seen]

    form = _diagnosed(trial, function, seen)
    others = _vouched_for([form] if form else _pair(trial, function, seen), seen)
    return [*faults, *others] if others else []


def _diagnosed(trial: Trial, function: str, seen: Sequence[Observation]) -> MistakeForm | None:
    if not any(observation.mismatch for observation in seen):
        return None
    own = {form.suspect: form for form in forms_of(trial.homework.answers, function)}
    found = diagnose(seen, own)
    return own[found] if found else None


def _only_changes(seen: Sequence[Observation]) -> bool:
    """Return whether every result is right, apart from what it does to its arguments."""
    return all(o.mismatch.kind is Flaw.CHANGED for o in seen if o.mismatch)


def _vouched_for(forms: Sequence[MistakeForm], seen: Sequence[Observation]) -> list[Fault]:
    """Return the faults that these names stand for, given how much of the method they show."""
    if is_trivial(seen):
        return []
    faults = []
    for form in forms:
        cases = [observation.case for observation in seen]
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
    wrong = [o for o in seen if o.mismatch and o.outcome.returned and o.sketch.numbers]
    if not wrong or is_trivial(seen):
        return []
    wrong.sort(key=lambda observation: cost(answers, observation.case))
    right = [observation for observation in seen if not observation.mismatch]
    right.sort(key=lambda observation: cost(answers, observation.case))

    possible = []
    for form in forms_of(answers, function):
        if form.mistake.sign == "outputs" and not isinstance(form.edit, str):
            # Two mistakes hardly ever cancel, so neither may fail a case that the student passes.
            if all(form.sketch(observation.case) == PASS for observation in right):
                if form.sketch(wrong[0].case).kind not in NO_RESULT:
                    possible.append(form)
    possible.sort(key=lambda form: form.mistake.forms.index(form.edit))

    pairs = []
    for number, second in enumerate(possible):
        pairs += [(first, second) for first in possible[:number] if first.mistake != second.mistake]
    others = [observation for observation in seen if observation.mismatch]
    for first, second in itertools.islice(pairs, MOST_PAIRS):
        both = _together(first, second)
        if both and all(o.sketch.matches(both.sketch(o.case)) for o in [*wrong, *others, *right]):
            return [first, second]
    return []


@functools.lru_cache(maxsize=8192)
def _together(first: MistakeForm, second: MistakeForm) -> MistakeForm | None:
    return first.then(second) or second.then(first)
