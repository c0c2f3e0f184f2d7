"""A lesson's Markdown as a notebook. The handout is the lesson itself: nothing is stripped."""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.problems import ANY_ID
from gpikit_assignments.coursekit.written import PLACEHOLDER

from .files.running import blaming, complaint, text_of
from .homework import Homework
from .literals import literal
from .loading import KIT, built_in_names
from .problems import Variant
from .releases import QUESTION
from .spec import Question

Cell = dict[str, Any]
FENCE = re.compile(
    r"^```(python|markdown)(?: answer=([\w-]+))?[ \t]*\n(.*?)\n```[ \t]*$", re.MULTILINE | re.DOTALL
)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
PROBLEM = "\0problem\0"
VARIABLES = re.compile("\0variables (\\w+)\0")  # stands for the stub of an experiment
FENCE_MARK = "\0fence\0"  # stands for ``` in text that is only Markdown
MOST_INLINE = 8000  # characters; a larger problem is loaded from the handout's folder


class _Questions(dict[str, Question]):
    def __missing__(self, id: str) -> Question:
        raise ValueError(f'no question "{id}" is set. There are: {", ".join(self)}')


def _verbatim(text: str) -> str:
    return text.replace("```", FENCE_MARK)


def _completed(source: str, has_problem: bool) -> str:
    """With the parts that a lesson may leave out. No line moves, for the sake of errors."""
    parts = ["added", *["own_problem"] * has_problem, "written", "hand_in", "rules"]
    for at, part in reversed(list(enumerate(parts))):
        if f"parts.{part}(" not in source:
            call = f"<< parts.{part}() ~ '\\n\\n' >>"
            later = re.search(rf"<<\s*parts\.({'|'.join(parts[at + 1 :]) or '$^'})\(", source)
            cut = later.start() if later else len(source)
            source = source[:cut] + ("" if later else "\n\n") + call + source[cut:]
    if "parts.setup(" not in source:
        first = re.search(r"(?m)^(#{2,3} |```|<[<%] )", source)
        cut = first.start() if first else 0
        source = f"{source[:cut]}<< parts.setup() ~ '\\n\\n' >>{source[cut:]}"
    return f'<% import "parts.md" as parts with context %>{source}'


@functools.lru_cache(maxsize=8)
def _text(homework: Homework) -> str:
    """All but the problem, which differs from student to student."""
    import jinja2

    assignment, questions = homework.assignment, {q.id: q for q in homework.questions}
    path = assignment.file("lesson.md") or assignment.folders[-1] / "lesson.md"
    source = text_of(path) if path.exists() else ""
    source = source if re.search(r"(?m)^# ", source) else f"<< '# ' ~ name ~ '\\n\\n' >>{source}"
    mentioned = any("my_" in question.prompt for question in homework.questions)
    needs_the_kits = assignment.kits_problem and (homework.experiments or mentioned)
    has_problem = bool(assignment.own_problem or needs_the_kits)
    values = {
        "name": homework.name,
        "questions": _Questions(questions),
        "has": lambda *ids: questions.keys() >= set(ids),
        "experiments": homework.experiments,
        "has_problem": has_problem,
        "own_problem": bool(assignment.own_problem),
        "has_figures": bool(assignment.file("figures.py")),
        "is_built_in": homework.name in built_in_names(),
        "points": homework.points,
        "hours": max(1, round(sum(question.minutes for question in homework.questions) / 60)),
        "limits": homework.limits,
        "share": lambda kind: f"{100 * homework.questions[0].deductions[kind]:g}%",
        "placeholder": PLACEHOLDER,
        "verbatim": _verbatim,
        "problem": PROBLEM,
        "stub_of": lambda id: questions[id].stub or f"\0variables {id}\0",
    }
    # Jinja's own braces would collide with LaTeX's.
    delimiters = ("<%", "%>", "<<", ">>", "<#", "#>")
    whole = _completed(source, has_problem)
    loader = jinja2.ChoiceLoader(
        [
            jinja2.FunctionLoader(
                lambda name: (whole, str(path), None) if name == "lesson" else None
            ),
            jinja2.FileSystemLoader(KIT),
        ]
    )
    environment = jinja2.Environment(*delimiters, loader=loader, undefined=jinja2.StrictUndefined)
    with blaming(path):
        template = environment.get_template("lesson")
        draft = template.render(values, unplaced=[], uses_draws=False)
        placed = [id for _, id, _ in FENCE.findall(draft) if id]
        unplaced = [id for id in questions if id not in placed]
        text = template.render(values, unplaced=unplaced, uses_draws="supplied_draws(" in draft)
    _require_places(homework, path, placed, text)
    if homework.stamp:
        # By this line the judge knows which public checks a student was working against.
        stamp = f"Handout `{homework.stamp}`"
        text = re.sub(r"(?m)^# .*", lambda title: f"{title[0]}\n\n{stamp}\n", text, count=1)
    if preamble := assignment.file("preamble.md"):
        extra = _verbatim(text_of(preamble))
        text = re.sub(r"(?m)^# .*", lambda title: f"{title[0]}\n\n{extra}\n", text, count=1)
    return re.sub(r"(?s)<!--.*?-->", "", text)  # a note that no preview shows is the staff's


