"""A student's own notebook or script, with each question's feedback after its code.

The notes move the student's cells and lines, so the numbers in them are those of the new file.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from ..course.lesson import Cell, notebook_bytes
from ..grading.repair.definitions import Definition, Definitions
from ..submissions.notebook import Work
from ..submissions.written import FEEDBACK, last_cells
from .feedback import Feedback

CELL_NUMBER = re.compile(r"(?<=\b[Cc]ell )\d{1,6}\b")
LINE_NUMBER = re.compile(r"(?<!\.py, line )(?<=\bline )\d{1,6}\b")  # not of a helper file
START = 0  # the place of notes that come before the first cell or line


def annotated_notebook(work: Work, feedback: Feedback) -> bytes:
    """Return the notebook with a cell of feedback on each question."""
    definitions, ends = Definitions(work), last_cells(work, feedback.standing.homework)
    notes = defaultdict(list, {START: [feedback.markdown()]})
    for section in feedback.sections:
        id = section.question.id
        code = definitions[id].cell if id in definitions and not work.is_script else 0
        notes[code or ends.get(id, len(work.cells))].append(feedback.markdown(section))

    cells: list[Cell | str] = [*notes[START]]
    numbers = {}
    for number, cell in enumerate(work.cells, start=1):
        if not cell["source"].startswith(FEEDBACK):  # from an earlier return
            cells.append(cell)
            numbers[number] = len(cells)
        cells += notes[number]
    valid = []
    for number, entry in enumerate(cells):
        if isinstance(entry, str):
            text = _renumbered(entry, CELL_NUMBER, numbers)
            entry = {"cell_type": "markdown", "source": f"{FEEDBACK}\n{text}"}
        valid.append(_valid(entry, number))
    return notebook_bytes(valid)


def annotated_script(work: Work, feedback: Feedback) -> bytes:
    """Return the script with each question's feedback in comments."""
    own = re.split(r"\r\n?|\n", work.all_code)
    definitions = Definitions(work) if work.is_script else {}
    notes = defaultdict(list, {START: _comment(feedback.markdown())})
    for section in feedback.sections:
        definition = definitions.get(section.question.id)
        notes[_last_line(definition) if definition else START] += _comment(
            feedback.markdown(section)
        )

    numbers, length = {}, len(notes[START])
    for number in range(1, len(own) + 1):
        numbers[number] = length + 1
        length += 1 + len(notes[number])
    lines = []
    for number, line in enumerate(["", *own]):
        if number != START:
            lines.append(line)
        for note in notes[number]:
            lines.append(_renumbered(note, LINE_NUMBER, numbers) if work.is_script else note)
    return "\n".join(lines).encode(errors="replace")


def _last_line(definition: Definition) -> int:
    return definition.first_line + definition.source.count("\n")


def _comment(text: str) -> list[str]:
    return ["", *(f"# {line}".rstrip() for line in text.splitlines()), ""]


def _renumbered(text: str, pattern: re.Pattern[str], numbers: Mapping[int, int]) -> str:
    return pattern.sub(lambda match: str(numbers.get(int(match[0]), match[0])), text)


def _valid(cell: Cell, number: int) -> Cell:
    """Return the cell in the current format, whichever it came in."""
    kind = cell.get("cell_type") if cell.get("cell_type") in ("code", "raw") else "markdown"
    valid = {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": cell["source"]}
    if kind == "code":
        outputs = cell.get("outputs") if "execution_count" in cell else None
        valid |= {"execution_count": None, "outputs": outputs if isinstance(outputs, list) else []}
    elif isinstance(cell.get("attachments"), dict):
        valid["attachments"] = cell["attachments"]
    return valid
