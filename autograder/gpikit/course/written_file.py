"""questions/ID.md: a written question, its model answer and its rubric."""

import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpikit_assignments.spec import Question
from gpikit_solutions.catalogue import Written

from .own_files import slip, text_of
from .rubric import rubric_items

FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
PART = re.compile(r"(?im)^#{1,3} *(answer|rubric):?[ \t]*$")
KEYS = ("title", "points", "minutes", "order", "needs")


def number(path: Path, line: int | None, key: str, value: Any) -> float:
    try:
        if 0 <= (found := float(value)) <= 100_000 and found == round(found, 2):
            return found
    except (TypeError, ValueError):
        pass
    raise slip(
        path, line, f"{key} must be a number from 0, with two decimals at most, not {value!r}"
    )


def _settings(path: Path, text: str) -> tuple[dict[str, Any], int]:
    """And where the prompt begins."""
    if not (front := FRONT.match(text)):
        raise slip(path, 1, "it must begin with `title:` and `points:` between two lines of ---")
    settings: dict[str, Any] = {}
    first = text.count("\n", 0, front.start(1)) + 1
    for line, entry in enumerate(front[1].splitlines(), start=first):
        key, _, value = (part.strip() for part in entry.partition(":"))
        if not (key := key.lower()) or key.startswith("#"):
            continue
        if key not in KEYS:
            near = difflib.get_close_matches(key, KEYS, 1) or [" or ".join(KEYS)]
            raise slip(path, line, f'unknown key "{key}". Use {near[0]}')
        if key == "title":
            settings[key] = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)
        elif key == "needs":
            settings[key] = tuple(re.findall(r"[\w-]+", value))
        else:
            settings[key] = number(path, line, key, value.partition("#")[0].strip())
    return settings, front.end()


def read_written(path: Path, old: Question | None) -> tuple[Question, Written, float]:
    """With its place in the order. What the file leaves out is as in the `old` one of its id."""
    text = text_of(path)
    settings, start = _settings(path, text)
    if old and "points" in settings:
        raise slip(path, 1, f"{old.id} is the kit's question, so its points are set in course.toml")
    for key in () if old else ("title", "points"):
        if settings.get(key, "") == "":
            raise slip(path, 1, f"there is no `{key}:` at its top")
    prompt, *rest = PART.split(text[start:])
    parts = {name.lower(): body.strip() for name, body in zip(rest[::2], rest[1::2], strict=True)}
    if not prompt.strip() or len(rest) != 4 or not (parts.get("answer") and parts.get("rubric")):
        wanted = "a prompt, then `## Answer` and `## Rubric`, each once and with text under it"
        raise slip(path, text.count("\n", 0, start) + 2, f"it needs {wanted}")
    if abs((total := sum(item.percent for item in rubric_items(parts["rubric"]))) - 100) > 0.11:
        line = text.count("\n", 0, text.rindex(parts["rubric"])) + 1
        raise slip(
            path, line, f"the rubric's items, as in `- 50%: ...`, add up to {total:g}%, not 100%"
        )
    order = settings.pop("order", float("inf"))
    question = replace(old or Question(path.stem, "written", "", 0, 15), prompt=prompt.strip())
    return replace(question, **settings), Written(parts["answer"], parts["rubric"]), order
