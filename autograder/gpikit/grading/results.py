"""From what a trial saw to each question's verdicts, with the mistake named where it is known."""

import re

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.compare import Flaw, share_earned
from gpikit_assignments.coursekit.diagnose import smallest_failure

from ..common.names import name_of
from ..course.assignments.known_mistakes import MistakeForm
from ..course.assignments.question import Question
from ..course.variants.store import Variant
from . import remarks
from .credit.dependence import Dependence
from .credit.evidence import evidence_for
from .credit.naming import named_faults, recognised
from .following import followed_through
from .policy import Trial
from .repair.definitions import Definition, Definitions
from .repair.experiments import definitions_of
from .verdict import CheckResult, Excerpt, Place, QuestionResult

PUBLIC_WEIGHT = 1
HIDDEN_WEIGHT = 2
WEIGHT_OF_A_POINT = 720_720 * 100  # so that a share such as a third has a whole weight
MOST_EXCERPTS = 12
NO_ATTRIBUTE = re.compile(r"^'(?P<class>\w+)' object has no attribute '(?P<name>\w+)'")


def question_results(trial: Trial, variant: Variant) -> dict[str, QuestionResult]:
    """Return the result of each question that the trial has checked."""
    questions = [question for question in trial.homework.autograded if question.id in trial.checks]
    mistakes = {}  # by function
    for question in questions:
        if question.kind == "function":
            form = recognised(trial, question.id)
            if form:
                mistakes[question.id] = form
    excuses = _changed_again(trial) | followed_through(trial, variant, mistakes)
    results = {}
    for question in questions:
        results[question.id] = _result(trial, question, mistakes.get(question.id), excuses)
    return results


def _result(
    trial: Trial, question: Question, form: MistakeForm | None, excuses: dict[Check, str]
) -> QuestionResult:
    """Return one question's result. `excuses` says why some checks pass that were not earned."""
    result = QuestionResult(checks=[], notes=remarks.on_question(trial, question))
    seen_in_lost_checks = []
    for check in trial.checks[question.id]:
        check_result = _check_result(trial, check, excuses)
        result.checks.append(check_result)
        if not check_result.passed:
            seen_in_lost_checks += trial.evidence(check)
    result.obstacle = remarks.first_obstacle(seen_in_lost_checks)
    if not result.obstacle:
        result.obstacle = _attribute_not_lent(trial, question)
    if question.is_placed and question.id in trial.notebook.spans:
        (first, _), (last, _) = (
            trial.notebook.spans[question.id][0],
            trial.notebook.places[question.id],
        )
        result.cells = [
            number for number, _ in trial.notebook.work.code_cells if first <= number < last
        ]
    if form:
        result.mistake = form.mistake.id
        result.hint = form.mistake.hint
    if question.kind == "function" and not result.passed and not trial.unwritten(question.id):
        _add_diagnosis(result, trial, question.id)
    elif question.is_placed and not result.passed and not trial.unwritten(question.id):
        result.code = _excerpts(trial, definitions_of(trial, question))
    return result


def _check_result(trial: Trial, check: Check, excuses: dict[Check, str]) -> CheckResult:
    passed = check in trial.earned or check in excuses
    if passed:
        text = excuses.get(check, "")
    else:
        text = smallest_failure(check, trial.shown.get(check, trial.evidence(check)))
    return CheckResult(
        title=check.title,
        hidden=check.hidden,
        weight=_weight(check),
        passed=passed,
        text=text,
        unconfirmed=check in trial.unconfirmed,
        part=0 if passed else _part_earned(trial, check),
        variable=check.cases[0].name if check.is_of_a_variable else "",
    )


def _part_earned(trial: Trial, check: Check) -> float:
    """Return the best share of its points that a test gave, with any stand-ins."""
    if not check.test:
        return 0
    seen = [each for tried in trial.tries[check].values() for each in tried.seen]
    return max(share_earned(check.test, each.outcome.value) for each in seen)


def _add_diagnosis(result: QuestionResult, trial: Trial, function: str) -> None:
    """Add what is known of a function that is written and fails."""
    result.faults = named_faults(trial, function)
    result.answers_instead = Dependence(trial, function).answers_instead()
    if not result.answers_instead:
        result.evidence = evidence_for(trial, function)
    result.behaviour = _behaviour(trial, function)
    needed = Definitions(trial.notebook.work).needed_by(function, trial.homework.functions)
    result.code = _excerpts(trial, needed)
    smallest = min(trial.failures(function), key=lambda failure: failure.case.size, default=None)
    if smallest:
        result.smallest_failure = smallest.text


def _excerpts(trial: Trial, needed: list[Definition]) -> list[Excerpt]:
    work = trial.notebook.work
    excerpts = []
    for definition in needed[:MOST_EXCERPTS]:
        cell = 0 if work.is_script else definition.cell
        place = Place(cell, definition.first_line, definition.file)
        storable = definition.source.encode(errors="replace").decode()
        excerpts.append(Excerpt(place, storable))
    return excerpts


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
    if check.test and check.test.points is not None:
        return round(WEIGHT_OF_A_POINT * check.test.points)
    if check.hidden:
        return HIDDEN_WEIGHT
    return 0 if check.is_of_a_variable else PUBLIC_WEIGHT  # a right form alone earns nothing


def _changed_again(trial: Trial) -> dict[Check, str]:
    """Return excuses, so that a changed argument costs one public and one hidden check, not all."""
    excuses = {}
    charged = set()
    for check, seen in trial.lost().items():
        flaws = {observation.mismatch.kind for observation in seen if observation.mismatch}
        if flaws == {Flaw.CHANGED} and len(seen) == len(check.cases):
            if (check.question, check.hidden) in charged:
                excuses[check] = "The results are right. The changed argument is charged elsewhere."
            charged.add((check.question, check.hidden))
    return excuses
