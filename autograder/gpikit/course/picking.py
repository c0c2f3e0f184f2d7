"""Which of an assignment's questions a course sets, and whether those can stand together."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.errors import KitError
from .assignment import Assignment
from .spec import Defaults, Question

PICKED = {"functions": "function", "experiments": "experiment", "written": "written"}


def picked(assignment: Assignment, defaults: Defaults, own: Mapping[str, Any]) -> list[Question]:
    """`own` is the assignment's table of course.toml."""
    functions = [id for id in assignment.functions if id not in defaults.without]
    track = defaults.tracks[own["track"]]
    if track is None:
        track = [question.id for question in assignment.questions if question.kind != "function"]
    usual = [*functions, *track]
    wanted = {kind: usual if own[key] is None else own[key] for key, kind in PICKED.items()}
    questions = [q for q in assignment.questions if q.is_added or q.id in wanted[q.kind]]
    _require_whole(assignment, questions)
    return questions


def _needs(assignment: Assignment, question: Question) -> set[str]:
    if question.kind == "written":
        named = re.findall(r"`(\w+)`", question.prompt)
    else:
        named = re.findall(r"(\w+)\(", assignment.answers.code(question.id))
    return {*question.needs, *(name for name in named if name in assignment.functions)}


def _require_whole(assignment: Assignment, questions: Sequence[Question]) -> None:
    lacking = {q.id for q in assignment.questions} - {q.id for q in questions}
    needs = {question.id: _needs(assignment, question) for question in questions}
    causes = dict.fromkeys(
        q.id for q in assignment.questions for own in needs.values() if q.id in own & lacking
    )
    while stranded := [id for id, own in needs.items() if own & lacking and id not in lacking]:
        lacking.update(stranded)
    if causes:
        lists = (
            f"{key} = {[q.id for q in questions if q.kind == kind and q.id not in lacking]}"
            for key, kind in PICKED.items()
        )
        raise KitError(
            f"course.toml leaves out {', '.join(causes)}, which these need: "
            f"{', '.join(id for id in needs if id in lacking)}. Put it back, or leave those out "
            f"too (and remove any file of yours among them):\n  "
            + "\n  ".join(lists).replace("'", '"')
        )
    if not questions:
        raise KitError(
            f"{assignment.name} has no questions. Add a file to {assignment.name}/questions/."
        )
