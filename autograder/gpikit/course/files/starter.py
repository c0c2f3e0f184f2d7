"""Starter code: a model answer less the parts that its comments mark as the solution."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...common.code_names import as_python
from .running import blaming, complaint

# Otter's forms, and nbgrader's with three hashes. Only capitals count: in a file with no starter
# code, a remark such as "# solution" must not hand out all the lines around it.
MARKER = re.compile(r"#+ *(?:(BEGIN|END) )?SOLUTION( NO PROMPT)? *$")
NEARLY_A_MARKER = re.compile(r"(?i)#+\W*((begin|end)\W*)?solution\b")
UNWRITTEN = "raise NotImplementedError"
YOURS = "  # your code here"


class Hole(NamedTuple):
    """These lines, counted from 1, are left out, and a placeholder may take their place."""

    first: int
    last: int
    placeholder: str  # with its indentation


class _Marker(NamedTuple):
    line: int
    column: int
    word: str  # BEGIN, END, or nothing for a marker at the end of a line of code
    prompts: bool


def holes_in(text: str, path: Path, first_line: int = 1) -> list[Hole]:
    """Return what is marked as the solution. The text begins at this line of its file."""
    if "SOLUTION" not in text:
        return []
    finder = _HoleFinder(text, path, first_line)
    return list(finder.holes())


def without(text: str, holes: list[Hole]) -> str:
    """Return the text with each hole's placeholder in place of its lines."""
    lines = text.split("\n")
    for hole in reversed(holes):
        lines[hole.first - 1 : hole.last] = [hole.placeholder] if hole.placeholder else []
    return "\n".join(lines)


def starter_cell(solution: str, path: Path, first_line: int) -> str:
    """Return a cell of a solution less its marked parts. One with none is left out whole."""
    if not any(map(MARKER.search, solution.split("\n"))):
        return f"...{YOURS}"
    with blaming(path, first_line):
        return without(solution, holes_in(solution, path, first_line))


def without_markers(text: str) -> str:
    """Return the text as a student would write it."""
    return "\n".join(MARKER.sub("", line).rstrip() for line in text.split("\n"))


class _HoleFinder:
    def __init__(self, text: str, path: Path, first_line: int) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.path = path
        self.first_line = first_line
        self.tree = ast.parse(as_python(text))

    def holes(self) -> Iterator[Hole]:
        begun: _Marker | None = None
        for marker in self._markers():
            if marker.word == "BEGIN" and not begun:
                begun = marker
            elif marker.word == "END" and begun:
                yield self._block(begun, marker)
                begun = None
            elif marker.word:
                raise self._fault(marker.line, f"this {marker.word} SOLUTION has no partner")
            elif not begun:
                yield self._statement(marker)
        if begun:
            raise self._fault(begun.line, "this BEGIN SOLUTION has no END SOLUTION")

    def _fault(self, line: int, why: str) -> Exception:
        return complaint(self.path, self.first_line + line - 1, why)

    def _markers(self) -> list[_Marker]:
        """Return the markers. Beside one, a comment that is nearly one would leak its line."""
        markers = []
        near_misses = []
        for token in tokenize.generate_tokens(io.StringIO(as_python(self.text)).readline):
            if token.type != tokenize.COMMENT:
                continue
            line, column = token.start
            match = MARKER.search(token.string)
            if match:
                markers.append(_Marker(line, column, match[1] or "", prompts=not match[2]))
            elif NEARLY_A_MARKER.search(token.string):
                near_misses.append(line)
        if markers and near_misses:
            why = "write just # SOLUTION, # BEGIN SOLUTION or # END SOLUTION, or reword the comment"
            raise self._fault(near_misses[0], why)
        return markers

    def _block(self, begin: _Marker, end: _Marker) -> Hole:
        for marker in (begin, end):
            if self.lines[marker.line - 1][: marker.column].strip():
                raise self._fault(marker.line, f"{marker.word} SOLUTION needs a line of its own")
        inside = [node for node in self._statements() if begin.line < node.lineno < end.line]
        if not inside:
            raise self._fault(begin.line, "no whole statement lies between these markers")
        first = min(inside, key=lambda node: node.lineno)
        return Hole(begin.line, end.line, self._placeholder(first) if begin.prompts else "")

    def _statement(self, marker: _Marker) -> Hole:
        """Return the hole for the statement, or the head of a loop or an `if`, on a marked line."""
        around = []
        for node in self._statements():
            if node.lineno <= marker.line <= _last_line_of_its_head(node):
                around.append(node)
        if not around:
            raise self._fault(marker.line, "# SOLUTION goes at the end of a line of code")
        statement = min(around, key=lambda node: (node.lineno, node.col_offset))
        last = _last_line_of_its_head(statement)
        head = self._head_of(statement)
        if head and marker.prompts:
            return Hole(statement.lineno, last, self._indent_of(statement) + head + YOURS)
        if last != statement.end_lineno:
            raise self._fault(marker.line, "put this between BEGIN SOLUTION and END SOLUTION")
        return Hole(statement.lineno, last, self._placeholder(statement) if marker.prompts else "")

    def _head_of(self, statement: ast.stmt) -> str:
        """Return what students get of a statement that has a part for them to fill in."""
        has_a_body_below = _last_line_of_its_head(statement) != statement.end_lineno
        keyword = re.split(r"\W", self.lines[statement.lineno - 1].strip())[0]
        match statement:
            case ast.Assign(targets):
                return " = ".join([*(self._text_of(target) for target in targets), "..."])
            case ast.AnnAssign(target, annotation):
                return f"{self._text_of(target)}: {self._text_of(annotation)} = ..."
            case ast.Return():
                return "return ..."
            case ast.If() | ast.While() if has_a_body_below:
                return f"{keyword} ...:"
            case ast.For(target) if has_a_body_below:
                return f"for {self._text_of(target)} in ...:"
        return ""

    def _text_of(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.text, node) or ""

    def _statements(self) -> list[ast.stmt]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.stmt)]

    def _indent_of(self, statement: ast.stmt) -> str:
        line = self.lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def _placeholder(self, statement: ast.stmt) -> str:
        """Return what stands for a statement. Outside a function it must let the cell run."""
        for node in self._statements():
            if isinstance(node, ast.FunctionDef) and node.end_lineno:
                if node.lineno < statement.lineno <= node.end_lineno:
                    return self._indent_of(statement) + UNWRITTEN + YOURS
        return f"{self._indent_of(statement)}...{YOURS}"


def _last_line_of_its_head(statement: ast.stmt) -> int:
    """Return the last line of a simple statement, or of what comes before another's body."""
    end = statement.end_lineno or statement.lineno
    body = getattr(statement, "body", None)
    if not body or body[0].lineno == statement.lineno:
        return end
    parts = [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]
    return max([statement.lineno, *(part.end_lineno or 0 for part in parts)])
