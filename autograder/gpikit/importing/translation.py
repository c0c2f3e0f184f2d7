"""From a test that ran among the notebook's names to one that takes them from `student`."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..common.code_names import as_python, parsed
from .flow import Flow, Step, root_of
from .master import Piece, Role, Test
from .printed import Form, forms_of
from .scopes import Use, needed_by, uses_in, written_by

STUDENT = "student"
ALL_NAMES = re.compile(r"\b(globals|locals|vars|dir)\(\)")
STAR_IMPORT = re.compile(r"(?m)^from \S+ import \*.*\n?")
# What a test can see only from inside the notebook's process. Elsewhere it might always pass.
ONLY_FROM_INSIDE = {
    r"\b(patch|monkeypatch|builtins)\b": "replaces a part of Python or of a library",
    r"redirect_std|\bsys\.std|capture_output": "reads what the code prints",
    r"\bid\(|shares?_memory|\.(base|owndata)\b": "asks whether two values are one object",
    r"\b(inspect|dis|tracemalloc)\.|\.__(?!(doc|name)__)\w+__": "looks into the code itself",
    r"\.(flags|setflags|strides)\b": "looks at how an array is kept in memory",
    r"catch_warnings|warns\(|\bsys\.(modules|set)": "watches the process that the code runs in",
    r"errstate|[sg]eterr|(set|filter)warnings|simplefilter": "sets what counts as an error",
    r"(?s)[sg]et_?state|random\.seed\(.*random\.seed\(": "watches the shared random generator",
}


@dataclass(frozen=True)
class Candidate:
    """One way of carrying a test over."""

    body: str
    imports: tuple[str, ...]
    helpers: tuple[str, ...]  # given functions, which the question's file has copies of
    reads: frozenset[str]  # the names that it takes from `student`
    caveat: str = ""
    why_in_notebook: str = ""  # if it runs in the student's own process


def candidates(flow: Flow, piece: Piece, test: Test) -> list[Candidate]:
    """Return the ways of carrying a test over, the safest first."""
    found: list[Candidate] = []
    for form in forms_of(test):
        for candidate in _candidates_of(_Translation(flow, piece, test, form)):
            if candidate not in found and parsed(candidate.body):
                found.append(candidate)
    return found


def _candidates_of(translation: "_Translation") -> Iterator[Candidate]:
    with_copies = translation.candidate(copies_given=True)
    without_copies = translation.candidate(copies_given=False)
    why = _why_only_from_inside(with_copies)
    if not why and not without_copies.reads:
        why = "uses none of the student's names, so it may look at a file or a figure"
    if not why:
        if with_copies.reads:  # or it would test nothing of the student's
            yield with_copies
        yield without_copies
        why = "needs the student's own objects, and not copies of them"
    yield translation.candidate(copies_given=False, why_in_notebook=why)


def _why_only_from_inside(candidate: Candidate) -> str:
    statements = parsed("\n".join([*candidate.helpers, candidate.body]))
    imported = written_by(parsed("\n".join(candidate.imports)))
    imported |= written_by(each for each in statements if isinstance(each, ast.Import))
    code = []
    for statement in statements:
        for node in ast.walk(statement):
            match node:
                case ast.Attribute(ctx=ast.Store() | ast.Del()) if root_of(node) in imported:
                    code.append("patch")
                case ast.Subscript(ctx=ast.Store() | ast.Del()) if root_of(node) in imported:
                    code.append("patch")
                case ast.Call(ast.Name("setattr" | "delattr"), [owner, *_]):
                    if root_of(owner) in imported:
                        code.append("patch")
                case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
                    is_of_types = "type(" in ast.unparse(left) + ast.unparse(right)
                    if not isinstance(right, ast.Constant) and not is_of_types:
                        code.append("id(")
                case ast.Attribute(_, "assertIs" | "assertIsNot"):
                    code.append("id(")
                case ast.Constant(str()):
                    node.value = ""  # words in a message are no code
        code.append(ast.unparse(statement))
    for pattern, why in ONLY_FROM_INSIDE.items():
        if re.search(pattern, "\n".join(code)):
            return why
    return ""


class _Translation:
    """Finds where each name of one test comes from."""

    def __init__(self, flow: Flow, piece: Piece, test: Test, form: Form) -> None:
        self.flow = flow
        self.test = test
        self.form = form
        self.place = flow.starts[piece]
        self.source = as_python(form.source)
        self.statements = parsed(self.source)
        self.trusts_the_students_imports = False
        # With nothing else of the student's to look at, an import in the answer is what is tested.
        self.trusts_the_students_imports = not self.candidate(copies_given=False).reads

    def candidate(self, copies_given: bool, why_in_notebook: str = "") -> Candidate:
        """Return the test with all that it needs. It may copy what students were given."""
        steps = self._steps_to_copy(copies_given)
        helpers = [step for step in steps if self._stands_alone(step)]
        setup = [step.source for step in steps if step not in helpers]
        docstring, code = _split_at_the_docstring(STAR_IMPORT.sub("", self.source))
        body = "\n".join([*setup, code])

        imports, from_student = [], set()
        for name in needed_by(parsed("\n".join([*(step.source for step in helpers), body]))):
            lines = self._imports_of(name)
            imports += lines
            is_pythons = hasattr(builtins, name) and not self.flow.origin(name, self.place)
            if not lines and not is_pythons:
                from_student.add(name)

        body = _with_student(body, from_student, self._shared(body))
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

    def _steps_to_copy(self, copies_given: bool) -> list[Step]:
        """Return the steps of earlier tests that this one builds on, and perhaps given ones."""
        wanted = [(name, self.flow.origin(name, self.place)) for name in needed_by(self.statements)]
        steps: list[Step] = []
        for name, origin in wanted:  # the list grows as it is read
            if origin is None or origin.is_an_import:
                continue
            new = []
            if origin.piece.role is Role.TEST and (self.test.is_hidden or origin.is_shown):
                new = self.flow.in_tests_since(origin, name, self.place)
            elif copies_given and self.flow.is_fixed(origin):
                new = [origin]
            for step in new:
                if step not in steps and (self.test.is_hidden or step.is_shown or step is origin):
                    steps.append(step)
                    for needed in step.needs:
                        wanted.append((needed, self.flow.origin_for(step, needed, self.place)))
        return sorted(steps, key=lambda step: step.index)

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
        is_the_notebooks = {name for name in deleted if self.flow.origin(name, self.place)}
        return (changed - otherwise) & (self.flow.read_by_functions | is_the_notebooks)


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
