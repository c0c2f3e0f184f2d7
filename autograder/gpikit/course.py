"""course.toml: writing the first one, and reading it strictly."""

import difflib
import math
import os
import secrets
import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpikit_assignments.spec import Assignment, assignment_names, load_assignment
from gpikit_reference.variants import ACTIONS, STATES

from .errors import KitError
from .homework import Homework
from .limits import EXPLAINED, Limits

FORMAT = 1
COURSE_FILE = "course.toml"
VISIBILITIES = ("after_published", "after_due_date", "visible", "hidden")
PICKED = {"experiments": "experiment", "written": "written"}  # the kind of question under each key


def create_course(folder: Path) -> bool:
    """Whether a new course.toml was written. An existing one is never touched."""
    path = folder / COURSE_FILE
    if path.exists():
        return False
    if (folder / "release").exists():
        raise KitError(
            f"{folder / 'release'} was made with a {COURSE_FILE} that is gone. A new secret would "
            "not match what was handed out. Restore the file (each staff/autograder.zip holds a "
            "copy), or move release/ away to start afresh."
        )
    text = _first_text(secrets.token_hex(16))
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
    return True


def _first_text(secret: str) -> str:
    lines = [
        "# This course's settings. Keep this file from students, and keep a backup.",
        f"format = {FORMAT}",
        "",
        "# Hidden cases and variants are drawn from the secret. Do not change it during a course.",
        f'secret = "{secret}"',
        "",
        "# Seconds are the student's own computing and waiting, "
        "whatever else the machine is doing.",
        "[limits]",
        *(
            f"{f'{key} = {value}':25}# {EXPLAINED[key]}"
            for key, value in Limits()._asdict().items()
        ),
        "",
        "[gradescope]",
        f"# When students see hidden checks: {', '.join(VISIBILITIES)}.",
        f'hidden_checks = "{VISIBILITIES[0]}"',
    ]
    for assignment in map(load_assignment, assignment_names()):
        lines += ["", f"[{assignment.name}]"]
        lines += [
            f"# The track picks experiments and written questions: {', '.join(assignment.tracks)}."
        ]
        lines += [
            'track = "default"',
            "# A list here replaces the track's choice. It may be empty.",
        ]
        for key, kind in PICKED.items():
            ids = [f'"{q.id}"' for q in assignment.questions if q.kind == kind]
            lines.append(f"# {key} = [{', '.join(ids[:2])}]")
        lines += ["# The size of each student's own problem.", "states = 3", "actions = 2"]
        lines += ["", "# Only the questions that are picked count.", f"[{assignment.name}.points]"]
        lines += [
            f"{f'{q.id} = {q.points:g}':34} # {q.kind}: {q.title}" for q in assignment.questions
        ]
    return "\n".join(lines) + "\n"


def known_assignment(name: str) -> Assignment:
    if name not in assignment_names():
        raise KitError(
            f'There is no assignment "{name}". Choose from: {", ".join(assignment_names())}.'
        )
    return load_assignment(name)


def load_homework(folder: Path, name: str) -> Homework:
    assignment, path = known_assignment(name), folder / COURSE_FILE
    if not path.is_file():
        raise KitError(
            f"There is no {COURSE_FILE} in {folder.resolve()}. Go to your course folder, "
            "or start one here with `gpikit build`."
        )
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KitError(f"{path} is not valid TOML: {error}") from None
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    top = _Table(stored, "", ("format", "secret", "limits", "gradescope", *assignment_names()))
    top.choice("format", FORMAT, [FORMAT])
    secret = stored.get("secret")
    if not isinstance(secret, str) or not secret.strip():
        raise top.complaint("secret", f'text in quotes, such as "{secrets.token_hex(16)}"')
    table = top.table("limits", Limits._fields)
    limits = Limits(*(table.number(key, usual, 0.01) for key, usual in Limits()._asdict().items()))
    visibility = top.table("gradescope", ["hidden_checks"]).choice(
        "hidden_checks", VISIBILITIES[0], VISIBILITIES
    )
    # A slip in another assignment's table is reported now, not in the week that it is due.
    for other in assignment_names():
        if other != name and other in stored:
            _settings(top, load_assignment(other))
    return Homework(
        folder.resolve(), assignment, secret, limits, visibility, *_settings(top, assignment)
    )


def _settings(top: "_Table", assignment: Assignment) -> tuple[Any, int, int]:
    """The questions that are set, with their points, and the numbers of states and actions."""
    table = top.table(assignment.name, ("track", *PICKED, "states", "actions", "points"))
    track = assignment.tracks[table.choice("track", "default", assignment.tracks)]
    picked = set(assignment.functions)
    for key, kind in PICKED.items():
        ids = [q.id for q in assignment.questions if q.kind == kind]
        picked |= set(table.some_of(key, [id for id in track if id in ids], ids))
    points = table.table("points", [q.id for q in assignment.questions])
    priced = [replace(q, points=points.number(q.id, q.points, 0)) for q in assignment.questions]
    questions = tuple(q for q in priced if q.id in picked)
    return questions, table.choice("states", 3, STATES), table.choice("actions", 2, ACTIONS)


class _Table:
    def __init__(self, values: dict[str, Any], prefix: str, keys: Collection[str]) -> None:
        self.values, self.prefix = values, prefix
        for key in values.keys() - keys:
            near = difflib.get_close_matches(key.lower(), keys, 1)
            advice = f"Did you mean {near[0]}?" if near else f"Known here: {', '.join(keys)}."
            raise KitError(f"{COURSE_FILE}: unknown key {prefix}{key}. {advice}")

    def complaint(self, key: str, wanted: str) -> KitError:
        found = f"not {self.values[key]!r}" if key in self.values else "and is missing"
        return KitError(f"{COURSE_FILE}: {self.prefix}{key} must be {wanted}, {found}.")

    def table(self, key: str, keys: Collection[str]) -> "_Table":
        if not isinstance(value := self.values.get(key, {}), dict):
            raise self.complaint(key, "a table")
        return _Table(value, f"{self.prefix}{key}.", keys)

    def number(self, key: str, default: float, least: float) -> float:
        value = self.values.get(key, default)
        in_range = type(value) in (int, float) and least <= value <= 100_000
        if not in_range or not math.isclose(value, round(value, 2)):
            raise self.complaint(key, f"a number from {least} to 100000, with two decimals at most")
        return float(value)

    def choice(self, key: str, default: Any, options: Collection[Any]) -> Any:
        value = self.values.get(key, default)
        value = value.lower() if isinstance(value, str) else value
        if type(value) is not type(default) or value not in options:
            raise self.complaint(key, f"one of {', '.join(map(repr, options))}")
        return value

    def some_of(self, key: str, default: list[str], options: list[str]) -> list[str]:
        value = self.values.get(key, default)
        if not isinstance(value, list) or any(item not in options for item in value):
            raise self.complaint(key, f"a list of some of {', '.join(map(repr, options))}")
        return value
