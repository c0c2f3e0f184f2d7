"""Mistakes and styles are edits to a model answer's source, so each shows only its departure."""

import ast
import functools
import importlib
import inspect
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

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
    forms: tuple[Edit | str, ...]  # ways to make it that give different outputs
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


class Written(NamedTuple):
    answer: str
    rubric: str


@dataclass(frozen=True, eq=False)
class Answers:
    """All that students must not see of one assignment, by question."""

    functions: Mapping[str, str] = field(default_factory=dict)  # the source of each
    worked: Mapping[str, str] = field(default_factory=dict)  # each experiment's code
    written: Mapping[str, Written] = field(default_factory=dict)
    mistakes: Sequence[Mistake] = ()
    edits_by_style: Mapping[str, Mapping[str, Edit | str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str) -> Self:
        """Those in this package's modules of that name."""
        model, mistakes, styles = (
            importlib.import_module(f"{__package__}.{part}{name}")
            for part in ("", "mistakes.", "styles.")
        )
        lines = (source := inspect.getsource(model)).splitlines()
        functions = {
            node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno])
            for node in ast.parse(source).body
            if isinstance(node, ast.FunctionDef)
        }
        worked = (Path(__file__).parent / "worked" / f"{name}.md").read_text("utf-8")
        code = dict(re.findall(r"(?ms)^## (\w+)\n```python\n(.*?)\n```$", worked))
        return cls(functions, code, {}, mistakes.MISTAKES, styles.STYLES)

    def code(self, question: str) -> str:
        return self.functions.get(question) or self.worked[question]

    @functools.cached_property
    def styles(self) -> dict[str, dict[str, str]]:
        """By style, the source of each function that it writes in its own way."""
        return {
            name: {question: self.edited(question, edit) for question, edit in edits.items()}
            for name, edits in self.edits_by_style.items()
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
