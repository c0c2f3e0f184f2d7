"""Reading a master's file, whichever tool it was written for."""

import ast
import base64
import binascii
import re
from pathlib import Path
from urllib.parse import unquote

from ..common.code_names import names_in, parsed
from ..common.errors import KitError, UnreadableError
from ..common.files import MB
from ..course.assignments.file_names import MOST_QUESTIONS
from ..course.assignments.requirements import imports_in
from ..course.files.starter import without_markers
from ..submissions.notebook import is_notebook, read_work
from .master import Cell, Master, Piece, Role
from .nbgrader import is_nbgraders, read_nbgrader
from .otter import is_otters, read_otter

MOST_BYTES = 100 * MB
ATTACHMENT = re.compile(r"""attachment:([^)"'\s]+)""")
INSTALLS = re.compile(r"(?m)^([ \t]*)[!%].*\b(pip3?|conda|mamba|apt(-get)?) +(-\S+ +)*install\b.*")
OLD_OTTER = re.compile(r"(?m)^```\s*\n\s*BEGIN (QUESTION|ASSIGNMENT)\b")
LANGUAGE = re.compile(rb'"kernelspec":\s*\{[^{}]*"language":\s*"([^"]{1,30})"')
NOSE_IMPORT = re.compile(r"(?m)^([ \t]*)from nose\.tools import (\([^)]*\)|[^#\n]*).*")
NOSE_NAMES = {"eq_": "assertEqual", "ok_": "assertTrue"}


def read_master(path: Path) -> Master:
    """Return what the master says."""
    cells = _cells_in(path)
    if is_otters(cells):
        master = read_otter(path, cells)
    elif is_nbgraders(cells):
        master = read_nbgrader(path, cells)
    elif any(OLD_OTTER.search(cell.source) for cell in cells):
        raise KitError(
            f"{path} is in the format of Otter 3 and before, with BEGIN QUESTION in Markdown. "
            "Bring it to today's format, with raw cells such as `# BEGIN QUESTION`, first."
        )
    else:
        raise KitError(
            f"{path} has neither Otter's `# BEGIN QUESTION` cells nor nbgrader's graded cells. "
            "Give the master that has the solutions, and not the students' copy."
        )
    if len(master.questions) > MOST_QUESTIONS:
        raise KitError(f"{path} has over {MOST_QUESTIONS} questions. Split it in two.")
    _require_solutions(master)

    saved = {cell.number: cell for cell in cells}
    for piece in master.pieces:
        if piece.role in (Role.TEXT, Role.REPLY):
            _detach_pictures(master, piece, saved[piece.cell])
        else:
            _bring_up_to_date(master, piece)
    return master


def _cells_in(path: Path) -> list[Cell]:
    if not path.is_file():
        raise KitError(f"There is no file {path}.")
    if not is_notebook(path.name):
        raise KitError(f"{path} is no notebook. A master's name ends in .ipynb.")
    if path.stat().st_size > MOST_BYTES:
        raise KitError(f"{path} is over {MOST_BYTES // MB} MB.")
    data = path.read_bytes()
    try:
        work = read_work(path.name, data)
    except UnreadableError as error:
        raise KitError(f"{error}.") from None
    language = LANGUAGE.search(data)
    if language and not language[1].lower().startswith(b"python"):
        raise KitError(f"{path} is in {language[1].decode(errors='replace')}, and not in Python.")
    cells = []
    for number, cell in enumerate(work.cells, start=1):
        source = cell["source"].replace("\r\n", "\n").replace("\0", "")
        source = source.encode(errors="replace").decode()
        cells.append(Cell(number, str(cell.get("cell_type")), source, cell))
    return cells


def _require_solutions(master: Master) -> None:
    """Raise KitError for nbgrader's released notebook, which has a master's metadata."""
    answers = [piece.source for piece in master.pieces if piece.role in (Role.ANSWER, Role.REPLY)]
    is_blank = re.compile(r"# YOUR CODE HERE\s+raise NotImplementedError|YOUR ANSWER HERE")
    has_tests = any(question.tests for question in master.questions)
    if has_tests and answers and all(map(is_blank.search, map(without_markers, answers))):
        raise KitError(f"{master.path} is the students' copy. Give the one with the solutions.")


def _detach_pictures(master: Master, piece: Piece, cell: Cell) -> None:
    """Turn the pictures that were pasted into a cell into files."""
    for name in set(ATTACHMENT.findall(piece.source)):
        if piece.role is Role.REPLY:
            master.note(piece.cell, "A picture in the model answer is left out.")
            continue
        try:
            (encoded,) = cell.saved["attachments"][unquote(name)].values()
            data = base64.b64decode("".join(encoded))
        except (KeyError, TypeError, ValueError, AttributeError, binascii.Error):
            master.note(piece.cell, f"The picture {name} cannot be read.", "Paste it in again.")
            continue
        plain_name = re.sub(r"[^\w.]+", "-", unquote(name))
        file = f"pictures/{len(master.attachments) + 1}-{plain_name}"
        master.attachments[file] = data
        piece.source = piece.source.replace(f"attachment:{name}", file)


def _bring_up_to_date(master: Master, piece: Piece) -> None:
    """Take out of a piece's code what only the other tool, or an older Python, would run."""
    if INSTALLS.search(piece.source):
        what = "A line that installs a package is left out."
        master.note(piece.cell, what, "See that requirements.txt has it.")
    piece.source = _modern(piece.source)
    piece.visible = _modern(piece.visible)
    if piece.role is Role.CODE:
        piece.source = _without_otter(piece.source)
        if any(module.startswith("otter") for module, _ in imports_in(parsed(piece.source))):
            master.note(piece.cell, "This cell is left out, as it needs Otter.")
            piece.source = ""
    for test in piece.tests:
        test.source = _modern(test.source)


def _modern(source: str) -> str:
    without_installs = INSTALLS.sub(lambda line: f"{line[1]}pass" if line[1] else "", source)
    return NOSE_IMPORT.sub(_from_unittest, without_installs)


def _from_unittest(nose_import: re.Match[str]) -> str:
    """Return what nose's assertions are made of, as Python 3.12 cannot import nose."""
    indent, names = nose_import.groups()
    lines = ["import unittest"]
    for name, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", names):
        first, *others = name.replace("equals", "equal").replace("regexp", "regex").split("_")
        method = NOSE_NAMES.get(name, first + "".join(map(str.capitalize, others)))
        if not method.startswith("assert"):
            return nose_import[0]
        lines.append(f"{alias or name} = unittest.TestCase().{method}")
    if len(lines) == 1:
        return nose_import[0]
    return "\n".join(indent + line for line in lines)


def _without_otter(source: str) -> str:
    """Return a cell without its calls of Otter. The handout has a `grader` of its own."""
    lines = source.split("\n")
    statements = parsed(source)
    otters = [statement for statement in statements if _is_otters(statement)]
    if otters and len(otters) == len(statements):
        return ""
    for statement in reversed(otters):
        del lines[statement.lineno - 1 : statement.end_lineno]
    return "\n".join(lines)


def _is_otters(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import([ast.alias("otter")]) | ast.ImportFrom("otter"):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("grader" | "otter")))):
            return True
        case ast.Assign([ast.Name("grader")], value):
            return not {"otter", "Notebook"}.isdisjoint(names_in(value).read)
    return False
