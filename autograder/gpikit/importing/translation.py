"""From a test that ran among the notebook's names to one that takes them from `student`."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..common.code_names import as_python, parsed
from .earlier_tests import as_setup, given_data, otters_tests_to_replay, steps_to_replay
from .flow import Flow, Step
from .isolation import why_only_from_inside
from .master import Piece, Role, Test
from .printed import Form, forms_of
from .scopes import Use, needed_by, uses_in, written_by
from .text import literal

STUDENT = "student"
ALL_NAMES = re.compile(r"\b(globals|locals|vars|dir)\(\)")
STAR_IMPORT = re.compile(r"(?m)^from \S+ import \*.*\n?")


@dataclass(frozen=True)
class Candidate:
    """One way of carrying a test over."""

    body: str
    imports: tuple[str, ...]
    helpers: tuple[str, ...]  # given functions, which the question's file has copies of
    reads: frozenset[str]  # the names that it takes from `student`
    caveat: str = ""
    why_in_notebook: str = ""  # if it runs in the student's own process


def candidates(
    flow: Flow, piece: Piece, test: Test, modules: Mapping[str, str], hidden: Collection[str]
) -> list[Candidate]:
    """Return the ways of carrying a test over, the safest first.

    `modules` has the source of each of the course's own modules. `hidden` names the files
    that students do not get.
    """
    found: list[Candidate] = []
    for form in forms_of(test):
        for plain in _candidates_of(_Translation(flow, piece, test, form), modules):
            handing_over = _handing_over(plain, hidden) if test.is_hidden else []
            for candidate in [plain, *handing_over]:
                if candidate not in found and parsed(candidate.body):
                    found.append(candidate)
    return found


def _handing_over(candidate: Candidate, hidden: Collection[str]) -> list[Candidate]:
    """Return it with each hidden file that it names handed to the student's code, and then all.

    One of the files may hold the expected results, so the fewest are tried first.
    """
    named = [name for name in hidden if name in candidate.body and not name.endswith(".py")]
    if candidate.why_in_notebook or not named:
        return []
    docstring, code = _split_at_the_docstring(candidate.body)
    imports = (*candidate.imports, "from gpikit.questions import hand_over")
    found = []
    for names in [*([name] for name in named), named]:
        lines = [f"hand_over({STUDENT}, {literal(name)})" for name in names]
        body = "\n".join([docstring, *lines, code]).strip("\n")
        found.append(replace(candidate, body=body, imports=imports))
    return found


def _candidates_of(translation: "_Translation", modules: Mapping[str, str]) -> Iterator[Candidate]:
    with_copies = translation.candidate(copies_given=True)
    without_copies = translation.candidate(copies_given=False)
    source = "\n".join([*with_copies.imports, *with_copies.helpers, with_copies.body])
    why = why_only_from_inside(source, modules)
    if not why and not without_copies.reads:
        why = "uses none of the student's names, so it may look at a file or a figure"
    if not why:
        if with_copies.reads:  # or it would test nothing of the student's
            yield with_copies
        yield without_copies
        why = "needs the student's own objects or files, and not copies of them"
    yield translation.candidate(copies_given=False, why_in_notebook=why)


class _Translation:
    """Finds where each name of one test comes from."""

    def __init__(self, flow: Flow, piece: Piece, test: Test, form: Form) -> None:
        self.flow = flow
        self.piece = piece
        self.test = test
        self.form = form
        self.place = flow.starts[piece]
        self.source = as_python(form.source)
        if test.shares_names:
            self.source = self._with_replacements_assigned(self.source)
        self.statements = parsed(self.source)
        self.trusts_the_students_imports = False
        # With nothing else of the student's to look at, an import in the answer is what is tested.
        self.trusts_the_students_imports = not self.candidate(copies_given=False).reads

    def candidate(self, copies_given: bool, why_in_notebook: str = "") -> Candidate:
        """Return the test with all that it needs. It may copy what students were given."""
        names = needed_by(self.statements)
        given = given_data(self.flow, names, self.place) if copies_given else set()
        earlier = otters_tests_to_replay(self.piece, self.test, given)
        names += needed_by(parsed("\n".join(earlier)))
        steps, replayed = self._steps_to_copy(names, given, copies_given)
        helpers = [step for step in steps if self._stands_alone(step)]
        setup = as_setup([step for step in steps if step not in helpers], replayed)
        docstring, code = _split_at_the_docstring(STAR_IMPORT.sub("", self.source))
        body = "\n".join([*setup, *earlier, code])

        imports, from_student = [], set()
        for name in needed_by(parsed("\n".join([*(step.source for step in helpers), body]))):
            lines = self._imports_of(name)
            if name == "contextlib" and (replayed or earlier):
                lines = ["import contextlib"]
            imports += lines
            is_pythons = hasattr(builtins, name) and not self.flow.origin(name, self.place)
            if not lines and not is_pythons:
                from_student.add(name)

        shared = self._shared(body)
        body = _with_nonlocal(_with_student(body, from_student, shared), shared)
        if ALL_NAMES.search(body):
            body = ALL_NAMES.sub(f"Names({STUDENT})", body)
            imports.append("from gpikit.questions import Names")
            from_student.add("*")
        return Candidate(
            body="\n".join([docstring, body]).strip("\n"),
            imports=tuple(imports),
            helpers=tuple(step.source for step in helpers),
            reads=frozenset(from_student),
            caveat=self.form.caveat,
            why_in_notebook=why_in_notebook,
        )

    def _steps_to_copy(
        self, names: list[str], given: set[str], copies_given: bool
    ) -> tuple[list[Step], list[Step]]:
        """Return the steps that this test builds on, and those among them that it replays."""
        replayed = steps_to_replay(self.flow, names, self.piece, given)
        replayed = [step for step in replayed if self.test.is_hidden or step.is_shown]
        steps = list(replayed)
        wanted = [self.flow.origin(name, self.place) for name in names]
        for step in replayed:
            wanted += [self.flow.origin_for(step, name, self.place) for name in step.needs]
        for origin in wanted:  # the list grows as it is read
            if origin is None or origin.is_an_import or origin in steps:
                continue
            may_see_it = self.test.is_hidden or origin.is_shown
            is_a_tests = origin.piece.role is Role.TEST and may_see_it
            if is_a_tests or (copies_given and self.flow.is_fixed(origin)):
                steps.append(origin)
                wanted += [self.flow.origin_for(origin, name, self.place) for name in origin.needs]
        return sorted(steps, key=lambda step: step.index), replayed

    def _stands_alone(self, step: Step) -> bool:
        """Return whether it is a function that needs only libraries, under a name that is free."""
        if not isinstance(step.tree, ast.FunctionDef) or step.piece.role is not Role.CODE:
            return False
        name = step.tree.name
        if re.match(r"(?i)test|cases|(answers|call|certify|expected|objection)$", name):
            return False
        if any(piece.question and piece.question.id == name for piece in self.flow.starts):
            return False
        for needed in step.needs:
            is_pythons = hasattr(builtins, needed) and not self.flow.origin(needed, self.place)
            if not is_pythons and not self._imports_of(needed):
                return False
        return True

    def _imports_of(self, name: str) -> list[str]:
        origin = self.flow.origin(name, self.place)
        if origin:
            given = [step for step in self.flow.steps[: self.place] if name in step.writes]
            is_a_library = origin.is_an_import and any(step.is_a_library for step in given)
            is_the_answer = self.trusts_the_students_imports and origin.piece.role is Role.ANSWER
            return (
                self.flow.imports_of(name, self.place) if is_a_library and not is_the_answer else []
            )
        if name in ("same_text", "same_value"):
            return [f"from gpikit.questions import {name}"]
        star_import = self.flow.star_import_of(name, self.place, self.statements)
        if star_import:
            return [star_import]
        return ["import numpy as np"] if name == "np" else []

    def _shared(self, body: str) -> set[str]:
        """Return the names that the test sets for the student's functions to read."""
        if not self.test.shares_names:
            return set()
        uses = uses_in(parsed(body))
        changed = {use.name for use in uses if use.kind != "read" and use.node}
        otherwise = {use.name for use in uses if use.kind == "write" and not use.node}
        deleted = {use.name for use in uses if use.kind == "delete"}
        banned = {name for name in deleted if self.flow.origin(name, self.place)}
        banned |= {name for name in deleted if hasattr(builtins, name)}
        return (changed - otherwise) & (self._within_reach | banned)

    @cached_property
    def _within_reach(self) -> set[str]:
        """The names that a student's function may read, though the master's does not."""
        names = set(self.flow.read_by_functions)
        for step in self.flow.steps[: self.place]:
            if step.piece.role is not Role.TEST and not step.is_an_import:
                names |= step.writes
        return names

    def _with_replacements_assigned(self, source: str) -> str:
        """Return the code with an assignment after each `def` that replaces a function.

        It can then be shared as any other name is.
        """
        statements = parsed(source)
        deleted = {use.name for use in uses_in(statements) if use.kind == "delete"}
        lines = source.split("\n")
        for statement in reversed(statements):
            if not isinstance(statement, ast.FunctionDef):
                continue
            name, first = statement.name, statement.lineno - 1
            is_pythons = hasattr(builtins, name) and name in deleted
            is_the_notebooks = any(
                name in step.writes and step.piece.role is not Role.TEST
                for step in self.flow.steps[: self.place]
            )
            if is_pythons or is_the_notebooks:
                lines[first] = re.sub(rf"def\s+{name}", f"def in_place_of_{name}", lines[first])
                lines.insert(statement.end_lineno or 0, f"{name} = in_place_of_{name}")
        return "\n".join(lines)


