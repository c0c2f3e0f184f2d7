"""Finding written answers by the lesson's headings, which outlast ids and metadata."""

import re
from typing import Any

from ..homework import Homework
from ..release.lesson import PLACEHOLDER, prompts
from .notebook import Work

HEADING = re.compile(
    r"^#{1,4} (?:[^\n]{0,200}\(`(\w+)`, [\d.]+ points\)|Handing in)[ \t]*\r?$", re.MULTILINE
)


def written_answers(work: Work, homework: Homework) -> dict[str, list[dict[str, Any]]]:
    """By question, the cells from its heading to the next. Blank answers are left out."""
    asked = {
        q.id: set(prompts(homework.assignment)[q.id].splitlines())
        for q in homework.of_kind("written")
    }
    answers: dict[str, list[dict[str, Any]]] = {}
    current = None
    for cell in work.cells:
        text = cell.get("cell_type") != "code"
        # Some students type into the question's own cell, or merge cells.
        pieces = HEADING.split(cell["source"]) if text else [cell["source"]]
        for id, piece in zip([current, *pieces[1::2]], pieces[::2], strict=True):
            current = id
            if current in asked:
                own = [
                    line for line in piece.splitlines() if not line or line not in asked[current]
                ]
                if source := "\n".join(own).replace(PLACEHOLDER, "").strip():
                    answers.setdefault(current, []).append({**cell, "source": source})
    return answers
