"""One student's numbers, and the form in which they are stored. That is a stored format."""

import functools
import hashlib
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import decoded, encoded
from gpikit_assignments.coursekit.outcome import DTYPES, is_same

from .files.problem_file import ProblemFile
from .spec import Size

LARGE = 50_000  # entries. An array of so many has a file of its own.
MOST_IN_A_CODE = 1_000_000  # entries. A larger array enters a problem's code by its digest.
NOT_NUMBERS = ("student", "issue", "code", "telltales", "about", "typed", "large")


@dataclass(frozen=True, eq=False)
class Problem:
    numbers: dict[str, Any]  # as problem.py returned them
    about: str = ""  # the story, if the problem is an instructor's own
    kits_file: ProblemFile | None = None  # which knows more about such numbers
    is_flat: bool = False  # it is stored with its numbers at the top, and not under "numbers"

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The numbers as the notebook has them, where each list of numbers is an array."""
        return {f"my_{key}": _with_arrays(value) for key, value in self.numbers.items()}

    @property
    def telling(self) -> tuple[str, ...]:
        """The variables that tell it from all others."""
        keys = self.kits_file.namespace.get("TELLING", ()) if self.kits_file else ()
        return tuple(f"my_{key}" for key in keys)

    @cached_property
    def size(self) -> Size:
        has_size = self.kits_file and self.kits_file.has("size")
        return self.kits_file.ask("size", self.numbers) if self.kits_file and has_size else {}

    @property
    def story(self) -> str:
        """What students are told of it, in Markdown."""
        if self.kits_file and self.kits_file.has("adopt"):
            return str(self.kits_file.ask("story", self.numbers, self.about))
        return self.about or (self.kits_file.story(self.numbers) if self.kits_file else "")

    @cached_property
    def large(self) -> dict[str, str]:
        """The digest of each large array, by its key."""
        digests = {}
        for key in self.numbers:
            array = self.variables[f"my_{key}"]
            if isinstance(array, np.ndarray) and array.size >= LARGE:
                digest = hashlib.sha256(repr((array.shape, array.dtype.name)).encode())
                digest.update(np.ascontiguousarray(array).data)
                digests[key] = digest.hexdigest()[:16]
        return digests

    def large_files(self) -> dict[str, Callable[[], bytes]]:
        """Return what makes each large array's file, by the file's name."""
        files: dict[str, Callable[[], bytes]] = {}
        for key, digest in self.large.items():
            files[f"{digest}.npz"] = functools.partial(_packed, self.variables[f"my_{key}"])
        return files

    @cached_property
    def code(self) -> str:
        """A name that comes from its numbers, and is printed in the notebook."""
        numbers = {}
        for key, value in self.numbers.items():
            is_huge = key in self.large and np.size(value) > MOST_IN_A_CODE
            numbers[key] = self.large[key] if is_huge else _as_json(value)
        return hashlib.sha256(json.dumps(self._laid_out(numbers)).encode()).hexdigest()[:12]

    @property
    def stored(self) -> dict[str, Any]:
        """What its file holds. `typed` has the values whose types JSON would lose."""
        numbers, typed = {}, {}
        for key, value in self.numbers.items():
            numbers[key] = None if key in self.large else _as_json(value)
            read_back = _with_arrays(json.loads(json.dumps(numbers[key])))
            if key not in self.large and not self.is_flat and not is_same(value, read_back):
                typed[key] = encoded(value)
        more = {"typed": typed, "large": self.large}
        return self._laid_out(numbers) | {key: part for key, part in more.items() if part}

    def _laid_out(self, numbers: dict[str, Any]) -> dict[str, Any]:
        about = {"about": self.about} if self.about else {}
        return about | (numbers if self.is_flat else {"numbers": numbers})


def numbers_in(
    stored: Mapping[str, Any], is_flat: bool, large_array: Callable[[str], np.ndarray]
) -> dict[str, Any]:
    """Return the numbers of a stored problem. `large_array` reads an array by its digest."""
    if is_flat:
        written = {key: value for key, value in stored.items() if key not in NOT_NUMBERS}
    else:
        written = stored["numbers"]
    numbers = {key: _with_arrays(value) for key, value in written.items()}
    numbers |= {key: decoded(value) for key, value in stored.get("typed", {}).items()}
    return numbers | {key: large_array(digest) for key, digest in stored.get("large", {}).items()}


def _with_arrays(value: Any) -> Any:
    """Return a list of numbers as an array, and anything else as it is."""
    if not isinstance(value, list | tuple):
        return value
    try:
        array = np.array(value)
    except ValueError:  # it is ragged
        return value
    return array if array.dtype.kind in DTYPES else value


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        array = _with_arrays(value)
        return array.tolist() if isinstance(array, np.ndarray) else list(map(_as_json, value))
    if isinstance(value, dict):
        is_simple = not any(isinstance(key, tuple) for key in value)
        return {k if is_simple else repr(k): _as_json(part) for k, part in value.items()}
    return value


def _packed(array: np.ndarray) -> bytes:
    """Return a large array's file. Each distinct row is in it once, as models repeat many."""
    places: dict[bytes, int] = {}
    which = []
    for row in array.reshape(-1, array.shape[-1]):
        which.append(places.setdefault(row.tobytes(), len(places)))
    rows = np.frombuffer(b"".join(places), array.dtype).reshape(len(places), -1)
    np.savez_compressed(file := io.BytesIO(), rows=rows, which=np.reshape(which, array.shape[:-1]))
    return file.getvalue()
