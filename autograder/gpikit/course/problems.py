"""The problems that experiments are set on: drawing one, and the store of those handed out."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from gpikit_assignments.spec import Problem
from gpikit_reference.draws import Draws, UnfitError, redraw, require

from ..common.errors import KitError
from ..common.files import folder_name, write_if_changed, write_whole
from .homework import Homework
from .known_mistakes import forms, model
from .own_problem import own_problem
from .releases import damaged, read_stored

FORMAT = 2  # it may have `about` and `grid`. A problem with neither is written as format 1.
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
        stored = self.problem.stored
        version = FORMAT if {"about", "grid"} & stored.keys() else 1
        head = {"format": version, "student": self.student, "issue": self.issue, "code": self.code}
        parts = (head | stored | {"telltales": self.telltales}).items()
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in parts]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


class Filed(NamedTuple):
    """A variant without its problem, which may be large."""

    student: str
    code: str
    telltales: dict[str, Any]
    path: Path


_reader: Any = cache(TypeAdapter)


def draw_variant(homework: Homework, student: str, issue: int = 1) -> Variant:
    draws = Draws(
        homework.secret, homework.name, "problem", student, issue, *homework.size.values()
    )
    draw = own_problem if homework.assignment.own_problem else _kits_problem
    problem = homework.assignment.lab.completed(draw(homework, draws), homework.experiments)
    code = hashlib.sha256(json.dumps(problem.stored).encode()).hexdigest()[:12]
    return Variant(student, issue, code, problem, dict(_telltales(homework, problem)))


def _kits_problem(homework: Homework, draws: Draws) -> Problem:
    lab, size = homework.assignment.lab, homework.size
    common = [form for form in forms(homework.answers) if form.mistake.common]

    def certified() -> Problem:
        problem: Problem = lab.draw(draws, size)
        if case := lab.probe(problem):
            fuel = 5 * model(homework.answers).fuel_for(case)
            exposed = (form.program.observe(case, fuel).fault for form in common)
            require(all(exposed), "a common mistake gives the right answer")
        return problem

    try:
        return redraw(certified, ATTEMPTS)
    except UnfitError:
        wanted = " and ".join(f"{count} {dimension}" for dimension, count in size.items())
        raise KitError(
            f"No problem with {wanted} met the conditions in {ATTEMPTS:,} draws. "
            "Choose other numbers."
        ) from None


def _telltales(homework: Homework, problem: Problem) -> Iterator[tuple[str, Any]]:
    lab = homework.assignment.lab
    certified = [id for id in lab.telling if id in homework.experiments or not problem.about]
    for check in lab.checks(problem, certified):
        for case in check.cases:
            value = case.expected
            if isinstance(value, np.ndarray) and (abs(value - value.round(2)) > 1e-6).sum() > 1:
                # The nudge keeps a value that ends in 5 from rounding by the machine's luck.
                yield case.name, (value + 3e-9).round(4).tolist()


def fingerprint(arrays: Iterable[Any]) -> bytes:
    numbers = np.concatenate([[], *map(np.ravel, arrays)]).astype(float).round(9) + 0.0
    return hashlib.sha256(numbers.tobytes()).digest()


def numbers_of(problem: Problem) -> bytes:
    return fingerprint(map(problem.variables.get, problem.telling))


class Store:
    """Under staff/: variants/ holds each student's problem, and problems/ all others handed out."""

    def __init__(self, homework: Homework) -> None:
        self.homework, self.staff = homework, homework.release / "staff"

    def path_of(self, student: str) -> Path:
        return self.staff / "variants" / f"{folder_name(student)}.json"

    def read(self, path: Path) -> Variant:
        stored, lab = read_stored(path, FORMAT), self.homework.assignment.lab
        try:
            problem = _reader(lab.problem_type).validate_python(stored)
            problem = lab.completed(problem, self.homework.experiments)
            student, issue, code = stored["student"], stored["issue"], stored["code"]
            return Variant(student, issue, code, problem, stored["telltales"])
        except (KeyError, ValueError):
            raise damaged(path) from None

    def current(self, student: str) -> Variant | None:
        paths = map(self.path_of, (student, self.aliases.get(student.casefold(), student)))
        return next((self.read(path) for path in paths if path.is_file()), None)

    def codes_by_id(self) -> dict[str, str]:
        """Return the code of each student's present variant, by every id in lower case."""
        codes = {}
        for filed in self.filed.values():
            if filed.path.parent.name == "variants":
                codes[filed.student.casefold()] = filed.code
        for alias, student in self.aliases.items():
            if student.casefold() in codes:
                codes.setdefault(alias, codes[student.casefold()])
        return codes

    def files(self) -> list[Path]:
        patterns = ("variants/*.json", "problems/*.json", "aliases.json", "tables/*", "releases/*")
        return [path for pattern in patterns for path in sorted(self.staff.glob(pattern))]

    def keep(self, variant: Variant) -> None:
        """File a shared or a replaced problem, since notebooks that carry it may yet come in."""
        write_if_changed(self.staff / "problems" / f"{variant.code}.json", variant.to_bytes())

    @cached_property
    def aliases(self) -> dict[str, str]:
        """From a student's other names, such as an email address, to the id of their variant."""
        path = self.staff / "aliases.json"
        return dict(read_stored(path)["aliases"]) if path.exists() else {}

    def add_aliases(self, more: dict[str, str]) -> None:
        self.aliases.update(more)
        text = json.dumps({"format": 1, "aliases": self.aliases}, indent=1, sort_keys=True)
        write_whole(self.staff / "aliases.json", text.encode())

    @cached_property
    def shared(self) -> Variant:
        """That of the last build."""
        codes = [release.shared for release in self.homework.releases[-1:]]
        paths = (self.staff / "problems" / f"{code}.json" for code in codes)
        stored = next((self.read(path) for path in paths if path.is_file()), None)
        return stored or draw_variant(self.homework, SHARED)

    @cached_property
    def filed(self) -> dict[str, Filed]:
        """By code."""
        found = {}
        for path in [*sorted(self.staff.glob("problems/*.json")), *self.variant_files()]:
            stored = read_stored(path, FORMAT)
            try:
                found[stored["code"]] = Filed(
                    stored["student"], stored["code"], stored["telltales"], path
                )
            except KeyError:
                raise damaged(path) from None
        return found

    @cached_property
    def tables(self) -> dict[str, dict[str, Any]]:
        """See `class_table`."""
        return {path.stem: read_stored(path) for path in sorted(self.staff.glob("tables/*.json"))}

    def variant_files(self) -> list[Path]:
        return sorted(self.staff.glob("variants/*.json"))

    def by_code(self, code: str) -> Variant | None:
        if code == self.shared.code:
            return self.shared
        return self.read(self.filed[code].path) if code in self.filed else None

    @cached_property
    def by_numbers(self) -> dict[bytes, str]:
        """Each code, by the fingerprint of its problem."""
        variants = (self.read(filed.path) for filed in self.filed.values())
        return {numbers_of(variant.problem): variant.code for variant in variants}
