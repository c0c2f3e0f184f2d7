"""The master's statements in the order in which they run, and where each name comes from."""

import ast
import importlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..common.code_names import may_alter, names_in, parsed, single_import
from ..release.other_draws import DRAWS
from .master import Master, Piece, Question, Role
from .scopes import needed_by, uses_in, written_by


@dataclass(eq=False)
class Step:
    """One statement at the left margin of a cell."""

    index: int
    piece: Piece
    tree: ast.stmt
    source: str

    @cached_property
    def writes(self) -> set[str]:
        """Return the names to which it gives values."""
        return written_by([self.tree])

    @cached_property
    def needs(self) -> list[str]:
        """Return the names that it takes from earlier steps."""
        return needed_by([self.tree])

    @cached_property
    def deletes(self) -> set[str]:
        """Return the names that it takes away, as a test does that had banned a function."""
        return {use.name for use in uses_in([self.tree]) if use.kind == "delete"}

    @cached_property
    def alters(self) -> set[str]:
        """Return the names whose values it may change, as in `a[0] = 1` or `a.sort()`."""
        return may_alter(self.tree)

    @property
    def is_an_import(self) -> bool:
        """Return whether it only imports."""
        return isinstance(self.tree, ast.Import | ast.ImportFrom)

    @property
    def is_a_library(self) -> bool:
        """Return whether it imports what a test may import for itself, and is no one's answer."""
        is_given = self.piece.role is not Role.ANSWER or self._is_in(self.piece.handed_out or "")
        return isinstance(self.tree, ast.Import) or (self.is_an_import and is_given)

    @cached_property
    def is_shown(self) -> bool:
        """Return whether it is a step of a test that students could read."""
        return self._is_in(self.piece.visible)

    def _is_in(self, code: str) -> bool:
        # One that shares its line with another has lost its own spelling.
        return self.source in code or self.source in map(ast.unparse, parsed(code))


def segment(source: str, statement: ast.stmt) -> str:
    """Return the text of a statement, with its decorators."""
    lines = source.split("\n")
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    text = "\n".join(lines[first - 1 : statement.end_lineno])
    return text if len(parsed(text)) == 1 else ast.unparse(statement)  # it may share a line


