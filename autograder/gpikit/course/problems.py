"""The problems that experiments are set on: drawing one, and the store of those handed out."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gpikit_assignments.spec import Problem
from gpikit_reference.draws import Draws, UnfitError, redraw, require

from ..common.errors import KitError
from ..common.files import folder_name, write_whole
from .homework import Homework
from .known_mistakes import forms, model

FORMAT = 1
SHARED = ""  # the owner of the problem in the ordinary handout
ATTEMPTS = 20_000


@dataclass(frozen=True)
class Variant:
    student: str
    issue: int  # counts from 1, and grows when a student's problem is drawn again
    code: str  # printed in the notebook
    problem: Problem
    telltales: dict[str, Any]  # answers that no classmate would hit by chance

    def to_bytes(self) -> bytes:
        head = {"format": FORMAT, "student": self.student, "issue": self.issue, "code": self.code}
        parts = (head | vars(self.problem) | {"telltales": self.telltales}).items()
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in parts]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def read_stored(path: Path) -> dict[str, Any]:
    """A JSON file of the release, less its format number."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        version = stored.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise KitError(f"{path} is damaged. Restore it from a backup.") from None
    if version != FORMAT:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    return stored


_reader: Any = cache(TypeAdapter)


def draw_variant(homework: Homework, student: str, issue: int = 1) -> Variant:
    assignment, size = homework.assignment, homework.size
    draws = Draws(homework.secret, homework.name, "problem", student, issue, *size.values())
    common = [form for form in forms(homework.answers) if form.mistake.common]

    def certified() -> Problem:
        problem: Problem = assignment.draw_problem(draws, size)
        case = assignment.probe(problem)
        fuel = 5 * model(homework.answers).fuel_for(case)
        exposed = (form.program.observe(case, fuel).fault for form in common)
        require(all(exposed), "a common mistake gives the right answer")
        return problem

    try:
        problem = redraw(certified, ATTEMPTS)
    except UnfitError:
        wanted = " and ".join(f"{count} {dimension}" for dimension, count in size.items())
        raise KitError(
            f"No problem with {wanted} met the conditions in {ATTEMPTS:,} draws. "
            "Choose other numbers."
        ) from None
    code = hashlib.sha256(json.dumps(vars(problem)).encode()).hexdigest()[:12]
    return Variant(student, issue, code, problem, dict(_telltales(homework, problem)))


def _telltales(homework: Homework, problem: Problem) -> Iterator[tuple[str, Any]]:
    everything = [question.id for question in homework.assignment.questions]
    for check in homework.assignment.experiment_checks(problem, everything):
        for case in check.cases:
            value = case.expected
            if isinstance(value, np.ndarray) and (abs(value - value.round(2)) > 1e-6).sum() > 1:
                # The nudge keeps a value that ends in 5 from rounding by the machine's luck.
                yield case.name, (value + 3e-9).round(4).tolist()


def fingerprint(arrays: Iterable[Any]) -> bytes:
    return np.concatenate([np.ravel(array) for array in arrays]).astype(float).round(9).tobytes()


class Store:
    """Under staff/: variants/ holds each student's problem, and problems/ all others handed out."""

    def __init__(self, homework: Homework) -> None:
        self.homework, self.staff = homework, homework.release / "staff"

    def path_of(self, student: str) -> Path:
        return self.staff / "variants" / f"{folder_name(student)}.json"

    def read(self, path: Path) -> Variant:
        stored = read_stored(path)
        try:
            problem = _reader(self.homework.assignment.problem_type).validate_python(stored)
            student, issue, code = stored["student"], stored["issue"], stored["code"]
            return Variant(student, issue, code, problem, stored["telltales"])
        except (KeyError, ValueError):
            raise KitError(f"{path} is damaged. Restore it from a backup.") from None

    def current(self, student: str) -> Variant | None:
        paths = map(self.path_of, (student, self.aliases.get(student.casefold(), student)))
        return next((self.read(path) for path in paths if path.is_file()), None)

    def files(self) -> list[Path]:
        patterns = ("variants/*.json", "problems/*.json", "aliases.json")
        return [path for pattern in patterns for path in sorted(self.staff.glob(pattern))]

    def keep(self, variant: Variant) -> None:
        """File a shared or a replaced problem, since notebooks that carry it may yet come in."""
        write_whole(self.staff / "problems" / f"{variant.code}.json", variant.to_bytes())

    @cached_property
    def aliases(self) -> dict[str, str]:
        """From a student's other names, such as an email address, to the id of their variant."""
        path = self.staff / "aliases.json"
        return dict(read_stored(path)["aliases"]) if path.exists() else {}

    def add_aliases(self, more: dict[str, str]) -> None:
        self.aliases.update(more)
        text = json.dumps({"format": FORMAT, "aliases": self.aliases}, indent=1, sort_keys=True)
        write_whole(self.staff / "aliases.json", text.encode())

    @cached_property
    def shared(self) -> Variant:
        return draw_variant(self.homework, SHARED)

    @cached_property
    def everything(self) -> list[Variant]:
        stored = [self.read(path) for path in self.files() if path.parent != self.staff]
        return [*stored, self.shared]

    @cached_property
    def by_sign(self) -> dict[str | bytes, Variant]:
        """By code, and by the fingerprint of the numbers."""
        signs: dict[str | bytes, Variant] = {}
        for variant in self.everything:
            telling = map(variant.problem.variables.get, variant.problem.telling)
            signs[variant.code] = signs[fingerprint(telling)] = variant
        return signs
