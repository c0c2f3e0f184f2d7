"""questions/ID.py for a function or a class: its model answer, its stub and its mistakes."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

from gpikit_assignments.coursekit.replay import CHANCES_OF

from ...questions.mistakes import FUEL, Edit, Mistake, MistakeKind
from ..assignments.answers import edited
from .given import Given
from .python_file import Definition, PythonFile, bound_by
from .question_file import QuestionFile
from .running import blaming, complaint
from .stubs import starter_of, stub_of

MISTAKE = re.compile(r"(slip|rule|misunderstanding)_(\w+)")
CASES = re.compile(r"cases(_\w+)?")


class FunctionFile(QuestionFile):
    """The file of a graded function or class, which has the file's name."""

    def __init__(self, source: PythonFile, given: Given, is_the_kits: bool) -> None:
        super().__init__(source, given, is_the_kits)
        if self.id not in source.definitions:
            why = f"it needs a function or a class that is named {self.id}, as the file is"
            raise complaint(self.path, 1, f"{why}, or else a function answers(problem)")
        self.model = source.definitions[self.id]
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
    def helpers(self) -> dict[str, str]:
        """Return the source of all that the model answer needs, by name."""
        helpers: dict[str, str] = {}
        for statement in self.source.needed_by(self.model):
            helpers |= dict.fromkeys(bound_by(statement), self.source.segment(statement))
        return helpers

    @property
    def model_names(self) -> set[str]:
        """Return the name of the model answer, and those of all that it needs."""
        return {self.id, *self.helpers}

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

    @property
    def is_recorded(self) -> bool:
        """Return whether its `call` gives the student's code a recorded environment."""
        return self.has("call") and "recorded" in self.source.reached_by(
            self.source.definitions["call"]
        )

    @cached_property
    def chances(self) -> str:
        """Return the source of the functions that say with what chances a helper draws."""
        sources = []
        for name, definition in self.source.definitions.items():
            helper = name.removeprefix(CHANCES_OF)
            if helper == name:
                continue
            if helper not in self.source.reached_by(self.model) or not self.is_recorded:
                why = f"it needs a model answer that calls {helper}, and a `call` with `recorded`"
                raise complaint(self.path, definition.lineno, why)
            sources.append(self.source.standing_alone(definition, self.source.segment(definition)))
        return "\n\n\n".join(sources)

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
