"""Reading a master of Otter Assign's, by the rules of Otter 7."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..common.code_names import parsed
from ..common.errors import KitError
from ..course.files.running import text_of
from .master import Cell, Master, Piece, Question, Role, Test, usable_id
from .otter_solutions import (
    handed_out_by_otter,
    solution_in,
    with_markers_in_capitals,
    without_ignored_lines,
)

BOUNDARY = re.compile(r"(?i)#\s+(begin|end)\s+(question|prompt|solution|tests)")
ASSIGNMENT_CONFIG = re.compile(r"(?i)#\s+assignment\s+config")
IGNORED_CELL = re.compile(r"(?i)(##\s*ignore\s*##|#\s*ignore)\s*$")
FENCED = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
TEST_CONFIG = re.compile(
    r'(?is)\A(?:.\s*=\s*)?"+\s*#\s*BEGIN\s*TEST\s*CONFIG.*?\n(.*?)"+;?\s*#\s*END\s*TEST\s*CONFIG[^\n]*'
)
STRAY_SOLUTION = re.compile(r"\s*\*\*SOLUTION\b\W*\w")
HIDDEN = re.compile(r"(?i)\A[ \t]*#.*\bhidden\b.*")
PLACEHOLDER = "_Type your answer here, replacing this text._"
# Settings that only steer Otter's own output, for which the kit has its own ways.
HARMLESS = {
    "check_all_cell",
    "config_file",
    "export_cell",
    "filtering",
    "generate",
    "ignore_modules",
    "init_cell",
    "name",
    "overwrite_requirements",
    "pagebreaks",
    "pdf",
    "run_tests",
    "runs_on",
    "save_environment",
    "show_hidden",
    "show_question_points",
    "show_stdout",
    "solutions_pdf",
    "strip_solutions_from_all_cells",
    "template_pdf",
    "tests",
    "zips",
}


def is_otters(cells: Sequence[Cell]) -> bool:
    """Return whether the notebook has questions in Otter's form."""
    return any(_boundary(cell) == ("begin", "question") for cell in _unfenced(cells))


def read_otter(path: Path, cells: Sequence[Cell]) -> Master:
    """Return what the master says."""
    reader = _Reader(Master(path, tool="Otter"))
    for cell in _unfenced(cells):
        reader.read(cell)
    if reader.question:
        raise reader.fault(reader.question.cell, "this question has no # END QUESTION")
    return reader.master


def _unfenced(cells: Sequence[Cell]) -> Iterator[Cell]:
    """Yield the cells. A block of ```otter in Markdown counts as a raw cell."""
    for cell in cells:
        if cell.kind != "markdown" or not FENCED.search(cell.source):
            yield cell
            continue
        for index, part in enumerate(FENCED.split(cell.source)):
            if part.strip():
                yield cell._replace(kind="raw" if index % 2 else "markdown", source=part.strip())


def _boundary(cell: Cell) -> tuple[str, str] | None:
    match = BOUNDARY.match(cell.source) if cell.kind == "raw" else None
    return (match[1].lower(), match[2].lower()) if match else None


