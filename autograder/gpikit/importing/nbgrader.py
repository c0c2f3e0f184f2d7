"""Reading a source notebook of nbgrader's.

It has cells and no questions. Here a question is a run of answer cells with the tests that follow.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..common.code_names import parsed
from ..common.errors import KitError
from .flow import Flow
from .master import Cell, Master, Piece, Question, Role, Test, numbered_name, usable_id
from .scopes import needed_by

GENERATED_ID = re.compile(r"(cell-)?[0-9a-f-]{8,}|\d+")
AUTOTEST = re.compile(r"(?m)^\s*#+\s*(HASHED\s+)?AUTOTEST\b.*")
HEADING = re.compile(r"(?m)^ {0,3}#{1,6} ")
CHECKS_SOMETHING = re.compile(r"(?im)^[^#\n]*(assert|raise|check|test\w*\()")
CODE_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")
TEXT_STUB = ("YOUR ANSWER HERE",)


def is_nbgraders(cells: Sequence[Cell]) -> bool:
    """Return whether any cell is one of nbgrader's answers, tests or tasks."""
    for cell in cells:
        if any(_flags(cell).get(flag) for flag in ("grade", "solution", "task")):
            return True
    return False


def _flags(cell: Cell) -> dict[str, Any]:
    match cell.saved:
        case {"metadata": {"nbgrader": dict(flags)}}:
            return flags
    return {}


def read_nbgrader(path: Path, cells: Sequence[Cell]) -> Master:
    """Return what the master says."""
    reader = _Reader(Master(path, tool="nbgrader"))
    for cell in cells:
        reader.read(cell)
    return reader.master


def set_stray_tests_apart(master: Master, flow: Flow) -> None:
    """Make a question of tests that are about an earlier answer, and not the one they follow."""
    taken = {question.id.lower() for question in master.questions}
    for question in master.questions:
        if not master.pieces_of(question, Role.ANSWER):
            continue
        for piece in master.pieces_of(question, Role.TEST):
            tested = flow.answers_behind(needed_by(parsed(piece.source)), flow.starts[piece])
            if tested and question not in tested:
                _split_off(master, question, piece, usable_id(f"{question.id}_later", taken))
                break


def _split_off(master: Master, question: Question, first: Piece, id: str) -> None:
    later = Question(id, first.cell)
    pieces = master.pieces_of(question)
    for piece in pieces[pieces.index(first) :]:
        piece.question = later
        later.tests += piece.tests
    later.points = sum(test.points or 0 for test in later.tests)
    question.tests = [test for test in question.tests if test not in later.tests]
    question.points -= later.points


