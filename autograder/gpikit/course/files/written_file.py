"""questions/ID.md: a written question, its model answer and its rubric."""

import ast
import copy
import difflib
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...common.errors import KitError
from ..assignments.answers import Written
from ..assignments.question import Question
from ..assignments.rubric import rubric_items
from ..variants.problem import Problem
from .given import Given
from .running import blaming, complaint, number, run, text_of
from .starter import starter_cell

FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
PART = re.compile(r"(?im)^#{1,3} *(answer|rubric):?[ \t]*$")
WORKED_HEADING = re.compile(r"(?im)^#{1,3} *for this student:?[ \t]*$")
WORKED = re.compile(WORKED_HEADING.pattern + r"\s*^```python[ \t]*\n(?P<code>(?s:.*?))^```[ \t]*$")
QUOTED = re.compile(r"""^(["'])(.*)\1$""")
KEYS = ("title", "points", "minutes", "order", "needs", "seconds")
# In the answer: a code cell of the solution, or what students get in place of the one before it.
CODE_CELL = re.compile(r"(?ms)^(`{3,})python (cell|starter)[ \t]*\n(.*?)\n?^\1[ \t]*$")


@dataclass(frozen=True)
class Worked:
    """The function `worked(problem)`, which says what the model answer comes to for one student."""

    path: Path
    tree: ast.Module
    namespace: dict[str, Any]
    given: Given

    def __call__(self, problem: Problem) -> str:
        with blaming(self.path), self.given.at_hand():
            return str(self.namespace["worked"](copy.deepcopy(problem.numbers)))


class WrittenFile(NamedTuple):
    """All that the file of a written question states."""

    question: Question
    written: Written
    worked: Worked | None
    order: float
    solution: tuple[str, ...]  # its code cells


class Marking(NamedTuple):
    """The part of a written question's file that counts without a build."""

    points: float
    written: Written


def read_written(
    path: Path, usual: Question, replaces_the_kits: bool, graded: Mapping[str, Any], given: Given
) -> WrittenFile:
    """Return what the file states. What it leaves out is as in `usual`."""
    text = text_of(path)
    code = _worked_code(path, text)
    worked = _worked(path, code, graded, given) if code else None
    return _without_running(path, text, usual, replaces_the_kits)._replace(worked=worked)


def read_marking(path: Path, built: Question) -> Marking:
    """Return the file's points, model answer and rubric. Raise KitError if they cannot be read.

    None of its code is run. A fault in that, or in another setting, is left for a build to report.
    """
    text = _without_worked(text_of(path))
    front = _front(path, text)
    settings = {}
    for line, key, value in _statements(text, front):
        if _nearest_key(key) == "points":  # so that a misspelling is reported, not passed over
            settings[key] = _setting(path, line, key, value)
    _require_points_in_their_place(path, settings, built, replaces_the_kits=not built.is_added)
    _, written = _parts(path, text, start=front.end())
    return Marking(settings.get("points", built.points), written)


def differs_only_in_marking(path: Path, built: Question, worked: Worked | None) -> bool:
    """Return whether all but the file's points, model answer and rubric is as it was built."""
    text = text_of(path)
    try:
        code = _worked_code(path, text)
        file = _without_running(path, text, built, replaces_the_kits=not built.is_added)
    except KitError:
        return False  # what was built had no fault
    todays_code = ast.dump(code.tree) if code else ""
    built_code = ast.dump(worked.tree) if worked else ""
    return todays_code == built_code and replace(file.question, points=built.points) == built


def _without_running(
    path: Path, text: str, usual: Question, replaces_the_kits: bool
) -> WrittenFile:
    """Return what the text states, apart from its code."""
    text = _without_worked(text)
    front = _front(path, text)
    settings = {}
    for line, key, value in _statements(text, front):
        settings[key] = _setting(path, line, key, value)
    if not replaces_the_kits and not settings.get("title"):
        raise complaint(path, 1, "there is no `title:` at its top")
    _require_points_in_their_place(path, settings, usual, replaces_the_kits)

    prompt, written = _parts(path, text, start=front.end())
    order = settings.pop("order", math.inf)
    solution, starters = _code_cells(path, text)
    question = replace(
        usual,
        prompt=prompt,
        cells=starters,
        stub="\n\n".join(starters),
        asks_for_words=not solution or bool(CODE_CELL.sub("", _answer_in(text)).strip()),
        **settings,
    )
    return WrittenFile(question, written, None, order, solution)


def _answer_in(text: str) -> str:
    """Return what stands under `## Answer`."""
    _, *rest = PART.split(text)
    headings = [heading.lower() for heading in rest[::2]]
    return rest[1::2][headings.index("answer")]


