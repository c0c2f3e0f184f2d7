"""Drawing a problem on which every experiment that is set can be marked fairly."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.expecting import held_against
from gpikit_assignments.coursekit.outcome import is_same

from ...common.errors import KitError
from ...questions.draws import Draws, UnfitError, redraw, require
from ..assignments.known_mistakes import forms, model, parameters
from ..files.problem_file import ProblemFile
from ..files.running import blaming, complaint
from ..homework import Homework
from .problem import Problem

ATTEMPTS = 20_000  # for the kit's problems, whose conditions are strict and quick to test
OWN_ATTEMPTS = 20  # for an instructor's problem on which an experiment is unfair


def draw_problem(homework: Homework, draws: Draws) -> Problem:
    """Return a new problem, from the instructor's problem.py or else from the kit's."""
    assignment = homework.assignment
    if assignment.own_problem:
        return _own_problem(homework, assignment.own_problem, draws)
    if assignment.kits_problem:
        return _kits_problem(homework, assignment.kits_problem, draws)
    return Problem({})


def problem_of(homework: Homework, numbers: dict[str, Any], about: str = "") -> Problem:
    """Return the problem with these numbers, and with any part that only some experiments need."""
    assignment = homework.assignment
    kits = assignment.kits_problem
    if kits and kits.has("completed"):
        numbers = kits.ask("completed", numbers, homework.experiments)
    return Problem(numbers, about, kits, assignment.flat_variants)


def _kits_problem(homework: Homework, file: ProblemFile, draws: Draws) -> Problem:
    """Return the first problem from the kit's problem.py that is fit for grading."""
    offered = {"draws": draws, **homework.size}

    def certified() -> Problem:
        numbers = file.draw(offered)
        if file.has("probe"):
            function, example, tolerance = file.ask("probe", numbers)
            _require_exposure(homework, function, example, tolerance)
        problem = problem_of(homework, numbers)
        unfair = objections(homework, problem, homework.added_experiments)
        require(not unfair, "; ".join(f"{id}: {why}" for id, why in unfair.items()))
        return problem

    try:
        return redraw(certified, ATTEMPTS)
    except UnfitError as error:
        wanted = " and ".join(f"{count} {dimension}" for dimension, count in homework.size.items())
        raise KitError(
            f"No problem with {wanted or 'these settings'} can be set, as {error}. "
            "Choose other numbers."
        ) from None


def _require_exposure(homework: Homework, function: str, example: Any, tolerance: float) -> None:
    """Raise UnfitError unless each common mistake gets this call wrong."""
    answers = homework.answers
    arguments = dict(zip(parameters(answers, function), example.arguments, strict=False))
    case = Case(example.label, function, arguments, held_against(example.expected), tolerance)
    fuel = 5 * model(answers).fuel_for(case)
    for form in forms(answers):
        if form.mistake.common:
            require(form.program.observe(case, fuel).mismatch, "a common mistake goes unnoticed")


def _own_problem(homework: Homework, file: ProblemFile, draws: Draws) -> Problem:
    """Return a fair problem from the instructor's problem.py, or raise KitError."""
    # The kit's part of an adopted problem goes on from `draws`, so the file has its own stream.
    offered = {"rng": draws.generator(), "draws": Draws(draws.seed, "own")}
    earlier: dict[str, Any] = {}
    for attempt in range(OWN_ATTEMPTS):
        try:
            numbers = redraw(lambda: file.draw(offered))
        except UnfitError as error:
            raise complaint(file.path, file.line, str(error)) from None
        problem = _adopted(homework, file, numbers, draws)
        unfair = objections(homework, problem, homework.experiments)
        if not unfair:
            break
        # A fixed problem gets three tries, as its fairness can depend on the supplied draws.
        if attempt >= 2 and is_same(numbers, earlier):
            break
        earlier = numbers
    refuse_unfair(homework, unfair)
    return problem


def _adopted(
    homework: Homework, file: ProblemFile, numbers: dict[str, Any], draws: Draws
) -> Problem:
    """Return the instructor's numbers as a problem, in the kit's form if the kit has one."""
    about = file.story(numbers)
    kits = homework.assignment.kits_problem
    if kits and kits.has("adopt"):
        with blaming(file.path, file.line):
            numbers, remark = kits.namespace["adopt"](numbers, draws)
        about = f"{about}\n\n{remark}".strip()
    return problem_of(homework, numbers, about)


def objections(homework: Homework, problem: Problem, experiments: Iterable[str]) -> dict[str, str]:
    """Return why each of these experiments cannot be marked fairly on the problem, if it cannot."""
    found = {}
    for id in experiments:
        try:
            homework.assignment.experiments[id].certify(problem)
        except UnfitError as error:
            found[id] = str(error)
    return found


def refuse_unfair(homework: Homework, unfair: Mapping[str, str], student: str = "") -> None:
    """Raise KitError if there are such objections, to a student's variant or to a new problem."""
    if not unfair:
        return
    own = homework.assignment.own_problem
    path = own.path if own else homework.release
    what = f"the variant of {student}" if student else "this problem"
    reasons = "".join(f"\n  {id}: {why}" for id, why in unfair.items())
    advice = _advice_on(unfair, homework, student)
    raise complaint(path, None, f"these cannot be marked fairly on {what}:{reasons}\n{advice}")


def _advice_on(unfair: Mapping[str, str], homework: Homework, student: str) -> str:
    name = homework.name
    if unfair.keys().isdisjoint(homework.added_experiments):
        rest = json.dumps([id for id in homework.experiments if id not in unfair])
        return f"Change the problem, or set experiments = {rest} under [{name}] in course.toml"
    if student:
        return f"Ask for less with `require`, or run `gpikit variants {name} --reissue {student}`"
    return "Ask for less with `require`"