class _Reader:
    """Takes the cells one after another, and gives each to its question."""

    def __init__(self, master: Master) -> None:
        self.master = master
        self.taken: set[str] = set()
        self.last: Question | None = None
        self.last_kind = ""  # "answers", "tests", "task" or "manual"

    def fault(self, cell: Cell, why: str) -> KitError:
        return KitError(f"{self.master.path}, cell {cell.number}: {why}. Nothing was written.")

    def read(self, cell: Cell) -> None:
        flags = _flags(cell)
        has_a_solution = flags.get("solution") or "BEGIN SOLUTION" in cell.source
        if flags.get("task"):
            self._add_task(cell)
        elif has_a_solution:
            self._add_answer(cell, is_manual=bool(flags.get("grade")) or cell.kind != "code")
        elif cell.kind == "code" and (flags.get("grade") or "BEGIN HIDDEN TESTS" in cell.source):
            self._add_test(cell)
        elif cell.source.strip():
            self.master.pieces.append(self._given(cell))

    def _given(self, cell: Cell) -> Piece:
        text = self._replaced(
            cell, self._replaced(cell, cell.source, "MARK SCHEME"), "HIDDEN TESTS"
        )
        piece = Piece(Role.CODE, cell.number, text, handed_out=text, id=_id_of(cell))
        if cell.kind != "code":
            piece.role = Role.TEXT
            piece.source = text if cell.kind == "markdown" else f"~~~\n{text}\n~~~"
        return piece

    def _points(self, cell: Cell) -> float:
        flags = _flags(cell)
        stated = flags.get("points") if flags.get("grade") or flags.get("task") else 0
        try:
            points = float(stated or 0)
        except (TypeError, ValueError):
            points = -1
        if not 0 <= points < 1e5:
            raise self.fault(cell, f"points must be a number from 0, not {stated!r:.40}")
        return points

    def _begin(self, cell: Cell, kind: str, takes_prompt: bool = True) -> Question:
        """Begin a question at this cell, with the text that stands just before it."""
        question = self._question_at(cell)
        for piece in reversed(self.master.pieces if takes_prompt else []):
            if piece.role is not Role.TEXT or piece.question or self._is_the_title(piece):
                break
            piece.question = question
            if HEADING.search(piece.source):
                break
        self.last, self.last_kind = question, kind
        return question

    def _is_the_title(self, piece: Piece) -> bool:
        return piece is self.master.pieces[0] and piece.source.lstrip().startswith("# ")

    def _question_at(self, cell: Cell) -> Question:
        name = _id_of(cell)
        if name and not GENERATED_ID.fullmatch(name):
            return Question(usable_id(name, self.taken), cell.number)
        id = usable_id(numbered_name(len(self.taken) + 1, self.taken), self.taken)
        return Question(id, cell.number, generated_id=name, is_only_numbered=True)

    def _continue(self, question: Question) -> Question:
        """Give the question all that has come since its last piece."""
        for piece in reversed(self.master.pieces):
            if piece.question:
                break
            piece.question = question
        return question

    def _add_task(self, cell: Cell) -> None:
        """Add a task: a question whose answer is whatever follows it."""
        question = self._begin(cell, "task", takes_prompt=False)
        question.points = self._points(cell)
        piece = self._given(cell._replace(source=self._replaced(cell, cell.source, "SOLUTION")))
        piece.question = question
        self.master.pieces.append(piece)
        for region in ("SOLUTION", "MARK SCHEME"):
            for inside in _regions(cell.source, region):
                self.master.pieces.append(Piece(Role.REPLY, cell.number, inside, question))

    def _add_answer(self, cell: Cell, is_manual: bool) -> None:
        points = self._points(cell)
        is_for_the_task = self.last_kind == "task" and is_manual and not points
        if self.last and (is_for_the_task or (self.last_kind == "answers" and not is_manual)):
            question = self._continue(self.last)
        else:
            if self.last and self.last_kind == "task":
                self._on_a_task_without_room(self.last)
            question = self._begin(cell, "manual" if is_manual else "answers")
            question.points = points

        role, stub = (Role.ANSWER, CODE_STUB) if cell.kind == "code" else (Role.REPLY, TEXT_STUB)
        source = cell.source
        if "BEGIN SOLUTION" not in source:
            source = f"# BEGIN SOLUTION\n{source}\n# END SOLUTION"
        shown = self._replaced(cell, self._replaced(cell, source, "MARK SCHEME"), "HIDDEN TESTS")
        handed_out = self._replaced(cell, shown, "SOLUTION", stub)
        if role is Role.ANSWER:
            source = re.sub(r"(?m)^([ \t]*).*(BEGIN|END) SOLUTION.*", r"\1# \2 SOLUTION", source)
        else:
            source = re.sub(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*\n?", "", source)
            self._keep_the_text_around(cell, handed_out, question)
        self.master.pieces.append(
            Piece(role, cell.number, source, question, handed_out, id=_id_of(cell))
        )

    def _keep_the_text_around(self, cell: Cell, handed_out: str, question: Question) -> None:
        """Add what students are given of a Markdown answer, such as a table to fill in."""
        if handed_out.strip() != TEXT_STUB[0]:
            text = handed_out.replace(TEXT_STUB[0], "...")
            self.master.pieces.append(Piece(Role.TEXT, cell.number, text, question))

    def _on_a_task_without_room(self, task: Question) -> None:
        if not self.master.pieces_of(task, Role.ANSWER):
            what = f"The task {task.id} is answered under its own heading, and is blank otherwise."
            advice = "If it is about the cells of the next question, move its points there."
            self.master.note(task.cell, what, advice)

    def _add_test(self, cell: Cell) -> None:
        if self.last and self.last_kind in ("answers", "tests"):
            question = self._continue(self.last)
            self.last_kind = "tests"
        else:
            question = self._begin(cell, "tests", takes_prompt=False)
        points = self._points(cell)
        question.points += points
        if AUTOTEST.search(cell.source):
            what = "AUTOTEST lines are not carried over."
            self.master.note(cell.number, what, "Write each as an `assert`, and import again.")

        visible = self._replaced(cell, cell.source, "HIDDEN TESTS")
        if re.search(r"(?i)#\W*begin\W*hidden", visible):
            what = "A marker here is not quite BEGIN HIDDEN TESTS, so students see those tests."
            self.master.note(cell.number, what, "They did under nbgrader too.")
        whole = re.sub(r"(?m)^.*(BEGIN|END) HIDDEN TESTS.*\n?", "", cell.source)
        if visible == cell.source:
            tests = [Test(cell.number, visible, is_hidden=False, points=points, shares_names=True)]
        else:
            # The cell earns its points only as a whole. Students can run the part that they see.
            tests = [
                Test(cell.number, visible, is_hidden=False, points=0, shares_names=True),
                Test(cell.number, whole, is_hidden=True, points=points, shares_names=True),
            ]
            if not CHECKS_SOMETHING.search(visible):
                del tests[0]  # it only sets the hidden part up
        question.tests += tests
        piece = Piece(
            Role.TEST, cell.number, whole, question, visible, visible, _id_of(cell), tests
        )
        self.master.pieces.append(piece)

    def _replaced(self, cell: Cell, source: str, region: str, stub: Sequence[str] = ()) -> str:
        """Return the source with a stub, or nothing, in place of each region of this kind."""
        lines = []
        is_inside = False
        for line in source.split("\n"):
            if f"BEGIN {region}" in line and not is_inside:
                is_inside = True
                indent = line[: len(line) - len(line.lstrip())]
                lines += [indent + each for each in stub]
            elif f"END {region}" in line and is_inside:
                is_inside = False
            elif not is_inside:
                lines.append(line)
        if is_inside:
            raise self.fault(cell, f"a BEGIN {region} has no END {region}")
        return "\n".join(lines)


def _id_of(cell: Cell) -> str:
    return str(_flags(cell).get("grade_id") or "")


def _regions(source: str, region: str) -> list[str]:
    return re.findall(rf"(?s)BEGIN {region}[^\n]*\n(.*?)[^\n]*END {region}", source)
