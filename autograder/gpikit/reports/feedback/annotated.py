"""A student's own notebook or script, with each question's feedback after its code.

The notes move the student's cells and lines, so the numbers in them are those of the new file.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from ...course.lessons.notebook import Cell, notebook_bytes
from ...grading.repair.definitions import Definition, Definitions
from ...submissions.notebook import Work
from ...submissions.written import FEEDBACK, last_cells
from .page import Feedback
from .section import Section

CELL_NUMBER = re.compile(r"(?<=\b[Cc]ell )\d{1,6}\b")
LINE_NUMBER = re.compile(r"(?<!\.py, line )(?<=\bline )\d{1,6}\b")  # not of a helper file
START = 0  # the place of notes that come before the first cell or line
Notes = defaultdict[int, list[Section | None]]  # None is what comes before all questions


def annotated_notebook(work: Work, feedback: Feedback) -> bytes:
    """Return the notebook with a cell of feedback on each question."""
    notes = _notes_by_cell(work, feedback)
    cells_and_notes: list[Cell | Section | None] = [*notes[START]]
    new_numbers = {}
    for number, cell in enumerate(work.cells, start=1):
        is_earlier_feedback = cell["source"].startswith(FEEDBACK)
        if not is_earlier_feedback:
            cells_and_notes.append(cell)
            new_numbers[number] = len(cells_and_notes)
        cells_and_notes += notes[number]

    cells = []
    for number, part in enumerate(cells_and_notes):
        if not isinstance(part, dict):
            renumbered = partial(_renumbered, CELL_NUMBER, new_numbers)
            text = feedback.markdown(part, renumbered, is_rendered=True)
            part = {"cell_type": "markdown", "source": f"{FEEDBACK}\n{text}"}
        cells.append(_valid(part, number))
    return notebook_bytes(cells)


def _notes_by_cell(work: Work, feedback: Feedback) -> Notes:
    """Return the notes, by the number of the cell that they follow."""
    definitions = Definitions(work)
    ends = last_cells(work, feedback.standing.homework)
    notes: Notes = defaultdict(list, {START: [None]})
    for section in feedback.sections:
        id = section.question.id
        is_defined_in_a_cell = not work.is_script and id in definitions and definitions[id].cell
        if is_defined_in_a_cell:
            after = definitions[id].cell
        else:
            after = ends.get(id, len(work.cells))
        notes[after].append(section)
    return notes


def annotated_script(work: Work, feedback: Feedback) -> bytes:
    """Return the script with each question's feedback in comments."""
    own_lines = re.split(r"\r\n?|\n", work.all_code)
    notes = _notes_by_line(work, feedback, new_numbers={})
    if work.is_script:
        notes = _notes_by_line(work, feedback, _new_line_numbers(len(own_lines), notes))
    lines = list(notes[START])
    for number, line in enumerate(own_lines, start=1):
        lines.append(line)
        lines += notes[number]
    return "\n".join(lines).encode(errors="replace")


def _notes_by_line(
    work: Work, feedback: Feedback, new_numbers: Mapping[int, int]
) -> defaultdict[int, list[str]]:
    """Return the lines of the notes, by the number of the student's line that they follow."""
    definitions = Definitions(work) if work.is_script else {}
    renumbered = partial(_renumbered, LINE_NUMBER, new_numbers)
    opening = feedback.markdown(None, renumbered, is_rendered=False)
    notes = defaultdict(list, {START: _comment(opening)})
    for section in feedback.sections:
        definition = definitions.get(section.question.id)
        after = _last_line(definition) if definition else START
        notes[after] += _comment(feedback.markdown(section, renumbered, is_rendered=False))
    return notes


def _new_line_numbers(count: int, notes: defaultdict[int, list[str]]) -> dict[int, int]:
    """Return where each of the student's lines will be once the notes are among them."""
    new_numbers = {}
    added = 0
    for number in range(1, count + 1):
        added += len(notes[number - 1])
        new_numbers[number] = number + added
    return new_numbers


def _last_line(definition: Definition) -> int:
    return definition.first_line + definition.source.count("\n")


def _comment(text: str) -> list[str]:
    return ["", *(f"# {line}".rstrip() for line in text.splitlines()), ""]


def _renumbered(pattern: re.Pattern[str], numbers: Mapping[int, int], text: str) -> str:
    return pattern.sub(lambda match: str(numbers.get(int(match[0]), match[0])), text)


def _valid(cell: Cell, number: int) -> Cell:
    """Return the cell in the current format, whichever it came in."""
    kind = cell.get("cell_type")
    if kind not in ("code", "raw"):
        kind = "markdown"
    valid = {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": cell["source"]}
    if kind == "code":
        valid |= {"execution_count": None, "outputs": []}
        if "execution_count" in cell and isinstance(cell.get("outputs"), list):
            valid["outputs"] = cell["outputs"]
    elif isinstance(cell.get("attachments"), dict):
        valid["attachments"] = cell["attachments"]
    return valid