class _Reader:
    """Takes the cells one after another, and knows which block it is in."""

    def __init__(self, master: Master) -> None:
        self.master = master
        self.question: Question | None = None
        self.config: dict[str, Any] = {}  # of that question
        self.block = ""  # within it
        self.has_doctests = True
        self.taken: set[str] = set()

    def fault(self, cell: int, why: str) -> KitError:
        return KitError(f"{self.master.path}, cell {cell}: {why}. Nothing was written.")

    def read(self, cell: Cell) -> None:
        boundary = _boundary(cell)
        if IGNORED_CELL.match(cell.source.partition("\n")[0]):
            return
        if cell.kind == "raw" and ASSIGNMENT_CONFIG.match(cell.source):
            self._take_settings(cell.number, self._yaml(cell.number, cell.source))
        elif boundary:
            self._cross(cell, *boundary)
        elif self.block == "tests":
            self._add_test(cell)
        elif cell.source.strip():
            self._add_piece(cell._replace(source=without_ignored_lines(cell.source)))

    def _yaml(self, cell: int, text: str) -> dict[str, Any]:
        try:
            settings = yaml.safe_load(text) or {}
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            why = " ".join(str(getattr(error, "problem", "") or error).split())
            raise self.fault(cell, f"its settings are not YAML ({why})") from None
        if not isinstance(settings, dict):
            raise self.fault(cell, "its settings must be lines of `key: value`")
        return settings

    def _cross(self, cell: Cell, side: str, block: str) -> None:
        if block == "question" and side == "begin" and not self.question:
            self._begin_question(cell)
        elif block == "question" and side == "end" and self.question and not self.block:
            self._end_question(self.question)
        elif block != "question" and side == "begin" and self.question and not self.block:
            self.block = block
        elif side == "end" and block == self.block:
            self.block = ""
        else:
            raise self.fault(cell.number, f"# {side.upper()} {block.upper()} has no place here")

    def _begin_question(self, cell: Cell) -> None:
        self.config = self._yaml(cell.number, cell.source)
        name = str(self.config.get("name") or "")
        if not name:
            raise self.fault(cell.number, "this question has no `name:`")
        id = usable_id(name, self.taken)
        if id != name:
            self.master.note(cell.number, f"The question {name} is called {id} here.")
        self.question = Question(id, cell.number, original_name=name)
        self.question.is_all_or_nothing = bool(self.config.get("all_or_nothing"))

    def _end_question(self, question: Question) -> None:
        master = self.master
        stated = self.config.get("points")
        tests = question.tests
        if self.config.get("manual") or not tests:
            question.points = self._number(question.cell, stated or 0)
            question.tests = []
            if not master.pieces_of(question):
                master.pieces.append(Piece(Role.REPLY, question.cell, "", question))
            if question.points and not self.config.get("manual"):
                master.note(question.cell, f"{question.id} has no tests, so a person marks it.")
            if tests:
                question = self._twin_for_tests(question, tests)
        else:
            self._share_points(question, stated)
        if tests:
            check = f'grader.check("{question.original_name}")'
            master.pieces.append(Piece(Role.TEST, tests[0].cell, "", question, check, tests=tests))
        self.question = None

    def _twin_for_tests(self, manual: Question, tests: list[Test]) -> Question:
        """Return a question for the tests of one that a person marks."""
        id = usable_id(f"{manual.id}_tests", self.taken)
        twin = Question(id, manual.cell, tests=tests, original_name=manual.original_name)
        for test in tests:
            test.points = test.points or 0
            twin.points += test.points
        what = f"{manual.id} is marked by a person. Its tests are the question {id}"
        self.master.note(manual.cell, f"{what}, with only the points that they state themselves.")
        return twin

    def _share_points(self, question: Question, stated: Any) -> None:
        """Give each test its points, as Otter does."""
        tests = question.tests
        if isinstance(stated, dict):
            stated = self._number(question.cell, stated.get("each", 1)) * len(tests)
        if isinstance(stated, list):
            if len(stated) != len(tests):
                raise self.fault(question.cell, f"{len(stated)} points for {len(tests)} tests")
            for test, points in zip(tests, stated, strict=True):
                test.points = None if points is None else self._number(question.cell, points)
            stated = None
        fixed = sum(test.points or 0 for test in tests)
        total = (fixed or 1) if stated is None else self._number(question.cell, stated)
        if fixed > total + 1e-9:
            raise self.fault(question.cell, "its tests have more points than it has")
        others = [test for test in tests if test.points is None]
        for test in others:
            test.points = max(0, total - fixed) / len(others)
        question.points = sum(test.points or 0 for test in tests)

    def _number(self, cell: int, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e5:
            raise self.fault(cell, f"points must be a number from 0, not {value!r:.40}")
        return value

    def _add_piece(self, cell: Cell) -> None:
        piece = Piece(Role.TEXT, cell.number, cell.source, self.question, handed_out=cell.source)
        tags = str(cell.saved.get("metadata"))
        if cell.kind == "code":
            self._as_code(piece)
        elif cell.kind != "markdown":
            piece.source = f"~~~\n{cell.source}\n~~~"
        elif self.block == "solution" and "otter_include" not in tags:
            piece.role, piece.handed_out = Role.REPLY, PLACEHOLDER
        elif self.question and not self.block and STRAY_SOLUTION.match(cell.source):
            piece.role, piece.handed_out = Role.REPLY, PLACEHOLDER
            what = "Otter hands out this SOLUTION, which is in no block. Here it is kept back."
            self.master.note(cell.number, what, "If they should, begin it with another word.")
        self.master.pieces.append(piece)

    def _as_code(self, piece: Piece) -> None:
        if re.search(r"(?m)# SEED\s*$", piece.source):
            what = "Otter kept a line marked # SEED from students. Here they get it."
            self.master.note(piece.cell, what, "Notebooks from Otter's handout lack it.")
        in_capitals = with_markers_in_capitals(piece.source)
        if self.block == "solution" and in_capitals.count("SOLUTION") > piece.source.count(
            "SOLUTION"
        ):
            piece.source = in_capitals
            what = "Otter hands out lines marked `# solution`. Here students do not get them."
            self.master.note(piece.cell, what, "If they should, reword that comment.")
        try:
            piece.handed_out = handed_out_by_otter(piece.source)
        except ValueError as error:
            raise self.fault(piece.cell, str(error)) from None
        piece.source = solution_in(piece.source)
        is_given = handed_out_by_otter(piece.source) == piece.source
        has_a_prompt = not is_given or "PROMPT" in piece.source
        piece.role = Role.ANSWER if has_a_prompt else Role.CODE
        if piece.role is Role.ANSWER and not self.question:
            id = usable_id(f"cell_{piece.cell}", self.taken)
            piece.question = Question(id, piece.cell)
            what = (
                f"A solution stands outside any question. It is now {id}, which is worth nothing."
            )
            self.master.note(piece.cell, what)

    def _add_test(self, cell: Cell) -> None:
        assert self.question
        if cell.kind != "code":
            raise self.fault(cell.number, "a block of tests may hold only code")
        source = cell.source
        config: dict[str, Any] = {}
        configured = TEST_CONFIG.match(source)
        hidden = HIDDEN.match(source)
        if configured:
            config = self._yaml(cell.number, configured[1])
        heading = configured or hidden
        source = source[heading.end() :].strip("\n") if heading else source
        if not source.strip():
            return
        points = config.get("points")
        test = Test(
            cell.number,
            source if self.has_doctests else _body_of(source),
            is_hidden=bool(config.get("hidden", hidden)),
            points=None if points is None else self._number(cell.number, points),
            message=str(config.get("failure_message") or "").strip(),
            compares_output=self.has_doctests,
            was_run=cell.saved.get("execution_count") is not None,
        )
        test.result, test.printed = _saved_output(cell)
        if config.get("success_message"):
            self.master.note(cell.number, "The kit shows no message when a test passes.")
        self.question.tests.append(test)

    def _take_settings(self, cell: int, settings: dict[str, Any]) -> None:
        master = self.master
        if settings.get("config_file"):
            path = master.path.parent / str(settings["config_file"])
            if not path.is_file():
                raise self.fault(cell, f"there is no {path}")
            settings = self._yaml(cell, text_of(path)) | settings
        if isinstance(settings.get("tests"), dict):
            self.has_doctests = bool(settings["tests"].get("ok_format", True))
        if isinstance(settings.get("generate"), dict):
            settings = settings["generate"] | settings

        for key, value in settings.items():
            if key in ("files", "student_files"):
                master.files += _listed(value)
            elif key == "autograder_files":
                master.hidden_files += _listed(value)
            elif key == "requirements":
                self._take_requirements(cell, value)
            elif key == "seed" and value is not None:
                what = "Otter's setting `seed` is not carried over: a notebook keeps its own seeds."
                advice = (
                    "Students get the seeds that the master has. A notebook from Otter's handout "
                    "that has another seed, or none, may fail the tests that rest on it."
                )
                master.note(cell, what, advice)
            elif key not in HARMLESS and value:
                advice = "The kit's own settings are in course.toml."
                master.note(cell, f"Otter's setting `{key}` is not carried over.", advice)

    def _take_requirements(self, cell: int, value: Any) -> None:
        path = self.master.path.parent / str(value)
        if isinstance(value, list):
            self.master.requirements += _listed(value)
        elif path.is_file():
            self.master.requirements += text_of(path).splitlines()
        elif value:
            what = f"There is no {value}, so the libraries are taken from the imports."
            self.master.note(cell, what)


def _listed(value: Any) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]


