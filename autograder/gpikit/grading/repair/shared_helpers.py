"""A student's own helper that several failing questions ran, and that no edit has mended."""

import ast
from collections.abc import Collection, Mapping

from ...course.known_mistakes import cost, parameters
from ..policy import Trial
from .definitions import Definition, Definitions
from .edits import parameters_of

MOST_CALLS = 4  # of one function, that are made again to see what they run
FUEL = 20_000  # steps of each


def helpers_run(trial: Trial, failing: Collection[str]) -> dict[str, list[str]]:
    """Return the helpers that the failing calls of two or more functions ran, with those."""
    definitions, graded = Definitions(trial.notebook.work), trial.homework.functions
    may_run: dict[str, list[str]] = {}
    for function in failing:
        for definition in definitions.needed_by(function, graded)[1:]:
            if _can_be_called(definition):
                may_run.setdefault(definition.name, []).append(function)

    ran: dict[str, set[str]] = {}
    shared = {}
    for helper, functions in may_run.items():
        for function in functions if len(functions) > 1 else ():
            if function not in ran:
                ran[function] = _names_run(trial, function)
        users = [function for function in functions if _ran(definitions[helper], ran, function)]
        if len(users) > 1:
            shared[helper] = users
    return shared


def _can_be_called(definition: Definition) -> bool:
    tree = definition.tree
    is_a_lambda = isinstance(getattr(tree, "value", None), ast.Lambda)
    return is_a_lambda or isinstance(tree, ast.FunctionDef | ast.ClassDef)


def _ran(helper: Definition, ran: Mapping[str, set[str]], function: str) -> bool:
    names = ran.get(function, set())
    if not isinstance(helper.tree, ast.FunctionDef | ast.ClassDef):
        return "<lambda>" in names
    # A cache may have answered for a decorated function.
    return helper.name in names or bool(names and helper.tree.decorator_list)


def _names_run(trial: Trial, function: str) -> set[str]:
    """Return the student's functions and classes that some failing calls of this one enter."""
    cases = list(dict.fromkeys(observation.case for observation in trial.failures(function)))
    cases.sort(key=lambda case: cost(trial.homework.answers, case))
    run = trial.run_with(trial.faulty(trial.homework.question(function)))
    names = set()
    for case in cases[:: len(cases) // MOST_CALLS + 1]:
        names |= run.functions_entered(case, FUEL)
    return names


def as_call_of(helper: Definition, function: str, trial: Trial) -> str | None:
    """Return a version of a helper that only calls a graded function, if that may do the same job.

    The staff's version of that function then stands in for the helper.
    """
    own = parameters_of(helper.tree)
    theirs = list(parameters(trial.homework.answers, function))
    if not own or len(own) != len(theirs):
        return None
    order = theirs if sorted(own) == sorted(theirs) else own
    return f"def {helper.name}({', '.join(own)}):\n    return {function}({', '.join(order)})"
