"""A lesson's Markdown as a notebook. The handout is the lesson itself: nothing is stripped."""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gpikit_assignments.spec import Assignment
from gpikit_solutions.catalogue import sections

from .homework import Homework
from .problems import Variant

Cell = dict[str, Any]
PLACEHOLDER = "*Write your answer here.*"
FENCE = re.compile(
    r"^```(python|markdown)(?: answer=(\w+))?\n(.*?)\n```$", re.MULTILINE | re.DOTALL
)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


@functools.cache
def _template(folder: Path) -> Any:
    import jinja2

    # Jinja's own braces would collide with LaTeX's.
    delimiters = ("<%", "%>", "<<", ">>", "<#", "#>")
    loader = jinja2.FileSystemLoader([folder, folder.parent])
    environment = jinja2.Environment(*delimiters, loader=loader, undefined=jinja2.StrictUndefined)
    return environment.get_template("lesson.md")


def prompts(assignment: Assignment[Any]) -> dict[str, str]:
    """The bank of written questions."""
    return sections(assignment.folder / "written.md")


class Lesson:
    def __init__(self, homework: Homework, variant: Variant) -> None:
        self.homework = homework
        self.text: str = _template(homework.assignment.folder).render(
            questions={question.id: question for question in homework.questions},
            experiments=homework.of_kind("experiment"),
            prompts={q.id: prompts(homework.assignment)[q.id] for q in homework.of_kind("written")},
            points=homework.points,
            hours=round(sum(question.minutes for question in homework.questions) / 60),
            share=lambda kind: f"{100 * homework.questions[0].deductions[kind]:g}%",
            limits=homework.limits,
            placeholder=PLACEHOLDER,
            story=variant.problem.story,
            problem="\n".join(_assignments(variant)),
        )

    def filled(self, answers: Mapping[str, str]) -> list[Cell]:
        """The cells, with these answers in place of their stubs."""
        cells: list[Cell] = []

        def add(kind: str, source: str, id: str | None = None) -> None:
            if source := source.strip():
                cell = {"cell_type": kind, "id": id or f"cell-{len(cells) + 1}", "metadata": {}}
                unrun: Cell = {"execution_count": None, "outputs": []} if kind == "code" else {}
                cells.append({**cell, **unrun, "source": source})

        parts = FENCE.split(self.text)
        for start in range(0, len(parts), 4):
            for prose in re.split(r"^(?=#{2,3} )", parts[start], flags=re.MULTILINE):
                add("markdown", re.sub(r"\n{3,}", "\n\n", prose))
            if fenced := parts[start + 1 : start + 4]:
                language, id, stub = fenced
                kind = "code" if language == "python" else "markdown"
                add(kind, answers.get(id, stub), id and f"answer-{id}")
        return cells

    def solved(self, replaced: Mapping[str, str] = {}) -> list[Cell]:
        """With the model answers, except for those that are replaced."""
        answers = self.homework.answers
        model = {q.id: answers.code(q.id) for q in self.homework.autograded}
        model |= {q.id: answers.written(q.id)[0] for q in self.homework.of_kind("written")}
        return self.filled({**model, **replaced})


def notebook_bytes(cells: list[Cell]) -> bytes:
    stored = [{**cell, "source": cell["source"].splitlines(keepends=True)} for cell in cells]
    notebook = {"cells": stored, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def _assignments(variant: Variant) -> Iterator[str]:
    arrays = []
    yield f'VARIANT = "{variant.code}"'
    for name, value in variant.problem.variables.items():
        text = json.dumps(value)
        if np.ndim(value) == 3:
            matrices = (json.dumps(matrix) for matrix in value)
            rows = (m if len(m) < 90 else m.replace("], ", "],\n     ") for m in matrices)
            text = "[\n" + "".join(f"    {row},\n" for row in rows) + "]"
        numeric = isinstance(value, list) and not isinstance(value[0], str)
        yield f"{name} = np.array({text})" if numeric else f"{name} = {text}"
        if numeric:
            arrays.append(name)
    yield f"for given in ({', '.join(arrays)}):"
    yield "    given.setflags(write=False)  # to change one, work on its .copy()"
