"""All that students must not see of one assignment."""

import functools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...questions.mistakes import Edit, Mistake
from ..files.given import Given


class Written(NamedTuple):
    """A written question's model answer and its rubric, both in Markdown."""

    answer: str
    rubric: str


@dataclass(frozen=True, eq=False)
class ModelAnswers:
    """The model answers by question, with the catalogued mistakes and the other right styles."""

    functions: Mapping[str, str] = field(default_factory=dict)  # the source of each
    # The code cells of experiments and of written questions, if they have any.
    solutions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    written: Mapping[str, Written] = field(default_factory=dict)
    chances: Mapping[str, str] = field(default_factory=dict)  # see `FunctionFile.chances`
    mistakes: Sequence[Mistake] = ()
    edits_by_style: Mapping[str, Mapping[str, Edit | str]] = field(default_factory=dict)
    given: Given = field(default_factory=Given)  # the files that this code may need

    def code(self, question: str) -> str:
        """Return the model answer to a question, as far as it is code."""
        return self.functions.get(question) or "\n\n".join(self.solutions.get(question, ()))

    @functools.cached_property
    def styles(self) -> dict[str, dict[str, str]]:
        """Return, for each style, the source of each function that it writes in its own way."""
        styles = {}
        for name, edits in self.edits_by_style.items():
            styles[name] = {id: self.edited(id, edit) for id, edit in edits.items()}
        return styles

    def edited(self, question: str, edit: Edit | str) -> str:
        """Return a model function after an edit."""
        return edited(self.functions[question], edit)

    def script(self, replaced: Mapping[str, str] | None = None) -> str:
        """Return the model functions as one script, with some of them replaced."""
        sources = dict(self.functions)
        if replaced:
            sources.update(replaced)
        return "\n\n\n".join(["import numpy as np", *sources.values()])


def edited(source: str, edit: Edit | str) -> str:
    """Return the source after an edit. A string is a whole new source."""
    if isinstance(edit, str):
        return textwrap.dedent(edit).strip()
    for old, new in edit.items():
        if source.count(old) != 1:
            raise ValueError(f"{old!r} is in the model answer {source.count(old)} times, not once")
        before, after = source.split(old)
        line = before.rpartition("\n")[2]
        indent = " " * (len(line) - len(line.lstrip(" ")))
        source = before + new.replace("\n", "\n" + indent) + after
    return source