def _with_nonlocal(body: str, shared: set[str]) -> str:
    """Return the code with `nonlocal` for `global`, as its variables are now a function's own."""
    statements = parsed(body)
    own = written_by(statements) - shared
    lines = body.split("\n")
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Global) and own.issuperset(node.names):
                keyword = "nonlocal" if node is not statement else "pass  # global"
                lines[node.lineno - 1] = re.sub(r"\bglobal\b", keyword, lines[node.lineno - 1])
    return "\n".join(lines)


def _split_at_the_docstring(source: str) -> tuple[str, str]:
    match parsed(source):
        case [ast.Expr(ast.Constant(str())) as docstring, second, *_]:
            if second.lineno > (docstring.end_lineno or 0):
                lines = source.split("\n")
                rest = "\n".join(lines[docstring.end_lineno :]).strip("\n")
                return "\n".join(lines[: docstring.end_lineno]), rest
    return "", source


def _with_student(body: str, from_student: set[str], shared: set[str]) -> str:
    """Return the code with `student.` before these names.

    One that the test also assigns for itself, or has in an f-string, is fetched at the top.
    """
    statements = parsed(body)
    uses = uses_in(statements)
    in_f_strings: set[ast.AST] = set()
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.JoinedStr):
                in_f_strings.update(ast.walk(node))
    fetched = {use.name for use in uses if use.kind != "read"} - shared
    fetched |= {use.name for use in uses if use.node in in_f_strings}

    lines = [line.encode() for line in body.split("\n")]
    named = [use for use in uses if use.node and use.node not in in_f_strings]
    for use in sorted(named, key=_position, reverse=True):
        new = use.name
        if use.name in (from_student | shared) - fetched:
            new = f"{STUDENT}.{use.name}"
        elif use.name == STUDENT:
            new = f"{STUDENT}_"
        line, column = _position(use)
        text = lines[line - 1]
        lines[line - 1] = text[:column] + new.encode() + text[column + len(use.name.encode()) :]

    top = []
    for name in sorted(from_student & fetched):
        top.append(f"{name}{'_' if name == STUDENT else ''} = {STUDENT}.{name}")
    return "\n".join([*top, *(line.decode() for line in lines)])


def _position(use: Use) -> tuple[int, int]:
    assert use.node
    return use.node.lineno, use.node.col_offset
