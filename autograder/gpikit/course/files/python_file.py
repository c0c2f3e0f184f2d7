"""A question file as text: what it defines, and which of its statements a definition needs."""

import ast
import functools
from pathlib import Path

from ...common.code_names import names_in
from .running import blaming, text_of

Definition = ast.FunctionDef | ast.ClassDef
NUMPY = "import numpy as np"  # which every notebook begins with


@functools.lru_cache(maxsize=4096)
def bound_by(statement: ast.stmt) -> frozenset[str]:
    """Return the global names that a statement gives a value."""
    if isinstance(statement, Definition):
        return frozenset([statement.name])
    if isinstance(statement, ast.Assign):
        # Not its value, in which a comprehension has names of its own.
        return frozenset[str]().union(*map(_names_stored_in, statement.targets))
    return _names_stored_in(statement)


def set_by(statement: ast.stmt) -> frozenset[str]:
    """Return the global names that a statement binds, or whose values it plainly alters."""
    if isinstance(statement, Definition):
        return bound_by(statement)
    names = names_in(statement)
    return bound_by(statement).union(names.altered, names.defined)


def _names_stored_in(tree: ast.AST) -> frozenset[str]:
    names = names_in(tree)
    return frozenset(names.assigned + names.imported)


@functools.lru_cache(maxsize=4096)
def read_by(node: ast.AST) -> frozenset[str]:
    """Return the names that a piece of code takes from outside."""
    if isinstance(node, ast.ClassDef):
        parts = [*node.bases, *node.decorator_list, *node.body]
        return frozenset[str]().union(*map(read_by, parts))
    names = names_in(node)
    if not isinstance(node, ast.FunctionDef):
        return frozenset(names.variables)
    return frozenset(names.from_outside) | read_by(node.args)


def is_the_kits(statement: ast.stmt) -> bool:
    """Return whether it imports from the kit, which no notebook can."""
    if not isinstance(statement, ast.ImportFrom) or statement.module is None:
        return False
    return statement.module.startswith("gpikit")


class PythonFile:
    """A Python file that has been parsed, but not run."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, it stands for that version of the file."""
        self.path = path
        self.id = path.stem
        self.text = text_of(path) if text is None else text
        self.lines = self.text.split("\n")
        with blaming(path):
            self.tree = ast.parse(self.text, str(path))
        self.definitions: dict[str, Definition] = {}
        for statement in self.tree.body:
            if isinstance(statement, Definition):
                self.definitions[statement.name] = statement

    def line_of(self, name: str) -> int | None:
        """Return where this global name is last given a value."""
        for statement in reversed(self.tree.body):
            if name in bound_by(statement):
                return statement.lineno
        return None

    def segment(self, statement: ast.stmt) -> str:
        """Return the text of a statement, with its decorators."""
        first = statement.lineno
        for decorator in getattr(statement, "decorator_list", []):
            first = min(first, decorator.lineno)
        return "\n".join(self.lines[first - 1 : statement.end_lineno])

    def needed_by(self, node: ast.AST) -> list[ast.stmt]:
        """Return the imports, constants and helpers that it needs, apart from the model answer."""
        model = self.definitions.get(self.id)
        candidates = []
        for statement in self.tree.body:
            if statement not in (node, model) and not is_the_kits(statement):
                candidates.append(statement)

        needed: list[ast.stmt] = []
        names = read_by(node)
        while True:
            more = [each for each in candidates if each not in needed and bound_by(each) & names]
            if not more:
                return sorted(needed, key=lambda statement: statement.lineno)
            needed += more
            names = names.union(*map(read_by, more))

    def reached_by(self, node: ast.AST) -> frozenset[str]:
        """Return all the global names that it reads, itself or through what it needs."""
        return read_by(node).union(*map(read_by, self.needed_by(node)))

    def standing_alone(self, node: ast.AST, source: str) -> str:
        """Return `source`, which stands for this node, after all that the node needs."""
        needed = []
        for statement in self.needed_by(node):
            text = self.segment(statement)
            if text != NUMPY and text not in needed:  # two statements may share a line
                needed.append(text)
        return "\n\n\n".join([*needed, source])
