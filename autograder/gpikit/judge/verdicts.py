"""From what a trial saw to each question's verdicts, with the mistake named where it is known."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gpikit_assignments.answers import FORM
from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.compare import as_numbers, find_fault
from gpikit_assignments.coursekit.diagnose import Observation, diagnose, smallest_failure
from gpikit_assignments.spec import Question

from ..problems import Variant
from ..record import CheckResult, QuestionResult
from ..release.lesson import Lesson
from ..submissions.notebook import Work
from . import remarks
from .session import Session
from .suspects import Form, forms_of
from .trial import Trial
from .worker import Clock

PUBLIC_WEIGHT, HIDDEN_WEIGHT = 1, 2


def verdicts(trial: Trial, variant: Variant) -> dict[str, QuestionResult]:
    functions = trial.homework.assignment.functions
    made = {name: form for name in functions if (form := _recognised(trial, name))}
    excuses = _changed_again(trial) | _followed_through(trial, variant, made)
    return {q.id: _result(trial, q, made.get(q.id), excuses) for q in trial.homework.autograded}


def _recognised(trial: Trial, function: str) -> Form | None:
    checks = trial.checks[function]
    if all(check in trial.earned for check in checks):
        return None
    own = {form.suspect: form for form in forms_of(trial.homework.answers, function)}
    found = diagnose([o for check in checks for o in trial.evidence(check)], own)
    return own[found] if found else None


def _result(
    trial: Trial, question: Question, form: Form | None, excuses: dict[Check, str]
) -> QuestionResult:
    checks = []
    for check in trial.checks[question.id]:
        weight = 0 if check.family == FORM else HIDDEN_WEIGHT if check.hidden else PUBLIC_WEIGHT
        passed = check in trial.earned or check in excuses
        seen = trial.shown.get(check, trial.evidence(check))
        text = excuses.get(check, "") if passed else smallest_failure(check, seen)
        checks.append(CheckResult(check.title, check.hidden, weight, passed, text))
    id, hint = (form.mistake.id, form.mistake.hint) if form else ("", "")
    return QuestionResult(checks, id, hint, remarks.on_question(trial, question))


def _changed_again(trial: Trial) -> dict[Check, str]:
    """Right results with a changed argument cost one public and one hidden check, not all."""
    excuses, charged = {}, set()
    for check, seen in trial.lost().items():
        faults = {o.fault.kind for o in seen if o.fault}
        if faults == {"changed"} and len(seen) == len(check.cases):
            if (check.question, check.hidden) in charged:
                excuses[check] = "The results are right. The changed argument is charged elsewhere."
            charged.add((check.question, check.hidden))
    return excuses


def _followed_through(trial: Trial, variant: Variant, made: dict[str, Form]) -> dict[Check, str]:
    """A number that was typed in cannot be computed again with stand-ins. It is accepted if it is
    what the model experiment gives with the very mistakes that were already charged."""
    wrong = {
        check: seen[0] for check, seen in trial.lost().items() if seen and _is_wrong_number(seen[0])
    }
    if not wrong or not made:
        return {}
    cells = Lesson(trial.homework, variant).solved({name: f.source for name, f in made.items()})
    clock = Clock(min(trial.shared.clock.left, trial.homework.limits.statement_seconds))
    session = Session(replace(trial.shared, work=Work(cells), clock=clock, stops=Counter()), {})
    excuses = {}
    try:
        for check, given in wrong.items():
            theirs = as_numbers(session.read(given.case.name).value)
            if theirs is not None and not find_fault(
                replace(given.case, expected=theirs), given.outcome
            ):
                excuses[check] = (
                    f"{given.case.name} is not right, but follows from the mistake in "
                    f"{', '.join(made)}, which costs you once."
                )
    finally:
        session.close()
    return excuses


def _is_wrong_number(seen: Observation) -> bool:
    numeric = seen.case.arguments is None and isinstance(seen.case.expected, np.ndarray)
    return numeric and seen.fault is not None and seen.fault.kind in ("value", "shape")
