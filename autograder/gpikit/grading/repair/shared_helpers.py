"""A student's own helper that several failing questions ran, and that no edit has mended."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ...course.known_mistakes import cost, parameters
from ...submissions.notebook import Work
from ..policy import Trial
from .definitions import Definition, Definitions
from .patches import parameters_of

MOST_CALLS = 4  # of one function, that are made again to see what they run
FUEL = 20_000  # steps of each


def helpers_run(trial: Trial, failing: Collection[str]) -> dict[str, list[str]]:
    """Return the helpers that the failing calls of two or more functions ran, with those."""
    definitions, graded = Definitions(trial.notebook.work), trial.homework.functions
    may_run, shared = defaultdict(list), defaultdict(list)
    for function in failing:
        unit = definitions.needed_by(function, graded)
        for definition in filter(_can_be_called, unit[1:]):
            may_run[definition.name].append(function)
        # These run no line of the student's, so there is nothing to trace.
        for name in {*made_helpers(trial.notebook.work, unit), *_undefined(trial, function)}:
            if name not in graded:
                shared[name].append(function)

    ran: dict[str, set[str]] = {}
    for helper, functions in may_run.items():
        for function in functions if len(functions) > 1 else ():
            if function not in ran:
                ran[function] = _names_run(trial, function)
            if _ran(definitions[helper], ran[function]):
                shared[helper].append(function)
    return {name: shared[name] for name in sorted(shared) if len(shared[name]) > 1}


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


def _ran(helper: Definition, names: set[str]) -> bool:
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