def _code_cells(path: Path, text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the model answer's code cells, and what students get of each."""
    answer = _answer_in(text)
    if len(CODE_CELL.findall(answer)) < len(CODE_CELL.findall(text)):
        raise complaint(path, None, "a block of ```python cell belongs under `## Answer`")
    blocks = list(CODE_CELL.finditer(text))
    solution, starters = [], []
    for block, following in itertools.zip_longest(blocks, blocks[1:]):
        _, kind, code = block.groups()
        if kind == "starter":
            continue
        solution.append(code)
        if following and following[2] == "starter":
            starters.append(following[3])
        else:
            starters.append(starter_cell(code, path, _line_at(text, block.start(3))))
    return tuple(solution), tuple(starters)


def _require_points_in_their_place(
    path: Path, settings: Mapping[str, Any], usual: Question, replaces_the_kits: bool
) -> None:
    """Raise KitError unless the file has points just if its question is the instructor's own."""
    if replaces_the_kits and "points" in settings:
        why = f"{usual.id} is the kit's question, so its points are set in course.toml"
        raise complaint(path, 1, why)
    if not replaces_the_kits and "points" not in settings:
        raise complaint(path, 1, "there is no `points:` at its top")


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _without_worked(text: str) -> str:
    """Return the text without its section "For this student", even if that is malformed."""
    section = WORKED.search(text)
    if section:
        text = _blanked(text, section.start(), section.end())
    while heading := WORKED_HEADING.search(text):
        next_part = PART.search(text, heading.end())
        text = _blanked(text, heading.start(), next_part.start() if next_part else len(text))
    return text


def _blanked(text: str, start: int, end: int) -> str:
    """Return the text with empty lines for this stretch, so that later lines keep their numbers."""
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]


def _front(path: Path, text: str) -> re.Match[str]:
    """Return the settings at the top of the text, or raise KitError."""
    front = FRONT.match(text)
    if not front:
        why = "it must begin with `title:` and `points:` between two lines of ---"
        raise complaint(path, 1, why)
    return front


def _statements(text: str, front: re.Match[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the key and the value of each `key: value` at the top."""
    # This looks like YAML, but instructors' files need not be. PyYAML refuses `title: Why: a proof`
    # and `points:4`, cuts `title: Task #2` short, and reads `title: [Bonus]` as a list.
    first_line = _line_at(text, front.start(1))
    for line, statement in enumerate(front[1].splitlines(), start=first_line):
        key, _, value = statement.partition(":")
        key = key.strip().lower()
        if key and not key.startswith("#"):
            yield line, key, value.strip()


def _nearest_key(key: str) -> str:
    """Return the known key that this one is, or is close to, or else nothing."""
    near = difflib.get_close_matches(key, KEYS, 1)
    return near[0] if near else ""


def _setting(path: Path, line: int, key: str, value: str) -> Any:
    if key not in KEYS:
        advice = _nearest_key(key) or " or ".join(KEYS)
        raise complaint(path, line, f'unknown key "{key}". Use {advice}')
    if key == "title":
        return QUOTED.sub(r"\2", value)
    if key == "needs":
        return tuple(re.findall(r"[\w-]+", value))
    without_comment = value.partition("#")[0].strip()
    return number(path, line, key, without_comment)


def _parts(path: Path, text: str, start: int) -> tuple[str, Written]:
    """Return the prompt, the model answer and the rubric, which follow `start` in the text."""
    prompt, *rest = PART.split(text[start:])
    headings = rest[::2]
    bodies = {}
    for heading, body in zip(headings, rest[1::2], strict=True):
        bodies[heading.lower()] = body.strip()
    prompt = prompt.strip()
    answer = bodies.get("answer", "")
    rubric = bodies.get("rubric", "")
    if len(headings) != 2 or not (prompt and answer and rubric):
        wanted = "a prompt, then `## Answer` and `## Rubric`, each once and with text under it"
        raise complaint(path, _line_at(text, start) + 1, f"it needs {wanted}")

    total = sum(item.percent for item in rubric_items(rubric))
    if abs(total - 100) > 0.11:  # three items of 33.3% are near enough
        why = f"the rubric's items, as in `- 50%: ...`, add up to {total:g}%, not 100%"
        raise complaint(path, _line_at(text, text.rindex(rubric)), why)
    return prompt, Written(CODE_CELL.sub(_for_a_marker, answer).strip(), rubric)


def _for_a_marker(block: re.Match[str]) -> str:
    fence, kind, code = block.groups()
    return f"{fence}python\n{code}\n{fence}" if kind == "cell" else ""


class _Code(NamedTuple):
    """The block of code under "For this student"."""

    tree: ast.Module  # with the line numbers of the whole file
    first_line: int


def _worked_code(path: Path, text: str) -> _Code | None:
    """Return the file's code, if it has any. Raise KitError if that is malformed."""
    code = None
    section = WORKED.search(text)
    if section:
        first_line = _line_at(text, section.start("code"))
        with blaming(path):
            tree = ast.parse("\n" * (first_line - 1) + section["code"], str(path))
        code = _Code(tree, first_line)
        text = _blanked(text, section.start(), section.end())
    stray_heading = WORKED_HEADING.search(text)
    if stray_heading:
        why = "this heading needs one block of ```python under it, with def worked(problem)"
        raise complaint(path, _line_at(text, stray_heading.start()), why)
    return code


def _worked(path: Path, code: _Code, graded: Mapping[str, Any], given: Given) -> Worked:
    """Run the code, and return its function."""
    namespace = run(path, graded, given, code.tree)
    if not callable(namespace.get("worked")):
        raise complaint(path, code.first_line, "this block needs a function worked(problem)")
    return Worked(path, code.tree, namespace, given)
