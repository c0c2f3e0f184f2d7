"""Which of an assignment's questions a course sets, and whether those can stand together."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...common.errors import KitError
from ..assignments.assignment import Assignment
from ..assignments.question import Defaults, Question

# The lists in course.toml that pick questions, each with the kind that it picks.
PICKED = {"functions": "function", "experiments": "experiment", "written": "written"}


def picked(assignment: Assignment, defaults: Defaults, own: Mapping[str, Any]) -> list[Question]:
    """Return the questions that are set. `own` is the assignment's table of course.toml."""
    track = defaults.tracks[own["track"]]
    if track is None:
        track = assignment.ids_of_kind("experiment", "written")
    usual = [id for id in assignment.functions if id not in defaults.without]
    usual += track

    wanted = {}  # ids, by kind
    for key, kind in PICKED.items():
        wanted[kind] = usual if own[key] is None else own[key]
    questions = []
    for question in assignment.questions:
        if question.is_added or question.id in wanted[question.kind]:
            questions.append(question)

    if not questions:
        raise KitError(
            f"{assignment.name} has no questions. Add a file to {assignment.name}/questions/."
        )
    _require_whole(assignment, questions)
    return questions


def _needs(assignment: Assignment, question: Question) -> set[str]:
    """Return the ids of the questions that this one cannot be set without."""
    if question.kind == "written":
        named = re.findall(r"`(\w+)`", question.prompt)
    else:
        named = re.findall(r"(\w+)\(", assignment.answers.code(question.id))
    functions = set(named).intersection(assignment.functions)
    return functions.union(question.needs)


def _require_whole(assignment: Assignment, questions: Sequence[Question]) -> None:
    """Raise KitError if one of these questions needs one that is left out."""
    needs = {question.id: _needs(assignment, question) for question in questions}
    needed = set().union(*needs.values())
    left_out = [question.id for question in assignment.questions if question.id not in needs]
    causes = [id for id in left_out if id in needed]
    if not causes:
        return

    stranded = _stranded(needs, left_out)
    lists = []
    for key, kind in PICKED.items():
        ids = [id for id in assignment.ids_of_kind(kind) if id in needs and id not in stranded]
        lists.append(f"\n  {key} = {json.dumps(ids)}")
    raise KitError(
        f"course.toml leaves out {', '.join(causes)}, which these need: {', '.join(stranded)}. "
        "Put it back, or leave those out too (and remove any file of yours among them):"
        + "".join(lists)
    )


def _stranded(needs: Mapping[str, set[str]], left_out: Sequence[str]) -> list[str]:
    """Return the questions that need one which is left out, directly or through others."""
    lacking = set(left_out)
    while True:
        stranded = [id for id, needed in needs.items() if needed & lacking]
        if lacking.issuperset(stranded):
            return stranded
        lacking.update(stranded)
