"""Filling in lesson.md, a Jinja template, with a homework's questions and the shared parts."""

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpikit_assignments.coursekit.written import PLACEHOLDER

from ..assignments.loading import KIT, built_in_names
from ..assignments.question import Question
from ..builds.handouts import QUESTION
from ..files.running import blaming, complaint, text_of
from ..homework import Homework

if TYPE_CHECKING:
    import jinja2

# A block that becomes a cell. Its groups are the language, any answer's name, and the source.
FENCE = re.compile(
    r"^```(python|markdown)(?: answer=([\w.-]+))?[ \t]*\n(.*?)\n```[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
TITLE = re.compile(r"(?m)^# .*")
# A comment, unless it lies in a code cell, which is the group.
COMMENT = re.compile(r"(?ms)<!--.*?-->|(^```python\b.*?^```[ \t]*$)")
END_OF_INTRODUCTION = re.compile(r"(?m)^(#{2,3} |```|<[<%] )")

# Marks that stand in the text until a student's problem is known, or until it is cut into cells.
PROBLEM = "\0problem\0"
VARIABLES = re.compile("\0variables (\\w+)\0")  # stands for the stub of an experiment
FENCE_MARK = "\0fence\0"  # stands for ``` in text that is only Markdown


def verbatim(text: str) -> str:
    """Return Markdown in a form whose code blocks do not become cells."""
    return text.replace("```", FENCE_MARK)


def answer_cells(question: Question) -> dict[str, str]:
    """Return the code cells that students fill in, by the names that a lesson has for them."""
    stubs = question.cells
    if not stubs and question.kind != "written":
        stubs = (question.stub or f"\0variables {question.id}\0",)
    cells = {}
    for number, stub in enumerate(stubs, start=1):
        has_the_id = number == 1 and question.kind != "written"  # there, the text has it
        cells[question.id if has_the_id else f"{question.id}.{number}"] = stub
    return cells


@functools.lru_cache(maxsize=8)
def lesson_text(homework: Homework) -> str:
    """Return the lesson's Markdown, without the problem, which differs from student to student."""
    assignment = homework.assignment
    path = assignment.file("lesson.md") or assignment.folders[-1] / "lesson.md"
    source = text_of(path) if path.exists() else ""
    has_problem = _has_problem(homework)
    values = _template_values(homework, has_problem)
    environment = _environment(path, _completed(source, has_problem))

    with blaming(path):
        template = environment.get_template("lesson")
        # A draft shows which questions the lesson places itself, and what its cells need.
        draft = template.render(values, unplaced=[], uses_draws=False)
        placed = [id for _, id, _ in FENCE.findall(draft) if id]
        placed_ids = {name.partition(".")[0] for name in placed}
        unplaced = [question.id for question in homework.questions if question.id not in placed_ids]
        text = template.render(values, unplaced=unplaced, uses_draws="supplied_draws(" in draft)
    _require_places(homework, path, placed, text)

    if homework.stamp:
        # By this line the judge knows which public checks a student was working against.
        text = _under_the_title(text, f"Handout `{homework.stamp}`")
    preamble = assignment.file("preamble.md")
    if preamble:
        text = _under_the_title(text, verbatim(text_of(preamble)))
    return COMMENT.sub(r"\1", text)  # a note that no preview shows is the staff's


def _has_problem(homework: Homework) -> bool:
    """Return whether the notebook has a problem. The kit's is left out if no question needs it."""
    if homework.assignment.own_problem:
        return True
    if not homework.assignment.kits_problem:
        return False
    is_mentioned = any("my_" in question.prompt for question in homework.questions)
    return bool(homework.experiments) or is_mentioned


class _Questions(dict[str, Question]):
    """The questions that are set, by id. A lesson that asks for another is told which there are."""

    def __missing__(self, id: str) -> Question:
        advice = "To leave one out, take its lines out of the lesson too"
        raise ValueError(f'no question "{id}" is set. There are: {", ".join(self)}. {advice}')


def _template_values(homework: Homework, has_problem: bool) -> dict[str, Any]:
    """Return the names that lesson.md and parts.md may use."""
    questions = {question.id: question for question in homework.questions}
    minutes = sum(question.minutes for question in homework.questions)

    def has(*ids: str) -> bool:
        return questions.keys() >= set(ids)

    def share(kind: str) -> str:
        return f"{100 * homework.questions[0].deductions[kind]:g}%"

    def stubs_of(id: str, number: int | None) -> list[tuple[str, str]]:
        stubs = list(answer_cells(_Questions(questions)[id]).items())
        if number is not None and not 1 <= number <= len(stubs):
            raise ValueError(f"{id} has no cell {number}")
        return stubs if number is None else [stubs[number - 1]]

    experiments = homework.assignment.experiments
    with_variables = [id for id in homework.experiments if experiments[id].has("answers")]

    return {
        "name": homework.name,
        "questions": _Questions(questions),
        "has": has,
        "experiments": homework.experiments,
        "asks_for_variables": bool(with_variables),
        "has_placed_tests": bool(homework.placed),
        "has_only_tests": bool(homework.placed) and not homework.functions and not with_variables,
        "has_stated_times": any(question.seconds for question in homework.questions),
        "has_problem": has_problem,
        "own_problem": bool(homework.assignment.own_problem),
        "has_figures": bool(homework.assignment.file("figures.py")),
        "is_built_in": homework.name in built_in_names(),
        "points": homework.points,
        "hours": max(1, round(minutes / 60)),
        "limits": homework.limits,
        "libraries": ", ".join(f"`{name}`" for name in homework.own_libraries),
        "share": share,
        "placeholder": PLACEHOLDER,
        "verbatim": verbatim,
        "problem": PROBLEM,
        "stubs_of": stubs_of,
    }


def _environment(path: Path, source: str) -> "jinja2.Environment":
    """Return an environment in which "lesson" is this source, and its errors name this path."""
    import jinja2  # here, since a command that only reads notebooks does not need it

    def load_lesson(name: str) -> tuple[str, str, None] | None:
        return (source, str(path), None) if name == "lesson" else None

    loaders = [jinja2.FunctionLoader(load_lesson), jinja2.FileSystemLoader(KIT)]
    # Jinja's own braces would collide with LaTeX's.
    return jinja2.Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=jinja2.ChoiceLoader(loaders),
        undefined=jinja2.StrictUndefined,
    )


