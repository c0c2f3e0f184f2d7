"""questions/ID.py for a function or a class: its model answer, its stub and its mistakes."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

from ...common.code_names import names_in
from ...questions.mistakes import FUEL, Edit, Mistake, MistakeKind
from ..answers import edited
from .given import Given
from .python_file import Definition, PythonFile, bound_by, is_the_kits
from .question_file import QuestionFile
from .running import blaming, complaint
from .stubs import starter_of, stub_of

MISTAKE = re.compile(r"(slip|rule|misunderstanding)_(\w+)")
CASES = re.compile(r"cases(_\w+)?")
TEST = re.compile(r"test(_\w+)?")
PUBLIC_TEST = "test_public_"
STAFFS_OWN = ("expected", "answers", "MISTAKES", "STYLES")


class FunctionFile(QuestionFile):
    """The file of a graded function or class, which has the file's name."""

    def __init__(self, source: PythonFile, given: Given, is_the_kits: bool) -> None:
        super().__init__(source, given, is_the_kits)
        if self.id not in source.definitions:
            why = f"it needs a function or a class that is named {self.id}, as the file is"
            raise complaint(self.path, 1, f"{why}, or else a function answers(problem)")
        self.model = source.definitions[self.id]
        self.graded_code = ""  # the model answers to the functions that were read before it
        if not self.generators and not self.tests:
            why = "it needs a function that is named cases, to yield the arguments, or a test"
            raise complaint(self.path, 1, why)
        if isinstance(self.model, ast.ClassDef) and self.generators and not self.has("call"):
            why = f"it needs a function call({self.id}, ...) that tries the class"
            raise complaint(self.path, self.model.lineno, why)

    @cached_property
    def generators(self) -> list[Definition]:
        """Return the functions that yield cases. One that `cases` calls is only its helper."""
        definitions = self.source.definitions
        helpers: frozenset[str] = frozenset()
        if "cases" in definitions:
            helpers = self.source.reached_by(definitions["cases"])
        generators = []
        for name, definition in definitions.items():
            if CASES.fullmatch(name) and name not in helpers:
                generators.append(definition)
        return generators

    @cached_property
    def tests(self) -> list[ast.FunctionDef]:
        """Return the functions `test_TOPIC(student)`."""
        tests = []
        for test in self.source.tree.body:
            if not isinstance(test, ast.FunctionDef) or not TEST.fullmatch(test.name):
                continue
            if [argument.arg for argument in test.args.args[:1]] == ["student"]:
                if self.source.definitions[test.name] is not test:
                    raise complaint(self.path, test.lineno, f"another test is named {test.name}")
                tests.append(test)
        self._refuse_other_tests(tests)
        return tests

    def _refuse_other_tests(self, tests: list[ast.FunctionDef]) -> None:
        """Raise KitError for what looks like a test, and would never be run."""
        in_use = {self.id, *self.helpers}
        for test in tests:
            in_use |= {test.name, *self.source.reached_by(test)}
        for statement in self.source.tree.body:
            name = getattr(statement, "name", "")
            has_a_student = "student" in names_in(statement).parameters
            if name.lower().startswith("test") and name not in in_use and (tests or has_a_student):
                why = f"{name} would never be run. Write each test as `def test_TOPIC(student)`"
                raise complaint(self.path, statement.lineno, why)

    def hidden_test(self, test: ast.FunctionDef) -> str:
        """Return a hidden test's source, with the model answers if it calls any."""
        source = self.source.standing_alone(test, self.source.segment(test))
        if self.source.reached_by(test).isdisjoint({self.id, *self.graded_names}):
            return source
        return "\n\n\n".join([self.graded_code, self.code, source])

    def has(self, name: str) -> bool:
        """Return whether the file defines one of the optional functions, such as `call`."""
        is_a_helper = name in self.helpers
        return name != self.id and name in self.source.definitions and not is_a_helper

    @cached_property
    def helpers(self) -> dict[str, str]:
        """Return the source of all that the model answer needs, by name."""
        helpers: dict[str, str] = {}
        for statement in self.source.needed_by(self.model):
            helpers |= dict.fromkeys(bound_by(statement), self.source.segment(statement))
        return helpers

    @cached_property
    def reads(self) -> frozenset[str]:
        """Return the names that the model answer takes from outside, such as graded functions."""
        return self.source.reached_by(self.model) - {self.id, *self.helpers}

    @cached_property
    def code(self) -> str:
        """Return the model answer, with all that it needs."""
        return self.source.standing_alone(self.model, self._without_docstring())

    def _without_docstring(self) -> str:
        """Return the model answer's text. An edit must match once, so no docstring is in its way.

        A class keeps its docstring, and so does a function in which that shares a line with code.
        """
        model = self.model
        text = self.source.segment(model)
        if isinstance(model, ast.ClassDef) or not ast.get_docstring(model) or len(model.body) < 2:
            return text
        docstring, first_statement = model.body[:2]
        assert docstring.end_lineno and model.end_lineno
        if docstring.lineno == model.lineno or docstring.end_lineno == first_statement.lineno:
            return text
        lines = text.split("\n")
        top = model.end_lineno - len(lines) + 1  # the number in the file of the text's first line
        del lines[docstring.lineno - top : docstring.end_lineno - top + 1]
        return "\n".join(lines)

    @cached_property
    def stub(self) -> str:
        """Return the cell that students fill in."""
        return self.starter or stub_of(self.source, self.model)

    @cached_property
    def starter(self) -> str:
        """Return the starter code, if the file marks only parts of its model answer as hidden."""
        return starter_of(self.source, self.model)

    def shipped(self, name: str) -> str:
        """Return the source of `call`, of `objection` or of a public test, for the handout."""
        if not self.has(name):
            return ""
        function = self.source.definitions[name]
        used = self.source.reached_by(function).intersection(self.namespace)
        forbidden = used & self._staffs_names()
        if forbidden:
            first = min(forbidden)
            why = f"{name} goes into the handout, so it cannot use {first}, which is the staff's"
            advice = "Put what students may see into given/, and what they may not into `expected`"
            if function in self.tests:
                advice = f"Use student.{first} for the student's own, or make the test hidden"
            raise complaint(self.path, function.lineno, f"{why}. {advice}")
        source = self.source.standing_alone(function, ast.unparse(function))
        return ast.unparse(ast.parse(source))  # written anew, since its comments are the staff's

    def _staffs_names(self) -> set[str]:
        """Return the names in the file whose code students must not get."""
        names = {self.id, *STAFFS_OWN, *self.graded_names}
        names.update(test.name for test in self.tests if not test.name.startswith(PUBLIC_TEST))
        for statement in self.source.tree.body:
            is_a_helper = isinstance(statement, Definition) and statement.name in self.helpers
            if is_a_helper or is_the_kits(statement):
                names |= bound_by(statement)
        return names

    @cached_property
    def graded_names(self) -> set[str]:
        """Return the other graded functions, which the file finds without importing them."""
        names = {name for name in self.namespace if not name.startswith("__")}
        for statement in self.source.tree.body:
            names -= bound_by(statement)
        return names

    @cached_property
    def signature(self) -> inspect.Signature:
        """Return the parameters that a case gives values."""
        if not self.has("call"):
            return inspect.signature(self.namespace[self.id])
        parameters = list(inspect.signature(self.namespace["call"]).parameters.values())
        return inspect.Signature(parameters[1:])

    def mistakes(self) -> Iterator[Mistake]:
        """Yield the mistakes that are written as functions, and then those of the list MISTAKES."""
        for name, definition in self.source.definitions.items():
            match = MISTAKE.fullmatch(name)
            if match and self.has(name):
                yield self._written_out(definition, cast(MistakeKind, match[1]), match[2])
        fuel = int(self.number("FUEL", FUEL))
        for mistake in self._listed_mistakes():
            yield replace(mistake, question=self.id, fuel=fuel)

    def _listed_mistakes(self) -> list[Mistake]:
        with blaming(self.path, self.source.line_of("MISTAKES")):
            mistakes = list(self.setting("MISTAKES", []))
            if not all(isinstance(mistake, Mistake) and mistake.forms for mistake in mistakes):
                raise ValueError("each of MISTAKES must be like slip(id, hint, {old: new})")
            for mistake in mistakes:
                self._require_fit(mistake.forms)
        return mistakes

    def styles(self) -> Mapping[str, Edit | str]:
        """Return other right ways to write it, by their names."""
        with blaming(self.path, self.source.line_of("STYLES")):
            styles = dict(self.setting("STYLES", {}))
            self._require_fit(styles.values())
        return styles

    def _require_fit(self, edits: Iterable[Edit | str]) -> None:
        """Raise an error unless each edit applies to the model answer, and gives valid code."""
        if self.is_the_kits:
            return  # the kit's are proved by its tests
        for edit in edits:
            compile(edited(self.code, edit), "an edited model answer", "exec")

    def _written_out(self, definition: Definition, kind: MistakeKind, name: str) -> Mistake:
        """Return the mistake that is written as a whole function, such as `slip_NAME`."""
        hint = ast.get_docstring(definition)
        if not hint:
            why = f"{definition.name} needs a docstring: it is the hint"
            raise complaint(self.path, definition.lineno, why)
        source = self.source.segment(definition)
        if self.id in self.source.reached_by(definition):  # it is written in terms of the model
            source = re.sub(rf"(?<![.\w]){self.id}\b", "_model", source)
            source = f"{self.code}\n\n\n_model = {self.id}\n\n\n{source}"
        source = re.sub(rf"\b(def|class) {definition.name}\b", rf"\1 {self.id}", source)
        form = self.source.standing_alone(definition, source)
        id = f"{self.id}-{name.replace('_', '-')}"
        return Mistake(id, kind, " ".join(hint.split()), (form,), question=self.id)
