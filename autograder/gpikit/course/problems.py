"""The problems that experiments are set on: drawing one, and the store of those handed out."""

import functools
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from gpikit_assignments.coursekit.problems import large_array

from ..common.files import folder_name, write_if_changed, write_whole
from ..questions.draws import Draws
from .drawing import draw_problem, problem_of
from .homework import Homework
from .problem import Problem, numbers_in
from .releases import damaged, read_stored

FORMAT = 3
# A problem is written in the oldest format that has all of its keys.
KEYS_SINCE = {2: {"about", "grid"}, 3: {"typed", "large"}}
SHARED = ""  # the owner of the problem in the ordinary handout


@dataclass(frozen=True)
class Variant:
    student: str
    issue: int  # counts from 1, and grows when a student's problem is drawn again
    code: str  # printed in the notebook
    problem: Problem
    telltales: dict[str, Any]  # answers that no classmate would hit by chance

    def to_bytes(self) -> bytes:
        stored = self.problem.stored
        version = max([1, *(n for n, keys in KEYS_SINCE.items() if keys & stored.keys())])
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


def draw_variant(homework: Homework, student: str, issue: int = 1) -> Variant:
    """Return this student's problem, which depends on the secret and on nothing else."""
    seeds = homework.secret, homework.name, "problem", student, issue, *homework.size.values()
    problem = draw_problem(homework, Draws(*seeds))
    return Variant(student, issue, problem.code, problem, dict(_telltales(homework, problem)))


def _telltales(homework: Homework, problem: Problem) -> Iterator[tuple[str, Any]]:
    certified = []
    for question in homework.assignment.questions:
        file = homework.assignment.experiments.get(question.id)
        # The kit's own problems suit all of the kit's experiments, whether those are set or not.
        is_suited = question.id in homework.experiments or not problem.about
        if file and file.is_telling and is_suited:
            certified.append(question.id)
    for check in homework.experiment_checks(problem, certified):
        for case in check.cases:
            value = case.expected
            if isinstance(value, np.ndarray) and value.dtype.kind == "f":
                if np.isfinite(value).all() and (abs(value - value.round(2)) > 1e-6).sum() > 1:
                    # The nudge keeps a value that ends in 5 from rounding by the machine's luck.
                    yield case.name, (value + 3e-9).round(4).tolist()


@functools.lru_cache(maxsize=4)
def _large_array(path: Path) -> np.ndarray:
    try:
        array = large_array(path)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        raise damaged(path) from None
    array.setflags(write=False)
    return array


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
        """Return the variant in one of the store's files."""
        stored, homework = read_stored(path, FORMAT), self.homework

        def array(digest: str) -> np.ndarray:
            return _large_array(self.staff / "arrays" / f"{digest}.npz")

        try:
            numbers = numbers_in(stored, homework.assignment.flat_variants, array)
            head = stored["student"], stored["issue"], stored["code"]
            telltales, about = stored["telltales"], stored.get("about", "")
        except (KeyError, ValueError, TypeError, AttributeError):
            raise damaged(path) from None
        kits = homework.assignment.kits_problem
        if kits and not numbers.keys() >= set(kits.namespace.get("KEYS", ())):
            raise damaged(path)
        return Variant(*head, problem_of(homework, numbers, about), telltales)

    def write(self, path: Path, variant: Variant) -> None:
        """Store a variant. Its large arrays go first, and are shared with all that have them."""
        for name, packed in variant.problem.large_files().items():
            if not (self.staff / "arrays" / name).exists():
                write_whole(self.staff / "arrays" / name, packed())
        write_if_changed(path, variant.to_bytes())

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
        patterns = ["variants/*.json", "problems/*.json", "arrays/*.npz", "aliases.json"]
        patterns += ["tables/*", "releases/*"]
        return [path for pattern in patterns for path in sorted(self.staff.glob(pattern))]

    def keep(self, variant: Variant) -> None:
        """File a shared or a replaced problem, since notebooks that carry it may yet come in."""
        self.write(self.staff / "problems" / f"{variant.code}.json", variant)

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
