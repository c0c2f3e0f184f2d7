"""Finding written answers by the lesson's headings, which outlast ids and metadata."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ..course.homework import Homework
from ..course.lesson import PLACEHOLDER, prompts
from .notebook import Work, digest_of

FEEDBACK = "<!-- feedback -->"  # begins each cell that the kit adds to a notebook that it returns
Cell = dict[str, Any]


def heading_of(homework: Homework) -> re.Pattern[str]:
    """Matches a heading of the lesson, also one that a student has added words to."""
    ids = "|".join(question.id for question in homework.assignment.questions)
    return re.compile(rf"(?m)^ {{0,3}}#{{1,6}} .{{0,200}}?(?:\(`({ids})`|Handing in\b).*$")


def _script_cells(source: str) -> Iterator[Cell]:
    """Jupytext saves Markdown as comments, and Colab as strings."""
    for index, part in enumerate(re.split(r'(?ms)^r?"""(.*?)"""[ \t]*$', source)):
        if index % 2:
            yield {"cell_type": "markdown", "source": part}
            continue
        for is_comment, lines in itertools.groupby(part.splitlines(), lambda line: line[:1] == "#"):
            kept = (
                re.sub(r"^# ?", "", line) for line in lines if not re.match(r"# (%%|In\[)", line)
            )
            yield {"cell_type": "markdown" if is_comment else "code", "source": "\n".join(kept)}


def _cells(work: Work, heading: re.Pattern[str]) -> Iterator[Cell]:
    for cell in _script_cells(work.all_code) if work.is_script else work.cells:
        source = cell["source"].lstrip()
        if source.startswith("##") and heading.match(source):  # whatever its cell has become
            yield {**cell, "cell_type": "markdown", "outputs": []}
        elif not source.startswith(FEEDBACK):
            yield cell


def lost_headings(work: Work, homework: Homework) -> list[str]:
    """The written questions that cannot be found in a notebook that began as the handout."""
    heading = heading_of(homework)
    prose = (cell for cell in _cells(work, heading) if cell.get("cell_type") != "code")
    found = {id for cell in prose for id in heading.findall(cell["source"])}
    return [q.id for q in homework.of_kind("written") if found and q.id not in found]


def written_answers(work: Work, homework: Homework) -> dict[str, list[Cell]]:
    """By question, the cells from its heading to the next. Blank answers are left out."""
    asked = {
        q.id: set(prompts(homework.assignment)[q.id].splitlines())
        for q in homework.of_kind("written")
    }
    answers: dict[str, list[Cell]] = {}
    heading, current = heading_of(homework), None
    for cell in _cells(work, heading):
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


def answer_digest(cells: list[Cell]) -> str:
    """Of what was written and pasted. Running a cell again does not change an answer."""
    return digest_of(f"{cell['source']}{cell.get('attachments') or ''}" for cell in cells)
