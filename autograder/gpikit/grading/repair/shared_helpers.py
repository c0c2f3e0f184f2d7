"""A student's own helper that several failing questions ran, and that no patch has mended."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ...common.unique import unique
from ...course.assignments.known_mistakes import cost, parameters
from ...submissions.notebook import Work
from ..policy import Trial
from .definitions import Definition, Definitions
from .trees import parameters_of

MOST_CALLS = 4  # of one function, that are made again to see what they run
FUEL = 20_000  # steps of each


def helpers_run(trial: Trial, failing: Collection[str]) -> dict[str, list[str]]:
    """Return each helper that failing calls of two or more functions ran, with those functions."""
    definitions = Definitions(trial.notebook.work)
    graded = trial.homework.functions
    possible_users = defaultdict(list)
    users = defaultdict(list)
    for function in failing:
        unit = definitions.needed_by(function, graded)
        for definition in unit[1:]:
            if _can_be_called(definition):
                possible_users[definition.name].append(function)
        # These run no line of the student's, so there is nothing to trace.
        untraceable = {*made_helpers(trial.notebook.work, unit), *_undefined(trial, function)}
        for name in untraceable.difference(graded):
            users[name].append(function)

    names_run: dict[str, set[str]] = {}  # by function, which is traced only once
    for helper, functions in possible_users.items():
        if len(functions) < 2:
            continue
        for function in functions:
            if function not in names_run:
                names_run[function] = _names_run(trial, function)
            if _is_among(definitions[helper], names_run[function]):
                users[helper].append(function)
    return {helper: users[helper] for helper in sorted(users) if len(users[helper]) > 1}


def made_helpers(work: Work, unit: Sequence[Definition]) -> list[str]:
    """Return the helpers that these definitions call and that a call made, as `partial` does."""
    names = []
    for definition in unit:
        for name in definition.reads:
            is_made = re.search(rf"(?m)^{name} *= *[\w.]+\(", work.all_code)
            if is_made and f"{name}(" in definition.source:
                names.append(name)
    return names


def _undefined(trial: Trial, function: str) -> set[str]:
    """Return the names that its calls need and the notebook lacks."""
    names = set()
    for observation in trial.failures(function):
        if observation.outcome.error == "NameError":
            names.update(re.findall(r"^name '(\w+)' is not", observation.outcome.message))
    return names


def _can_be_called(definition: Definition) -> bool:
    tree = definition.tree
    is_a_lambda = isinstance(getattr(tree, "value", None), ast.Lambda)
    return is_a_lambda or isinstance(tree, ast.FunctionDef | ast.ClassDef)


def _is_among(helper: Definition, names: set[str]) -> bool:
    """Return whether a helper may have run, given the names of what was entered."""
    if not isinstance(helper.tree, ast.FunctionDef | ast.ClassDef):
        return "<lambda>" in names
    # A cache may have answered for a decorated function.
    return helper.name in names or bool(names and helper.tree.decorator_list)


def _names_run(trial: Trial, function: str) -> set[str]:
    """Return the student's functions and classes that some failing calls of this one enter."""
    failing = [observation.case for observation in trial.failures(function)]
    cases = unique(failing)
    cases.sort(key=lambda case: cost(trial.homework.answers, case))
    run = trial.run_for(function)
    stride = len(cases) // MOST_CALLS + 1
    names = set()
    for case in cases[::stride]:
        names |= run.functions_entered(case, FUEL)
    # A call with the wrong arguments fails before it enters the helper.
    for observation in trial.failures(function):
        names.update(re.findall(r"^(\w+)[\w.]*\(\) ", observation.outcome.message))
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
