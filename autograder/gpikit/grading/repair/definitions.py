"""A submission's functions, classes and constants, and which of them a function needs."""

import ast
import difflib
import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from ...common.code_names import names_in, parsed
from ...common.unique import unique
from ...submissions.notebook import Work, is_script
from ..verdict import Place

MOST_DEFINITION = 20_000  # characters; a longer one is not searched
CONSTANT_NODES = 6  # `TOL = -1e-9` is a constant to patch, and a table of numbers is not


@dataclass(frozen=True)
class Definition:
    """One function, class or constant of the student's, and where it stands."""

    name: str
    source: str
    cell: int  # 0 in a helper file
    file: str
    first_line: int

    @cached_property
    def tree(self) -> ast.stmt:
        """Return its syntax tree, which is `pass` if it cannot be parsed."""
        statements = parsed(self.source)
        return statements[0] if statements else ast.Pass()

    @cached_property
    def reads(self) -> list[str]:
        """Return the names from outside it that it may use, each once."""
        names = names_in(self.tree)
        # `helpers.backup` may be a definition in a helper file.
        return unique(names.from_outside + names.attributes)

    @property
    def module(self) -> str:
        """Return the name of the module that holds it."""
        dotted = self.file.removesuffix(".py").replace("/", ".")
        return dotted or "__main__"


class Definitions(dict[str, Definition]):
    """A submission's definitions by name. As in the notebook, the last one of a name counts."""

    def __init__(self, work: Work) -> None:
        self.work = work
        for file in work.files:
            if is_script(file):
                self._add_those_in(cell=0, file=file)
        for number, _ in work.code_cells:
            self._add_those_in(cell=number, file="")

    def _add_those_in(self, cell: int, file: str) -> None:
        lines = _lines_of(self.work, cell, file)
        for statement in parsed("\n".join(lines)):
            name = _name_defined_by(statement)
            begins_its_line = statement.col_offset == 0
            if not name or not begins_its_line:
                continue
            decorators = getattr(statement, "decorator_list", [])
            first_line = min(node.lineno for node in [statement, *decorators])
            source = "\n".join(lines[first_line - 1 : statement.end_lineno])
            self.pop(name, None)  # the earlier one is hidden, even if this one is too long
            if len(source) <= MOST_DEFINITION:
                self[name] = Definition(name, source, cell, file, first_line)

    def needed_by(self, function: str, others: Collection[str] = ()) -> list[Definition]:
        """Return the function, and all that it reaches without passing through one of `others`."""
        if function not in self:
            return []
        found = [self[function]]
        for definition in found:  # the list grows as it is read
            for name in definition.reads:
                if name in self and name not in others and self[name] not in found:
                    found.append(self[name])
        return found


def _lines_of(work: Work, cell: int, file: str) -> list[str]:
    """Return the lines of the helper file, if one is named, and else those of the cell."""
    if file:
        text = work.files[file].decode(errors="replace")
    else:
        text = work.cells[cell - 1]["source"]
    return re.split(r"\r\n?|\n", text)


def _name_defined_by(statement: ast.stmt) -> str:
    """Return the name of the function, class, lambda or constant that it defines, if any."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            if isinstance(value, ast.Lambda) or _is_a_constant(value):
                return name
    return ""


def _is_a_constant(value: ast.expr) -> bool:
    nodes = list(itertools.islice(ast.walk(value), CONSTANT_NODES + 1))
    has_a_call = any(isinstance(node, ast.Call) for node in nodes)
    return len(nodes) <= CONSTANT_NODES and not has_a_call


def with_definition(work: Work, old: Definition, source: str) -> Work:
    """Return a copy of the work, with this source in place of a definition."""
    lines = _lines_of(work, old.cell, old.file)
    last_line = old.first_line + old.source.count("\n")
    lines[old.first_line - 1 : last_line] = [source]
    text = "\n".join(lines)
    if old.file:
        return replace(work, files=work.files | {old.file: text.encode()})
    cells = list(work.cells)
    cells[old.cell - 1] = {**cells[old.cell - 1], "source": text}
    return replace(work, cells=cells)


def place_in(handed_in: Work, patched: Work, definition: Definition, line: int) -> Place:
    """Return where a line of a definition in the `patched` work stands in what was handed in."""
    line += definition.first_line - 1
    before = _lines_of(handed_in, definition.cell, definition.file)
    after = _lines_of(patched, definition.cell, definition.file)
    if len(before) != len(after):
        line = _index_before(before, after, line - 1) + 1
    cell = 0 if handed_in.is_script else definition.cell
    return Place(cell, line, definition.file)


def _index_before(before: list[str], after: list[str], index: int) -> int:
    """Return the index of the line in `before` that corresponds to `after[index]`."""
    blocks = difflib.SequenceMatcher(None, before, after).get_opcodes()
    for _, old_start, old_end, new_start, new_end in blocks:
        if new_start <= index < new_end:
            last_of_block = max(old_start, old_end - 1)
            return min(old_start + index - new_start, last_of_block)
    return index