def _saved_output(cell: Cell) -> tuple[str, str]:
    """Return the text of a cell's result, and what it printed."""
    result = printed = ""
    outputs = cell.saved.get("outputs")
    for output in outputs if isinstance(outputs, list) else ():
        match output:
            case {"output_type": "execute_result", "data": {"text/plain": str() | list() as text}}:
                result += "".join(map(str, text))
            case {"name": "stdout", "text": str() | list() as text}:
                printed += "".join(map(str, text))
    return result.strip(), printed.strip()


def _body_of(source: str) -> str:
    """Return the body of a test that is a function, whose parameters are the notebook's names."""
    statements = parsed(source)
    if not statements or not isinstance(statements[0], ast.FunctionDef):
        return source
    function = statements[0]
    if function.body[0].lineno == function.lineno:
        body = "\n".join(map(ast.unparse, function.body))
    else:
        lines = source.split("\n")[function.body[0].lineno - 1 : function.end_lineno]
        body = textwrap.dedent("\n".join(lines))
        if list(map(ast.dump, parsed(body))) != list(map(ast.dump, function.body)):
            body = "\n".join(map(ast.unparse, function.body))  # a string of several lines
    takes_all_names = any(argument.arg == "env" for argument in function.args.args)
    return f"env = globals()\n{body}" if takes_all_names else body
