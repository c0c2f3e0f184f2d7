"""Which of a student's definitions an experiment with tests asks for."""

import ast

from ...common.unique import unique
from ...course.assignments.question import Question
from ...submissions.notebook import Work
from ..policy import Trial
from ..untouched import is_as_handed_out
from .definitions import Definition, Definitions


def definitions_of(trial: Trial, question: Question) -> list[Definition]:
    """Return its functions and classes with their helpers, as they stand where it is tested.

    Left out are what other questions ask for, what was given, and a constant that is the answer.
    """
    work = trial.notebook.work
    cell, _ = trial.notebook.places[question.id]
    definitions = Definitions(Work(work.cells[:cell], work.is_script, work.files))
    others = set(trial.homework.functions)
    for other in trial.homework.questions:
        others.update(other.sets)
    others.difference_update(question.sets)

    found = []
    for name in question.sets:
        is_code = name in definitions and not _is_a_value(definitions[name])
        if is_code:
            found += definitions.needed_by(name, others)
    return [each for each in unique(found) if not is_as_handed_out(each.tree, trial.homework)]


def _is_a_value(definition: Definition) -> bool:
    tree = definition.tree
    return isinstance(tree, ast.Assign | ast.AnnAssign) and not isinstance(tree.value, ast.Lambda)
