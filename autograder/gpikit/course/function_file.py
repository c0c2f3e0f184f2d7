"""questions/ID.py: a function question, with its model answer, its cases and its mistakes."""

import ast
import copy
import inspect
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from gpikit_assignments.spec import Question
from gpikit_solutions.catalogue import Kind, Mistake

from .own_files import blaming, run, slip, text_of
from .written_file import number

MISTAKE = re.compile(r"(slip|rule|misunderstanding)_(\w+)")


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | {
        (n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)
    }


def _read(node: ast.AST) -> set[str]:
    """The names that it takes from outside."""
    nodes = list(ast.walk(node))
    names = [n for n in nodes if isinstance(n, ast.Name)]
    local = {n.id for n in names if isinstance(n.ctx, ast.Store)}
    local |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    if not isinstance(node, ast.FunctionDef):
        return {n.id for n in names}
    return ({n.id for n in names} - local) | _read(node.args)


class FunctionFile:
    def __init__(self, path: Path) -> None:
        self.path, self.id, self.text = path, path.stem, text_of(path)
        with blaming(path):
            self.tree = ast.parse(self.text, str(path))
        self.functions = {s.name: s for s in self.tree.body if isinstance(s, ast.FunctionDef)}
        for name, why in ((self.id, "as the file is"), ("cases", "to yield the arguments")):
            if name not in self.functions:
                raise slip(path, 1, f"it needs a function that is named {name}, {why}")
        self.model = self.functions[self.id]
        self.namespace: dict[str, Any] = {}

    def _segment(self, statement: ast.stmt) -> str:
        first = min(n.lineno for n in [statement, *getattr(statement, "decorator_list", [])])
        return "\n".join(self.text.split("\n")[first - 1 : statement.end_lineno])

    def _needed_by(self, node: ast.AST) -> list[ast.stmt]:
        """The imports, constants and helpers that it cannot do without, in the file's order."""
        names, needed = _read(node), list[ast.stmt]()
        # The kit's functions are at hand anyway, and a notebook could not import them.
        rest = [s for s in self.tree.body if not str(getattr(s, "module", "")).startswith("gpikit")]
        rest = [s for s in rest if s is not node and s is not self.model]
        while more := [s for s in rest if s not in needed and _bound(s) & names]:
            needed += more
            names = names.union(*map(_read, more))
        return sorted(needed, key=lambda statement: statement.lineno)

    @cached_property
    def helpers(self) -> dict[str, str]:
        return {name: self._segment(s) for s in self._needed_by(self.model) for name in _bound(s)}

    @cached_property
    def reads(self) -> set[str]:
        """Such as other graded functions."""
        everything = [self.model, *self._needed_by(self.model)]
        return set[str]().union(*map(_read, everything)) - {self.id, *self.helpers}

    def _whole(self, node: ast.AST, source: str) -> str:
        return "\n\n\n".join([*dict.fromkeys(map(self._segment, self._needed_by(node))), source])

    @property
    def source(self) -> str:
        return self._whole(self.model, self._segment(self.model))

    @property
    def stub(self) -> str:
        head = copy.copy(self.model)
        head.body, head.decorator_list = [ast.Pass()], []
        for given in (head, *self._needed_by(head)):
            code = (n for n in ast.walk(given) if isinstance(n, ast.FunctionDef | ast.Lambda))
            if any(node is not head for node in code):
                why = "students get all that the signature names, so it may name no function"
                raise slip(self.path, self.model.lineno, why)
        lines = [ast.unparse(head).removesuffix("\n    pass")]
        if ast.get_docstring(self.model):
            lines.append("    " + (ast.get_source_segment(self.text, self.model.body[0]) or ""))
        stub = self._whole(head, "\n".join([*lines, "    raise NotImplementedError"]))
        return stub.removeprefix("import numpy as np\n\n\n")

    def load(self, graded: Mapping[str, Any], uses: Collection[str]) -> Question:
        """`graded` are the model answers that it may call."""
        self.namespace = run(self.path, graded)
        lines = {name: s.lineno for s in self.tree.body for name in _bound(s)}
        if not (prompt := ast.get_docstring(self.tree)):
            raise slip(self.path, 1, "it must begin with the question's text, as a docstring")
        for name in ("TITLE", "POINTS"):
            if name not in self.namespace:
                raise slip(self.path, 1, f"it does not set {name}")
        if stray := re.search("[\a\b\f\r\v]|\t[a-z]", ast.get_docstring(self.tree, False) or ""):
            raise slip(
                self.path, 1, f'a backslash in its text became {stray[0]!r}. Begin with r"""'
            )
        points, minutes = (
            number(self.path, lines.get(name), name, self.namespace.get(name, 15))
            for name in ("POINTS", "MINUTES")
        )
        title = " ".join(str(self.namespace["TITLE"]).split())
        return Question(
            self.id, "function", title, points, round(minutes), tuple(uses), (), prompt, self.stub
        )

    def mistakes(self) -> Iterator[Mistake]:
        for name, node in self.functions.items():
            if match := MISTAKE.fullmatch(name):
                if not (hint := ast.get_docstring(node)):
                    raise slip(self.path, node.lineno, f"{name} needs a docstring: it is the hint")
                source = self._segment(node).replace(f"def {name}", f"def {self.id}", 1)
                if self.id in _read(node):  # it is written in terms of the model answer
                    source = re.sub(rf"(?<!def )\b{self.id}\(", "_model(", source)
                    source = f"{self.source}\n\n\n_model = {self.id}\n\n\n{source}"
                id, kind = f"{self.id}-{match[2].replace('_', '-')}", cast(Kind, match[1])
                yield Mistake(
                    id, self.id, kind, " ".join(hint.split()), (self._whole(node, source),)
                )

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.namespace[self.id])
