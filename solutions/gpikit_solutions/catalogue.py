"""Mistakes and styles are edits to a model answer's source, so each shows only its departure."""

import ast
import functools
import importlib
import inspect
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# Replacements within one function. New lines take the indentation of the line that they replace.
Edit = Mapping[str, str]

# What a student's outputs must share with the mistake's for it to be named. All but the first
# are for mistakes whose numbers depend on luck or on details; they are tried only after it.
Sign = Literal["outputs", "verdicts", "changed", "unsteady", "remembers", "close"]

Kind = Literal["slip", "rule", "misunderstanding"]

# Turns of `while` loops before a run counts as endless. Unlike time, it is the same everywhere.
FUEL = 5000


@dataclass(frozen=True)
class Mistake:
    id: str
    question: str
    kind: Kind
    hint: str
    forms: tuple[Edit, ...]  # ways to make it that give different outputs
    sign: Sign = "outputs"
    common: bool = False  # every variant problem must expose it
    fuel: int = FUEL


def before(line: str, new: str) -> Edit:
    return {line: f"{new}\n{line}"}


class Mistakes(list[Mistake]):
    """A catalogue in the making. `question` and `fuel` hold for the entries that come next."""

    question = ""
    fuel = FUEL

    def add(
        self,
        kind: Kind,
        id: str,
        hint: str,
        *forms: Edit,
        sign: Sign = "outputs",
        common: bool = False,
    ) -> None:
        self.append(Mistake(id, self.question, kind, hint, forms, sign, common, self.fuel))

    slip = functools.partialmethod(add, "slip")
    rule = functools.partialmethod(add, "rule")
    misunderstanding = functools.partialmethod(add, "misunderstanding")


@functools.cache
def sections(path: Path) -> dict[str, str]:
    """A Markdown file's text under each `## id`."""
    parts = re.split(r"^## (\w+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
    return {id: text.strip() for id, text in zip(parts[1::2], parts[2::2], strict=True)}


@dataclass(frozen=True)
class Answers:
    """Everything that this package holds for one assignment."""

    module: str

    @functools.cached_property
    def functions(self) -> dict[str, str]:
        """The source of each model function."""
        source = inspect.getsource(importlib.import_module(f"{__package__}.{self.module}"))
        lines = source.splitlines()
        return {
            node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno])
            for node in ast.parse(source).body
            if isinstance(node, ast.FunctionDef)
        }

    @property
    def worked(self) -> dict[str, str]:
        """By question id: an experiment's code, or a written answer with its rubric."""
        return sections(Path(__file__).parent / "worked" / f"{self.module}.md")

    def written(self, question: str) -> tuple[str, str]:
        """The model answer and the rubric."""
        answer, rubric = self.worked[question].split("Rubric:\n")
        return answer.strip(), rubric.strip()

    def code(self, question: str) -> str:
        if question in self.functions:
            return self.functions[question]
        return self.worked[question].removeprefix("```python\n").removesuffix("\n```")

    @functools.cached_property
    def mistakes(self) -> list[Mistake]:
        return list(importlib.import_module(f"{__package__}.mistakes.{self.module}").MISTAKES)

    @functools.cached_property
    def styles(self) -> dict[str, dict[str, str]]:
        """By style, the source of each function that it writes in its own way."""
        styles = importlib.import_module(f"{__package__}.styles.{self.module}").STYLES
        return {
            name: {question: self.edited(question, edit) for question, edit in edits.items()}
            for name, edits in styles.items()
        }

    def edited(self, question: str, edit: Edit | str) -> str:
        """A model function after an edit. A string is a whole new source."""
        if isinstance(edit, str):
            return textwrap.dedent(edit).strip()
        source = self.functions[question]
        for old, new in edit.items():
            if source.count(old) != 1:
                raise ValueError(f"{old!r} must occur exactly once in {question}")
            before, after = source.split(old)
            line = before.rpartition("\n")[2]
            indent = " " * (len(line) - len(line.lstrip(" ")))
            source = before + new.replace("\n", "\n" + indent) + after
        return source

    def script(self, replaced: Mapping[str, str] | None = None) -> str:
        """The model functions as one script, with some of them replaced."""
        return "\n\n\n".join(
            ["import numpy as np", *{**self.functions, **(replaced or {})}.values()]
        )
