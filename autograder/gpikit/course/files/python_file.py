"""A question file as text: what it defines, and which of its statements a definition needs."""

import ast
import functools
from pathlib import Path

from .running import blaming, text_of

Definition = ast.FunctionDef | ast.ClassDef
NUMPY = "import numpy as np"  # which every notebook begins with


@functools.lru_cache(maxsize=4096)
def bound_by(statement: ast.stmt) -> frozenset[str]:
    """Return the global names that a statement gives a value."""
    if isinstance(statement, Definition):
        return frozenset([statement.name])
    if isinstance(statement, ast.Assign):
        nodes = [node for target in statement.targets for node in ast.walk(target)]
    else:
        nodes = list(ast.walk(statement))
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
    return frozenset(names)


@functools.lru_cache(maxsize=4096)
def read_by(node: ast.AST) -> frozenset[str]:
    """Return the names that a piece of code takes from outside."""
    if isinstance(node, ast.ClassDef):
        parts = [*node.bases, *node.decorator_list, *node.body]
        return frozenset[str]().union(*map(read_by, parts))
    used, local = set(), set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name):
            used.add(inner.id)
            if isinstance(inner.ctx, ast.Store):
                local.add(inner.id)
        elif isinstance(inner, ast.arg):
            local.add(inner.arg)
    if not isinstance(node, ast.FunctionDef):
        return frozenset(used)
    return frozenset(used - local) | read_by(node.args)


def is_the_kits(statement: ast.stmt) -> bool:
    """Return whether it imports from the kit, which no notebook can."""
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("gpikit")


class PythonFile:
    def __init__(self, path: Path) -> None:
        self.path, self.id, self.text = path, path.stem, text_of(path)
        with blaming(path):
            self.tree = ast.parse(self.text, str(path))
        self.definitions = {s.name: s for s in self.tree.body if isinstance(s, Definition)}
        self.lines = self.text.split("\n")

    def line_of(self, name: str) -> int | None:
        """Return where this global name is last given a value."""
        lines = [statement.lineno for statement in self.tree.body if name in bound_by(statement)]
        return lines[-1] if lines else None

    def segment(self, statement: ast.stmt) -> str:
        """Return the text of a statement, with its decorators."""
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        return "\n".join(self.lines[first - 1 : statement.end_lineno])

    def needed_by(self, node: ast.AST) -> list[ast.stmt]:
        """Return the imports, constants and helpers that it needs, apart from the model answer."""
        model = self.definitions.get(self.id)
        rest = [s for s in self.tree.body if s not in (node, model) and not is_the_kits(s)]
        names, needed = read_by(node), list[ast.stmt]()
        while more := [s for s in rest if s not in needed and bound_by(s) & names]:
            needed += more
            names = names.union(*map(read_by, more))
        return sorted(needed, key=lambda statement: statement.lineno)

    def reached_by(self, node: ast.AST) -> frozenset[str]:
        """Return all the global names that it reads, itself or through what it needs."""
        return read_by(node).union(*map(read_by, self.needed_by(node)))

    def standing_alone(self, node: ast.AST, source: str) -> str:
        """Return `source`, which stands for this node, after all that the node needs."""
        needed = dict.fromkeys(map(self.segment, self.needed_by(node)))
        needed.pop(NUMPY, None)
        return "\n\n\n".join([*needed, source])
