"""questions/ID.md: a written question, its model answer and its rubric."""

import ast
import copy
import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..answers import Written
from ..problem import Problem
from ..rubric import rubric_items
from ..spec import Question
from .given import Given
from .running import blaming, complaint, number, run, text_of

FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
PART = re.compile(r"(?im)^#{1,3} *(answer|rubric):?[ \t]*$")
WORKED_HEADING = re.compile(r"(?im)^#{1,3} *for this student:?[ \t]*$")
WORKED = re.compile(WORKED_HEADING.pattern + r"\s*^```python[ \t]*\n(?P<code>(?s:.*?))^```[ \t]*$")
QUOTED = re.compile(r"""^(["'])(.*)\1$""")
KEYS = ("title", "points", "minutes", "order", "needs")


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


def read_written(
    path: Path, usual: Question, replaces_the_kits: bool, graded: Mapping[str, Any], given: Given
) -> WrittenFile:
    """Return what the file states. What it leaves out is as in `usual`."""
    text = text_of(path)
    worked = None
    section = WORKED.search(text)
    if section:
        worked = _worked(path, text, section, graded, given)
        text = _blanked(text, section)
    stray_heading = WORKED_HEADING.search(text)
    if stray_heading:
        why = "this heading needs one block of ```python under it, with def worked(problem)"
        raise complaint(path, _line_at(text, stray_heading.start()), why)

    front = FRONT.match(text)
    if not front:
        why = "it must begin with `title:` and `points:` between two lines of ---"
        raise complaint(path, 1, why)
    settings = _front_matter(path, front[1], first_line=_line_at(text, front.start(1)))
    if replaces_the_kits and "points" in settings:
        why = f"{usual.id} is the kit's question, so its points are set in course.toml"
        raise complaint(path, 1, why)
    for key in ("title", "points"):
        if not replaces_the_kits and settings.get(key, "") == "":
            raise complaint(path, 1, f"there is no `{key}:` at its top")

    prompt, written = _parts(path, text, start=front.end())
    order = settings.pop("order", math.inf)
    return WrittenFile(replace(usual, prompt=prompt, **settings), written, worked, order)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _blanked(text: str, section: re.Match[str]) -> str:
    """Return the text with empty lines for this section, so that later lines keep their numbers."""
    return text[: section.start()] + "\n" * section[0].count("\n") + text[section.end() :]


def _front_matter(path: Path, text: str, first_line: int) -> dict[str, Any]:
    """Return the settings in these lines of `key: value`."""
    # This looks like YAML, but instructors' files need not be. PyYAML refuses `title: Why: a proof`
    # and `points:4`, cuts `title: Task #2` short, and reads `title: [Bonus]` as a list.
    settings: dict[str, Any] = {}
    for line, statement in enumerate(text.splitlines(), start=first_line):
        key, _, value = statement.partition(":")
        key = key.strip().lower()
        if key and not key.startswith("#"):
            settings[key] = _setting(path, line, key, value.strip())
    return settings


def _setting(path: Path, line: int, key: str, value: str) -> Any:
    if key not in KEYS:
        near = difflib.get_close_matches(key, KEYS, 1)
        advice = near[0] if near else " or ".join(KEYS)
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
    return prompt, Written(answer, rubric)


def _worked(
    path: Path, text: str, section: re.Match[str], graded: Mapping[str, Any], given: Given
) -> Worked:
    """Run the section's code, and return its function. Errors name the lines of the whole file."""
    lines_before = text.count("\n", 0, section.start("code"))
    with blaming(path):
        tree = ast.parse("\n" * lines_before + section["code"], str(path))
    namespace = run(path, graded, given, tree)
    if not callable(namespace.get("worked")):
        raise complaint(path, lines_before + 1, "this block needs a function worked(problem)")
    return Worked(path, tree, namespace, given)
