"""The problems that experiments are set on: drawing one, and the store of those handed out."""

import functools
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from gpikit_assignments.coursekit.problems import large_array

from ...common.files import folder_name, write_if_changed, write_whole
from ...questions.draws import Draws
from ..builds.handouts import damaged, read_stored
from ..homework import Homework
from .drawing import draw_problem, problem_of
from .problem import Problem, numbers_in

FORMAT = 3
# A problem is written in the oldest format that has all of its keys.
KEYS_SINCE = {2: {"about", "grid"}, 3: {"typed", "large"}}
SHARED = ""  # the owner of the problem in the ordinary handout
STORED_FILES = (
    "variants/*.json",
    "problems/*.json",
    "arrays/*.npz",
    "aliases.json",
    "tables/*",
    "releases/*",
)


@dataclass(frozen=True)
class Variant:
    """A problem as it was issued to one student."""

    student: str
    issue: int  # counts from 1, and grows when a student's problem is drawn again
    code: str  # printed in the notebook
    problem: Problem
    telltales: dict[str, Any]  # answers that no classmate would hit by chance

    def to_bytes(self) -> bytes:
        """Return the variant's file, which is JSON with a line for each key."""
        problem = self.problem.stored
        stored = {
            "format": _oldest_format_for(problem),
            "student": self.student,
            "issue": self.issue,
            "code": self.code,
            **problem,
            "telltales": self.telltales,
        }
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items()]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _oldest_format_for(stored: dict[str, Any]) -> int:
    needed = [version for version, keys in KEYS_SINCE.items() if keys & stored.keys()]
    return max(needed, default=1)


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
    return Variant(
        student=student,
        issue=issue,
        code=problem.code,
        problem=problem,
        telltales=_telltales(homework, problem),
    )


def _telltales(homework: Homework, problem: Problem) -> dict[str, Any]:
    """Return the answers on this problem that no classmate would hit by chance, by variable."""
    telling = []
    for question in homework.assignment.questions:
        file = homework.assignment.experiments.get(question.id)
        # The kit's own problems suit all of the kit's experiments, whether those are set or not.
        is_suited = question.id in homework.experiments or not problem.about
        if file and file.is_telling and is_suited:
            telling.append(question.id)
    telltales = {}
    for check in homework.experiment_checks(problem, telling):
        for case in check.cases:
            if _is_hard_to_hit(case.expected):
                # The nudge keeps a value that ends in 5 from rounding by the machine's luck.
                telltales[case.name] = (case.expected + 3e-9).round(4).tolist()
    return telltales


def _is_hard_to_hit(value: Any) -> bool:
    """Return whether it is an array in which several numbers have more than two decimals."""
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        return False
    if not np.isfinite(value).all():
        return False
    has_more_decimals = abs(value - value.round(2)) > 1e-6
    return bool(has_more_decimals.sum() > 1)


@functools.lru_cache(maxsize=4)
def _large_array(path: Path) -> np.ndarray:
    try:
        array = large_array(path)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        raise damaged(path) from None
    array.setflags(write=False)
    return array


def fingerprint(arrays: Iterable[Any]) -> bytes:
    """Return a digest of these arrays' numbers that does not depend on their last digits."""
    numbers = np.concatenate([[], *map(np.ravel, arrays)]).astype(float).round(9) + 0.0
    return hashlib.sha256(numbers.tobytes()).digest()


def numbers_of(problem: Problem) -> bytes:
    """Return the fingerprint of a problem's telling variables."""
    return fingerprint(map(problem.variables.get, problem.telling))