def _require_places(homework: Homework, path: Path, placed: list[str], text: str) -> None:
    ids, headed = [question.id for question in homework.questions], QUESTION.findall(text)
    for id in placed:
        if id not in ids or placed.count(id) > 1:
            why = "comes twice" if id in ids else "is for a question that is not set"
            raise complaint(path, None, f"the cell answer={id} {why}")
    for question in homework.questions:
        is_the_kits = question.kind != "written" and not question.is_added
        if question.id not in placed and is_the_kits:
            advice = "Put it back, or leave the question out in course.toml"
            raise complaint(path, None, f"it has no place for {question.id}. {advice}")
        if question.id not in headed:
            raise complaint(
                path, None, f'it lacks the heading << parts.heading("{question.id}") >>'
            )


class Lesson:
    def __init__(
        self, homework: Homework, variant: Variant, table: str = "", asked: str = ANY_ID
    ) -> None:
        """With the key of a class's `table`, the id that is `asked` for picks the problem."""
        self.homework, self.variant, self.table = homework, variant, table
        self.asked = asked
        self.has_problem = PROBLEM in (text := _text(homework))
        solutions = [homework.answers.code(id) for id in homework.experiments]
        used, problem = set(re.findall(r"my_\w+", "\n".join([text, *solutions]))), variant.problem
        used |= {*problem.telling, *([] if problem.telling else problem.variables)}
        own = {name: value for name, value in problem.variables.items() if name in used}
        self.variables = {"VARIANT": variant.code, **own} if self.has_problem else {}

    @functools.cached_property
    def inline(self) -> str:
        """The code that sets the problem's numbers, unless they must be loaded."""
        if self.table or self.variant.problem.large:
            return ""
        code = "\n".join(_assignments(self.variables))
        return code if len(code) <= MOST_INLINE else ""

    @functools.cached_property
    def text(self) -> str:
        story = _verbatim(self.variant.problem.story)
        if self.inline:
            told = "The next cell holds the numbers. Leave it as it is: you are marked against it."
            part = f"{story}\n\n{told}\n\n```python\n{self.inline}\n```"
        else:
            lines = [f'{name} = mine["{name}"]' for name in self.variables]
            who, key = ("STUDENT", self.table) if self.table else ('""', self.variant.code)
            code = "\n".join([f'mine = coursekit.own_problem({who}, "{key}")', *lines])
            part = f"The next cell loads your problem. Leave it as it is.\n\n```python\n{code}\n```"
            if self.table:
                ask = f"**Between the quotes, type your {self.asked}**, and keep it there."
                part = f'{ask}\n\n```python\nSTUDENT = ""\n```\n\n{part}'
        return VARIABLES.sub(self._blank_variables, _text(self.homework)).replace(PROBLEM, part)

    def _blank_variables(self, stub: re.Match[str]) -> str:
        names = self.homework.assignment.experiments[stub[1]].variables(self.variant.problem)
        return "\n".join(f"{name} = ..." for name in names)

    def filled(self, answers: Mapping[str, str]) -> list[Cell]:
        """The cells, with these answers in place of their stubs."""
        cells: list[Cell] = []

        def add(kind: str, source: str, id: str | None = None) -> None:
            if source := source.strip().replace(FENCE_MARK, "```"):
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
                add(kind, answers.get(id, stub), id and f"answer-{id}"[:64])
        return cells

    def solved(self, replaced: Mapping[str, str] = {}) -> list[Cell]:
        """With the model answers, except for those that are replaced."""
        homework, problem = self.homework, self.variant.problem
        model = {id: homework.answers.code(id) for id in homework.functions}
        for id in homework.experiments:
            model[id] = homework.assignment.experiments[id].solved(problem)
        for question in homework.of_kind("written"):
            worked = homework.worked(question.id, problem)
            model[question.id] = f"{homework.answers.written[question.id].answer}\n\n{worked}"
        return self.filled({**model, **replaced})


def notebook_bytes(cells: list[Cell]) -> bytes:
    stored = [{**cell, "source": cell["source"].splitlines(keepends=True)} for cell in cells]
    notebook = {"cells": stored, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def _assignments(variables: Mapping[str, Any]) -> Iterator[str]:
    arrays = []
    for name, value in variables.items():
        yield f"{name} = {literal(value)}"
        if isinstance(value, np.ndarray):
            arrays.append(name)
    if arrays:
        yield f"for given in [{', '.join(arrays)}]:"
        yield "    given.setflags(write=False)  # to change one, work on its .copy()"
