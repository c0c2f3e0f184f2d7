"""From what a trial saw to each question's verdicts, with the mistake named where it is known."""

import re
from dataclasses import replace

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.compare import Flaw, as_numbers, find_mismatch
from gpikit_assignments.coursekit.diagnose import (
    Observation,
    smallest_failure,
)

from ..common.names import name_of
from ..course.known_mistakes import MistakeForm
from ..course.lesson import Lesson
from ..course.problems import Variant
from ..course.spec import Question
from ..submissions.notebook import Work
from . import remarks
from .carried_problem import as_supplied
from .credit.evidence import evidence_for
from .credit.naming import named_faults, recognised
from .notebook_run import Notebook, NotebookRun
from .policy import Trial
from .repair.definitions import Definitions
from .verdict import CheckResult, Excerpt, Place, QuestionResult

PUBLIC_WEIGHT, HIDDEN_WEIGHT = 1, 2
MOST_EXCERPTS = 12
NO_ATTRIBUTE = re.compile(r"^'(?P<class>\w+)' object has no attribute '(?P<name>\w+)'")


def question_results(trial: Trial, variant: Variant) -> dict[str, QuestionResult]:
    """Return the result of each question that the trial has checked."""
    questions = [question for question in trial.homework.autograded if question.id in trial.checks]
    functions = [question.id for question in questions if question.kind == "function"]
    made = {name: form for name in functions if (form := recognised(trial, name))}
    excuses = _changed_again(trial) | _followed_through(trial, variant, made)
    return {q.id: _result(trial, q, made.get(q.id), excuses) for q in questions}


def _result(
    trial: Trial, question: Question, form: MistakeForm | None, excuses: dict[Check, str]
) -> QuestionResult:
    checks, obstacles = [], []
    for check in trial.checks[question.id]:
        passed = check in trial.earned or check in excuses
        seen = trial.shown.get(check, trial.evidence(check))
        text = excuses.get(check, "") if passed else smallest_failure(check, seen)
        doubted = check in trial.unconfirmed
        checks.append(CheckResult(check.title, check.hidden, _weight(check), passed, text, doubted))
        if not passed:
            obstacles += [o.outcome.obstacle for o in trial.evidence(check) if o.mismatch]
    id, hint = (form.mistake.id, form.mistake.hint) if form else ("", "")
    obstacle = next(filter(None, obstacles), "") or _attribute_not_lent(trial, question)
    result = QuestionResult(checks, id, hint, remarks.on_question(trial, question), obstacle)
    if question.kind == "function" and not result.passed and not trial.unwritten(question.id):
        result.faults = named_faults(trial, question.id)
        result.evidence = evidence_for(trial, question.id)
        result.behaviour = _behaviour(trial, question.id)
        result.code = _code_of(trial, question.id)
        failures = trial.failures(question.id)
        smallest = min(failures, key=lambda seen: seen.case.size, default=None)
        result.smallest_failure = smallest.text if smallest else ""
    return result


def _code_of(trial: Trial, function: str) -> list[Excerpt]:
    work, excerpts = trial.notebook.work, []
    for definition in Definitions(work).needed_by(function, trial.homework.functions):
        place = Place(
            0 if work.is_script else definition.cell, definition.first_line, definition.file
        )
        excerpts.append(Excerpt(place, definition.source.encode(errors="replace").decode()))
    return excerpts[:MOST_EXCERPTS]


def _behaviour(trial: Trial, function: str) -> str:
    """Return a name that two functions share if they give the same results."""
    results = []
    for observation in trial.seen(function):
        sketch, outcome = observation.sketch, observation.outcome
        numbers = [f"{number:.6g}" for number in sketch.numbers]
        results.append([sketch.kind, numbers, outcome.error, outcome.message])
    return name_of(results)


def _attribute_not_lent(trial: Trial, question: Question) -> str:
    """Return why a person must look, if the code needs what only the student's own class has."""
    for observation in trial.failures(question.id):
        lacking = NO_ATTRIBUTE.search(observation.outcome.message)
        if lacking and lacking["class"] in trial.faulty(question):
            if f"self.{lacking['name']}" in trial.notebook.work.all_code:
                return f"it uses {lacking['name']}, which the staff's {lacking['class']} lacks"
    return ""


def _weight(check: Check) -> int:
    if check.hidden:
        return HIDDEN_WEIGHT
    return 0 if check.is_of_a_variable else PUBLIC_WEIGHT  # a right form alone earns nothing


def _changed_again(trial: Trial) -> dict[Check, str]:
    """Right results with a changed argument cost one public and one hidden check, not all."""
    excuses, charged = {}, set()
    for check, seen in trial.lost().items():
        faults = {o.mismatch.kind for o in seen if o.mismatch}
        if faults == {Flaw.CHANGED} and len(seen) == len(check.cases):
            if (check.question, check.hidden) in charged:
                excuses[check] = "The results are right. The changed argument is charged elsewhere."
            charged.add((check.question, check.hidden))
    return excuses


def _followed_through(
    trial: Trial, variant: Variant, made: dict[str, MistakeForm]
) -> dict[Check, str]:
    """A number that was typed in cannot be computed again with stand-ins. It is accepted if it is
    what the model experiment gives with the very mistakes that were already charged."""
    wrong = {
        check: seen[0] for check, seen in trial.lost().items() if seen and _is_wrong_number(seen[0])
    }
    if not wrong or not made:
        return {}
    cells = Lesson(trial.homework, variant).solved({name: f.source for name, f in made.items()})
    server, variables = trial.notebook.server, trial.notebook.variables
    problem, files = as_supplied(variant), trial.notebook.given
    run = NotebookRun(Notebook(server, Work(cells), variables, problem=problem, given=files))
    excuses = {}
    try:
        for check, given in wrong.items():
            theirs = as_numbers(run.read(given.case.name).value)
            if theirs is not None and not find_mismatch(
                replace(given.case, expected=theirs), given.outcome
            ):
                excuses[check] = (
                    f"{given.case.name} is not right, but follows from the mistake in "
                    f"{', '.join(made)}, which costs you once."
                )
    finally:
        run.close()
    return excuses


def _is_wrong_number(seen: Observation) -> bool:
    numeric = seen.case.arguments is None and isinstance(seen.case.expected, np.ndarray)
    return numeric and seen.mismatch is not None and seen.mismatch.kind in (Flaw.VALUE, Flaw.SHAPE)