def _completed(source: str, has_problem: bool) -> str:
    """Return the template with the title and the parts that a lesson may leave out.

    Nothing that is put among its lines has a line break, so that errors name the right line.
    """
    if not TITLE.search(source):
        source = f"<< '# ' ~ name ~ '\\n\\n' >>{source}"

    closing_parts = ["added", "own_problem", "written", "hand_in", "rules"]
    if not has_problem:
        closing_parts.remove("own_problem")
    later_parts: list[str] = []
    for part in reversed(closing_parts):
        source = _with_closing_part(source, part, later_parts)
        later_parts.append(part)

    if "parts.setup(" not in source:
        end = END_OF_INTRODUCTION.search(source)
        source = _with_call(source, "setup", at=end.start() if end else 0)
    return f'<% import "parts.md" as parts with context %>{source}'


def _with_closing_part(source: str, part: str, later_parts: list[str]) -> str:
    """Return the template with this part. If it was left out, it goes before the later ones."""
    if f"parts.{part}(" in source:
        return source
    if later_parts:
        later = re.search(rf"<<\s*parts\.({'|'.join(later_parts)})\(", source)
        if later:
            return _with_call(source, part, at=later.start())
    source += "\n\n"
    return _with_call(source, part, at=len(source))


def _with_call(source: str, part: str, at: int) -> str:
    return f"{source[:at]}<< parts.{part}() ~ '\\n\\n' >>{source[at:]}"


def _under_the_title(text: str, paragraph: str) -> str:
    # A function, because a replacement string would have its backslashes read as escapes.
    return TITLE.sub(lambda title: f"{title[0]}\n\n{paragraph}\n", text, count=1)


def _require_places(homework: Homework, path: Path, placed: list[str], text: str) -> None:
    """Raise KitError unless each question has a heading and one cell for its answer."""
    ids = [question.id for question in homework.questions]
    for id in placed:
        if id.partition(".")[0] not in ids:
            raise complaint(path, None, f"the cell answer={id} is for a question that is not set")
        if placed.count(id) > 1:
            raise complaint(path, None, f"the cell answer={id} comes twice")

    headed = QUESTION.findall(text)
    for question in homework.questions:
        needs_a_place = question.kind != "written" and not question.is_added
        if needs_a_place and question.id not in placed:
            advice = "Put it back, or leave the question out in course.toml"
            raise complaint(path, None, f"it has no place for {question.id}. {advice}")
        lacking = [name for name in answer_cells(question) if name not in placed]
        if lacking and any(name.partition(".")[0] == question.id for name in placed):
            raise complaint(path, None, f"it has no place for the cell {lacking[0]}")
        if question.id not in headed:
            why = f'it lacks the heading << parts.heading("{question.id}") >>'
            raise complaint(path, None, why)