class Flow:
    """All steps of a master."""

    def __init__(self, master: Master) -> None:
        self.steps: list[Step] = []
        self.starts: dict[Piece, int] = {}  # the index at which each piece begins
        for piece in master.pieces:
            self.starts[piece] = len(self.steps)
            if piece.role in (Role.CODE, Role.ANSWER, Role.TEST):
                for tree in parsed(piece.source):
                    source = segment(piece.source, tree)
                    self.steps.append(Step(len(self.steps), piece, tree, source))

    def origin(self, name: str, before: int) -> Step | None:
        """Return the last step before this one that gives the name a value."""
        for step in reversed(self.steps[:before]):
            if name in step.writes:
                return step
            if name in step.deletes:
                break
        return None

    def origin_for(self, step: Step, name: str, place: int) -> Step | None:
        """Return where a step gets a name. A function gets it when called, at `place`."""
        is_a_definition = isinstance(step.tree, ast.FunctionDef | ast.ClassDef)
        return self.origin(name, place if is_a_definition else step.index)

    def in_tests_since(self, origin: Step, name: str, before: int) -> list[Step]:
        """Return a test's step that sets a name, and those of later tests that alter its value."""
        later = self.steps[origin.index + 1 : before]
        altering = [step for step in later if step.piece.role is Role.TEST and name in step.alters]
        return [origin] if origin.is_an_import else [origin, *altering]

    def is_fixed(self, step: Step) -> bool:
        """Return whether it is a given function or constant, which nothing else sets or alters."""
        if step.piece.role is not Role.CODE:
            return False
        for other in self.steps:
            # A test that sets the name is the origin for the tests after it, and for no others.
            changed = other.alters if other.piece.role is Role.TEST else other.writes | other.alters
            if other is not step and not step.writes.isdisjoint(changed):
                return False
        if isinstance(step.tree, ast.FunctionDef):
            return not any(isinstance(node, ast.Global) for node in ast.walk(step.tree))
        if not isinstance(step.tree, ast.Assign):
            return False
        # A student may have changed a setting that their answer goes by. And a test may be asking
        # whether an answer has left its input as it was.
        if not step.writes.isdisjoint(self._behind_the_answers):
            return False
        if isinstance(step.tree.value, ast.Constant | ast.UnaryOp) and not step.needs:
            return _is_one_number_or_text(step.tree.value)
        origins = [self.origin(name, step.index) for name in step.needs]
        draws = any(name in DRAWS for name in names_in(step.tree).attributes)
        return not draws and all(origin and origin.is_a_library for origin in origins)

    @cached_property
    def _behind_the_answers(self) -> set[str]:
        """Return the names that any answer needs, itself or through the lesson's code."""
        wanted: list[str] = []
        for step in self.steps:
            if step.piece.role is Role.ANSWER:
                wanted += step.needs
        for name in wanted:  # the list grows as it is read
            for step in self.steps:
                if step.piece.role is Role.CODE and name in step.writes | step.alters:
                    wanted += [needed for needed in step.needs if needed not in wanted]
        return set(wanted)

    def answers_behind(self, names: Iterable[str], end: int) -> set[Question]:
        """Return the questions whose answers give these names their values, directly or not."""
        wanted = set(names)
        questions = set()
        for step in reversed(self.steps[:end]):
            if not step.is_a_library and not wanted.isdisjoint(step.writes | step.alters):
                wanted.update(step.needs)
                if step.piece.role is Role.ANSWER and step.piece.question:
                    questions.add(step.piece.question)
        return questions

    @cached_property
    def read_by_functions(self) -> set[str]:
        """Return the global names that the notebook's functions read when they are called."""
        own = [step.tree for step in self.steps if step.piece.role is not Role.TEST]
        return {use.name for use in uses_in(own) if use.is_later}

    @cached_property
    def declared_global(self) -> set[str]:
        """Return the names to which some function may give a new value."""
        names: set[str] = set()
        for step in self.steps:
            for node in ast.walk(step.tree):
                if isinstance(node, ast.Global):
                    names.update(node.names)
        return names

    def imports_of(self, name: str, before: int) -> list[str]:
        """Return the imports that give a name its meaning, each for that name alone."""
        lines: list[str] = []
        for step in self.steps[:before]:
            if isinstance(step.tree, ast.Import | ast.ImportFrom):
                for alias in step.tree.names:
                    if name in written_by([alias]):
                        single = ast.unparse(single_import(step.tree, alias))
                        is_a_submodule = "." in alias.name and not alias.asname
                        lines = [*lines, single] if is_a_submodule else [single]
        return list(dict.fromkeys(lines))

    def star_import_of(self, name: str, before: int, own: Sequence[ast.stmt]) -> str:
        """Return the import of a name that comes from `from ... import *`, if it does."""
        for tree in reversed([*(step.tree for step in self.steps[:before]), *own]):
            if isinstance(tree, ast.ImportFrom) and tree.module and tree.names[0].name == "*":
                if name in _public_names(tree.module):
                    return f"from {tree.module} import {name}"
        return ""

    @cached_property
    def left_by_tests(self) -> dict[Piece, list[Step]]:
        """Return, by test cell, the steps that later cells of the notebook rely on."""
        wanted = [step for step in self.steps if step.piece.role is not Role.TEST]
        only_for_functions = self.read_by_functions.difference(*(step.writes for step in wanted))
        only_for_functions -= set[str]().union(*(step.deletes for step in self.steps))
        for step in self.steps:
            if step.is_shown and not only_for_functions.isdisjoint(step.writes):
                wanted.append(step)
        for step in wanted:  # the list grows as it is read
            for name in step.needs:
                origin = self.origin(name, step.index)
                if origin and origin.piece.role is Role.TEST and origin.is_shown:
                    more = self.in_tests_since(origin, name, step.index)
                    wanted += [each for each in more if each.is_shown and each not in wanted]
        left: dict[Piece, list[Step]] = {}
        for step in sorted(wanted, key=lambda step: step.index):
            if step.piece.role is Role.TEST:
                left.setdefault(step.piece, []).append(step)
        return left


def _is_one_number_or_text(value: ast.expr) -> bool:
    """Return whether it is such a constant, and no blank that students fill in."""
    match value:
        case ast.UnaryOp(_, operand):
            return _is_one_number_or_text(operand)
        case ast.Constant(int() | float() | str() as constant):
            return constant != ""
    return False


def _public_names(module: str) -> Sequence[str]:
    try:
        loaded = sys.modules.get(module) or importlib.import_module(module)
    except Exception:
        return ()  # the import then lists the library as missing
    return getattr(loaded, "__all__", None) or [name for name in dir(loaded) if name[0] != "_"]
