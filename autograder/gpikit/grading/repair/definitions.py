"""A submission's functions, classes and constants, and which of them a function needs."""

import ast
import contextlib
import difflib
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...submissions.notebook import Work, is_script
from ..verdict import Place

MOST_SOURCE, MOST_DEFINITION = 300_000, 20_000  # characters; larger code is not searched
CONSTANT_NODES = 6  # `TOL = -1e-9` is a constant to edit, and a table of numbers is not
MAGIC = re.compile(r"(?m)^([ \t]*)[%!].*")


def parsed(source: str) -> list[ast.stmt]:
    """Nothing, if it is not Python."""
    for text in (source, MAGIC.sub(r"\1pass", source)) if len(source) < MOST_SOURCE else ():
        with (
            contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return ast.parse(text).body
    return []


@dataclass(frozen=True)
class Definition:
    name: str
    source: str
    cell: int  # 0 in a helper file
    file: str
    first_line: int

    @cached_property
    def tree(self) -> ast.stmt:
        return next(iter(parsed(self.source)), ast.Pass())

    @cached_property
    def reads(self) -> list[str]:
        nodes = list(ast.walk(self.tree))
        names = [n for n in nodes if isinstance(n, ast.Name)]
        local = {n.id for n in names if isinstance(n.ctx, ast.Store)}
        local |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        members = [n.attr for n in nodes if isinstance(n, ast.Attribute)]  # of a helper file
        return list(dict.fromkeys([*(n.id for n in names if n.id not in local), *members]))

    @property
    def module(self) -> str:
        return self.file.removesuffix(".py").replace("/", ".") or "__main__"


def _source(work: Work, cell: int, file: str) -> list[str]:
    text = work.files[file].decode(errors="replace") if file else work.cells[cell - 1]["source"]
    return re.split(r"\r\n?|\n", text)


def _name(statement: ast.stmt) -> str:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            small = len(list(ast.walk(value))) <= CONSTANT_NODES and not _calls(value)
            return name if small or isinstance(value, ast.Lambda) else ""
    return ""


def _calls(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


class Definitions(dict[str, Definition]):
    """By name. As in the notebook, the last one counts."""

    def __init__(self, work: Work) -> None:
        self.work = work
        homes = [(0, file) for file in work.files if is_script(file)]
        for cell, file in [*homes, *((number, "") for number, _ in work.code_cells)]:
            lines = _source(work, cell, file)
            for statement in parsed("\n".join(lines)):
                if (name := _name(statement)) and not statement.col_offset:
                    decorators = getattr(statement, "decorator_list", [])
                    first = min(node.lineno for node in [statement, *decorators])
                    source = "\n".join(lines[first - 1 : statement.end_lineno])
                    self.pop(name, None)
                    if len(source) <= MOST_DEFINITION:
                        self[name] = Definition(name, source, cell, file, first)

    def needed_by(self, function: str, others: Collection[str] = ()) -> list[Definition]:
        """The function itself, and all that it reaches without passing through one of `others`."""
        found = [self[function]] if function in self else []
        for definition in found:
            reached = (self[n] for n in definition.reads if n in self and n not in others)
            found += [other for other in reached if other not in found]
        return found


def with_definition(work: Work, old: Definition, source: str) -> Work:
    lines = _source(work, old.cell, old.file)
    lines[old.first_line - 1 : old.first_line + old.source.count("\n")] = [source]
    if old.file:
        return replace(work, files=work.files | {old.file: "\n".join(lines).encode()})
    cells = list(work.cells)
    cells[old.cell - 1] = {**cells[old.cell - 1], "source": "\n".join(lines)}
    return replace(work, cells=cells)


def place_in(handed_in: Work, edited: Work, definition: Definition, line: int) -> Place:
    """Where a line of a definition in the `edited` work stands in the work that was handed in."""
    line += definition.first_line - 1
    before, after = (_source(w, definition.cell, definition.file) for w in (handed_in, edited))
    if len(before) != len(after):
        line = next(_lines_before(before, after, line - 1)) + 1
    return Place(0 if handed_in.is_script else definition.cell, line, definition.file)


def _lines_before(before: list[str], after: list[str], index: int) -> Iterator[int]:
    for _, start, end, low, high in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if low <= index < high:
            yield max(0, min(start + index - low, max(start, end - 1)))
    yield index
