"""questions/ID.md: a written question, its model answer and its rubric."""

import ast
import copy
import difflib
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
    question: Question
    written: Written
    worked: Worked | None
    order: float


def _settings(path: Path, text: str) -> tuple[dict[str, Any], int]:
    """And where the prompt begins."""
    if not (front := FRONT.match(text)):
        raise complaint(
            path, 1, "it must begin with `title:` and `points:` between two lines of ---"
        )
    settings: dict[str, Any] = {}
    first = text.count("\n", 0, front.start(1)) + 1
    for line, entry in enumerate(front[1].splitlines(), start=first):
        key, _, value = (part.strip() for part in entry.partition(":"))
        if not (key := key.lower()) or key.startswith("#"):
            continue
        if key not in KEYS:
            near = difflib.get_close_matches(key, KEYS, 1) or [" or ".join(KEYS)]
            raise complaint(path, line, f'unknown key "{key}". Use {near[0]}')
        if key == "title":
            settings[key] = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)
        elif key == "needs":
            settings[key] = tuple(re.findall(r"[\w-]+", value))
        else:
            settings[key] = number(path, line, key, value.partition("#")[0].strip())
    return settings, front.end()


def read_written(
    path: Path, usual: Question, replaces_the_kits: bool, graded: Mapping[str, Any], given: Given
) -> WrittenFile:
    """Return what the file states. What it leaves out is as in `usual`."""
    text, worked = text_of(path), None
    if section := WORKED.search(text):
        worked = _worked(path, text, section, graded, given)
        # Its lines stay, so that later ones keep their numbers.
        text = text[: section.start()] + "\n" * section[0].count("\n") + text[section.end() :]
    if heading := WORKED_HEADING.search(text):
        why = "this heading needs one block of ```python under it, with def worked(problem)"
        raise complaint(path, text.count("\n", 0, heading.start()) + 1, why)
    settings, start = _settings(path, text)
    if replaces_the_kits and "points" in settings:
        why = f"{usual.id} is the kit's question, so its points are set in course.toml"
        raise complaint(path, 1, why)
    for key in () if replaces_the_kits else ("title", "points"):
        if settings.get(key, "") == "":
            raise complaint(path, 1, f"there is no `{key}:` at its top")
    prompt, written = _parts(path, text, start)
    order = settings.pop("order", float("inf"))
    return WrittenFile(replace(usual, prompt=prompt, **settings), written, worked, order)


def _parts(path: Path, text: str, start: int) -> tuple[str, Written]:
    prompt, *rest = PART.split(text[start:])
    parts = {name.lower(): body.strip() for name, body in zip(rest[::2], rest[1::2], strict=True)}
    if not prompt.strip() or len(rest) != 4 or not (parts.get("answer") and parts.get("rubric")):
        wanted = "a prompt, then `## Answer` and `## Rubric`, each once and with text under it"
        raise complaint(path, text.count("\n", 0, start) + 2, f"it needs {wanted}")
    total = sum(item.percent for item in rubric_items(parts["rubric"]))
    if abs(total - 100) > 0.11:
        line = text.count("\n", 0, text.rindex(parts["rubric"])) + 1
        why = f"the rubric's items, as in `- 50%: ...`, add up to {total:g}%, not 100%"
        raise complaint(path, line, why)
    return prompt.strip(), Written(parts["answer"], parts["rubric"])


def _worked(
    path: Path, text: str, section: re.Match[str], graded: Mapping[str, Any], given: Given
) -> Worked:
    lines_before = text.count("\n", 0, section.start("code"))
    with blaming(path):
        tree = ast.parse("\n" * lines_before + section["code"], str(path))
    namespace = run(path, graded, given, tree)
    if not callable(namespace.get("worked")):
        raise complaint(path, lines_before + 1, "this block needs a function worked(problem)")
    return Worked(path, tree, namespace, given)
