"""Finding written answers by the lesson's headings, which outlast ids and metadata."""

import re
from typing import Any

from ..course.homework import Homework
from ..course.lesson import PLACEHOLDER, prompts
from .notebook import Work, digest_of


def _heading(homework: Homework) -> re.Pattern[str]:
    """Matches a heading of the lesson, also one that a student has added words to."""
    ids = "|".join(question.id for question in homework.assignment.questions)
    return re.compile(rf"(?m)^ {{0,3}}#{{1,6}} .{{0,200}}?(?:\(`({ids})`|Handing in\b).*$")


def lost_headings(work: Work, homework: Homework) -> list[str]:
    """The written questions that cannot be found in a notebook that began as the handout."""
    heading = _heading(homework)
    found = {id for cell in work.cells for id in heading.findall(cell["source"])}
    return [q.id for q in homework.of_kind("written") if found and q.id not in found]


def written_answers(work: Work, homework: Homework) -> dict[str, list[dict[str, Any]]]:
    """By question, the cells from its heading to the next. Blank answers are left out."""
    asked = {
        q.id: set(prompts(homework.assignment)[q.id].splitlines())
        for q in homework.of_kind("written")
    }
    answers: dict[str, list[dict[str, Any]]] = {}
    heading, current = _heading(homework), None
    for cell in work.cells:
        text = cell.get("cell_type") != "code"
        # Some students type into the question's own cell, or merge cells.
        pieces = heading.split(cell["source"]) if text else [cell["source"]]
        for id, piece in zip([current, *pieces[1::2]], pieces[::2], strict=True):
            current = id
            if current in asked:
                own = [
                    line for line in piece.splitlines() if not line or line not in asked[current]
                ]
                if source := "\n".join(own).replace(PLACEHOLDER, "").strip():
                    answers.setdefault(current, []).append({**cell, "source": source})
    return answers


def answer_digest(cells: list[dict[str, Any]]) -> str:
    """Of what was written and pasted. Running a cell again does not change an answer."""
    return digest_of(f"{cell['source']}{cell.get('attachments') or ''}" for cell in cells)