class Store:
    """The problems that were handed out.

    Under staff/, variants/ holds each student's present problem, and problems/ holds all others.
    """

    def __init__(self, homework: Homework) -> None:
        self.homework = homework
        self.staff = homework.release / "staff"

    def path_of(self, student: str) -> Path:
        """Return where this student's present variant is stored."""
        return self.staff / "variants" / f"{folder_name(student)}.json"

    def read(self, path: Path) -> Variant:
        """Return the variant in one of the store's files."""
        stored = read_stored(path, FORMAT)
        assignment = self.homework.assignment
        try:
            numbers = numbers_in(stored, assignment.flat_variants, self._array)
            student = stored["student"]
            issue = stored["issue"]
            code = stored["code"]
            telltales = stored["telltales"]
        except (KeyError, ValueError, TypeError, AttributeError):
            raise damaged(path) from None
        kits = assignment.kits_problem
        if kits and not numbers.keys() >= set(kits.namespace.get("KEYS", ())):
            raise damaged(path)
        problem = problem_of(self.homework, numbers, stored.get("about", ""))
        return Variant(student, issue, code, problem, telltales)

    def _array(self, digest: str) -> np.ndarray:
        return _large_array(self.staff / "arrays" / f"{digest}.npz")

    def write(self, path: Path, variant: Variant) -> None:
        """Store a variant. Its large arrays go first, and are shared with all that have them."""
        for name, packed in variant.problem.large_files().items():
            array_path = self.staff / "arrays" / name
            if not array_path.exists():
                write_whole(array_path, packed())
        write_if_changed(path, variant.to_bytes())

    def current(self, student: str) -> Variant | None:
        """Return the present variant of the student with this id or other name, if any."""
        for id in (student, self.aliases.get(student.casefold(), student)):
            path = self.path_of(id)
            if path.is_file():
                return self.read(path)
        return None

    def current_variants(self) -> list[Filed]:
        """Return each student's present variant, without its problem."""
        return [filed for filed in self.filed.values() if filed.path.parent.name == "variants"]

    def codes_by_id(self) -> dict[str, str]:
        """Return the code of each student's present variant, by every id in lower case."""
        codes = {filed.student.casefold(): filed.code for filed in self.current_variants()}
        for alias, student in self.aliases.items():
            if student.casefold() in codes:
                codes.setdefault(alias, codes[student.casefold()])
        return codes

    def files(self) -> list[Path]:
        """Return all the files that the autograder needs of the store."""
        paths = []
        for pattern in STORED_FILES:
            paths += sorted(self.staff.glob(pattern))
        return paths

    def keep(self, variant: Variant) -> None:
        """File a shared or a replaced problem, since notebooks that carry it may yet come in."""
        self.write(self.staff / "problems" / f"{variant.code}.json", variant)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Return the id of each student's variant, by their other names, such as an email."""
        path = self.staff / "aliases.json"
        return dict(read_stored(path)["aliases"]) if path.exists() else {}

    def add_aliases(self, more: dict[str, str]) -> None:
        """Store more names by which students' variants can be found."""
        self.aliases.update(more)
        text = json.dumps({"format": 1, "aliases": self.aliases}, indent=1, sort_keys=True)
        write_whole(self.staff / "aliases.json", text.encode())

    @cached_property
    def shared(self) -> Variant:
        """Return the problem of the last build's ordinary handout, or else draw it."""
        releases = self.homework.releases
        if releases:
            path = self.staff / "problems" / f"{releases[-1].shared}.json"
            if path.is_file():
                return self.read(path)
        return draw_variant(self.homework, SHARED)

    @cached_property
    def filed(self) -> dict[str, Filed]:
        """Return every stored variant by its code, without its problem."""
        found = {}
        for path in sorted(self.staff.glob("problems/*.json")) + self.variant_files():
            stored = read_stored(path, FORMAT)
            try:
                filed = Filed(stored["student"], stored["code"], stored["telltales"], path)
            except KeyError:
                raise damaged(path) from None
            found[filed.code] = filed
        return found

    @cached_property
    def tables(self) -> dict[str, dict[str, Any]]:
        """Return the tables that `class_table` has stored, by their keys."""
        return {path.stem: read_stored(path) for path in sorted(self.staff.glob("tables/*.json"))}

    def variant_files(self) -> list[Path]:
        """Return the files of the students' present variants."""
        return sorted(self.staff.glob("variants/*.json"))

    def by_code(self, code: str) -> Variant | None:
        """Return the variant with this code, if one was handed out."""
        if code == self.shared.code:
            return self.shared
        if code in self.filed:
            return self.read(self.filed[code].path)
        return None

    @cached_property
    def by_numbers(self) -> dict[bytes, str]:
        """Return each variant's code, by the fingerprint of its problem."""
        codes = {}
        for filed in self.filed.values():
            variant = self.read(filed.path)
            codes[numbers_of(variant.problem)] = variant.code
        return codes
