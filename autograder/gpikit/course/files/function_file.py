"""questions/ID.py for a function or a class: its model answer, its stub and its mistakes."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

from ...questions.mistakes import FUEL, Edit, Mistake, MistakeKind
from ..answers import edited
from .given import Given
from .python_file import Definition, PythonFile, bound_by, is_the_kits
from .question_file import QuestionFile
from .running import blaming, complaint
from .stubs import stub_of

MISTAKE = re.compile(r"(slip|rule|misunderstanding)_(\w+)")
CASES = re.compile(r"cases(_\w+)?")
STAFFS_OWN = ("expected", "answers", "MISTAKES", "STYLES")


class FunctionFile(QuestionFile):
    def __init__(self, source: PythonFile, given: Given, is_the_kits: bool) -> None:
        super().__init__(source, given, is_the_kits)
        if self.id not in source.definitions:
            why = f"it needs a function or a class that is named {self.id}, as the file is"
            raise complaint(self.path, 1, f"{why}, or else a function answers(problem)")
        self.model = source.definitions[self.id]
        if not self.generators:
            why = "it needs a function that is named cases, to yield the arguments"
            raise complaint(self.path, 1, why)
        if isinstance(self.model, ast.ClassDef) and not self.has("call"):
            why = f"it needs a function call({self.id}, ...) that tries the class"
            raise complaint(self.path, self.model.lineno, why)

    @cached_property
    def generators(self) -> list[Definition]:
        """The functions that yield cases. One that another of them calls is only its helper."""
        named = [d for name, d in self.source.definitions.items() if CASES.fullmatch(name)]
        if "cases" not in self.source.definitions:
            return named
        helpers = self.source.reached_by(self.source.definitions["cases"])
        return [definition for definition in named if definition.name not in helpers]

    def has(self, name: str) -> bool:
        """Return whether the file defines one of the optional functions, such as `call`."""
        is_a_helper = name in self.helpers
        return name != self.id and name in self.source.definitions and not is_a_helper

    @cached_property
    def helpers(self) -> dict[str, str]:
        """The source of all that the model answer needs, by name."""
        helpers: dict[str, str] = {}
        for statement in self.source.needed_by(self.model):
            helpers |= dict.fromkeys(bound_by(statement), self.source.segment(statement))
        return helpers

    @cached_property
    def reads(self) -> frozenset[str]:
        """The names that the file's code takes from outside, such as other graded functions."""
        return self.source.reached_by(self.model) - {self.id, *self.helpers}

    @cached_property
    def code(self) -> str:
        """The model answer, with all that it needs."""
        model, lines = self.model, self.source.segment(self.model).split("\n")
        first, last = model.body[0], model.end_lineno or model.lineno
        # An edit must match once, so a function's docstring is left out of its way.
        if isinstance(model, ast.FunctionDef) and ast.get_docstring(model) and model.body[1:]:
            start, end = len(lines) - 1 - (last - first.lineno), first.end_lineno or first.lineno
            if model.lineno < first.lineno and end < model.body[1].lineno:
                del lines[start : start + end - first.lineno + 1]
        return self.source.standing_alone(model, "\n".join(lines))

    @cached_property
    def stub(self) -> str:
        return stub_of(self.source, self.model)

    def shipped(self, name: str) -> str:
        """Return the source of `call` or of `objection`, which go into the handout."""
        if not self.has(name):
            return ""
        function = self.source.definitions[name]
        reached = self.source.reached_by(function)
        private = {self.id, *STAFFS_OWN, *self.graded_names}
        for statement in self.source.tree.body:
            is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
            is_the_models = isinstance(statement, Definition) and statement.name in self.helpers
            if is_the_kits(statement) or (is_the_models and not is_an_import):
                private |= bound_by(statement)
        defined = {used for used in reached if used in self.namespace}
        for used in sorted(defined & private):
            why = f"{name} goes into the handout, so it cannot use {used}, which is the staff's"
            advice = "Put what students may see into given/, and what they may not into `expected`"
            raise complaint(self.path, function.lineno, f"{why}. {advice}")
        # Written anew, since its comments are the staff's.
        return ast.unparse(ast.parse(self.source.standing_alone(function, ast.unparse(function))))

    @cached_property
    def graded_names(self) -> set[str]:
        """The other graded functions, which the file finds without importing them."""
        own = {name for statement in self.source.tree.body for name in bound_by(statement)}
        return {name for name in self.namespace if name not in own and not name.startswith("__")}

    @cached_property
    def signature(self) -> inspect.Signature:
        """The parameters that a case gives values."""
        if not self.has("call"):
            return inspect.signature(self.namespace[self.id])
        parameters = list(inspect.signature(self.namespace["call"]).parameters.values())
        return inspect.Signature(parameters[1:])

    def mistakes(self) -> Iterator[Mistake]:
        """Yield those that are written as functions, and then those of the list MISTAKES."""
        for name, definition in self.source.definitions.items():
            if (match := MISTAKE.fullmatch(name)) and name != self.id and name not in self.helpers:
                yield self._written_out(definition, cast(MistakeKind, match[1]), match[2])
        fuel, listed = int(self.number("FUEL", FUEL)), self.setting("MISTAKES", [])
        with blaming(self.path, self.source.line_of("MISTAKES")):
            mistakes = list(listed)
            if not all(isinstance(mistake, Mistake) and mistake.forms for mistake in mistakes):
                raise ValueError("each of MISTAKES must be like slip(id, hint, {old: new})")
            self._require_fit([form for mistake in mistakes for form in mistake.forms])
        for mistake in mistakes:
            yield replace(mistake, question=self.id, fuel=fuel)

    def styles(self) -> Mapping[str, Edit | str]:
        """Return other right ways to write it, by their names."""
        with blaming(self.path, self.source.line_of("STYLES")):
            styles = dict(self.setting("STYLES", {}))
            self._require_fit(list(styles.values()))
        return styles

    def _require_fit(self, edits: list[Edit | str]) -> None:
        for edit in [] if self.is_the_kits else edits:  # the kit's are proved by its tests
            compile(edited(self.code, edit), "an edited model answer", "exec")

    def _written_out(self, definition: Definition, kind: MistakeKind, name: str) -> Mistake:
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
