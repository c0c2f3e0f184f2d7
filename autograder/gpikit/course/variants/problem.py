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

from ..assignments.question import Size
from ..files.problem_file import ProblemFile

LARGE = 50_000  # numbers. An array of so many has a file of its own.
MOST_IN_A_CODE = 1_000_000  # numbers. A larger array enters a problem's code by its digest.
NOT_NUMBERS = ("student", "issue", "code", "telltales", "about", "typed", "large")


@dataclass(frozen=True, eq=False)
class Problem:
    """The numbers that one student's experiments are set on, and their story."""

    numbers: dict[str, Any]  # as problem.py returned them
    about: str = ""  # the story, if the problem is an instructor's own
    kits_file: ProblemFile | None = None  # which knows more about such numbers
    is_flat: bool = False  # it is stored with its numbers at the top, and not under "numbers"

    @cached_property
    def variables(self) -> dict[str, Any]:
        """Return the numbers as the notebook has them, where each list of numbers is an array."""
        return {f"my_{key}": _with_arrays(value) for key, value in self.numbers.items()}

    @property
    def telling(self) -> tuple[str, ...]:
        """Return the names of the variables that tell this problem from all others."""
        if self.kits_file is None:
            return ()
        return tuple(f"my_{key}" for key in self.kits_file.namespace.get("TELLING", ()))

    @cached_property
    def size(self) -> Size:
        """Return its size in the words of course.toml, if it is a problem that has one."""
        if self.kits_file is None or not self.kits_file.has("size"):
            return {}
        size: Size = self.kits_file.ask("size", self.numbers)
        return size

    @property
    def story(self) -> str:
        """Return what students are told of it, in Markdown."""
        if self.kits_file is None:
            return self.about
        if self.kits_file.has("adopt"):
            return str(self.kits_file.ask("story", self.numbers, self.about))
        return self.about or self.kits_file.story(self.numbers)

    @cached_property
    def large(self) -> dict[str, str]:
        """Return the digest of each large array, by its key."""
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
        """Return a name that comes from its numbers, and is printed in the notebook."""
        numbers = {}
        for key, value in self.numbers.items():
            is_huge = key in self.large and np.size(value) > MOST_IN_A_CODE
            numbers[key] = self.large[key] if is_huge else _as_json(value)
        return hashlib.sha256(json.dumps(self._laid_out(numbers)).encode()).hexdigest()[:12]

    @property
    def stored(self) -> dict[str, Any]:
        """Return what its file holds. `typed` has the values whose types JSON would lose."""
        numbers: dict[str, Any] = {}
        typed = {}
        for key, value in self.numbers.items():
            if key in self.large:
                numbers[key] = None  # it keeps its place among the keys
                continue
            numbers[key] = _as_json(value)
            read_back = _with_arrays(json.loads(json.dumps(numbers[key])))
            if not self.is_flat and not is_same(value, read_back):
                typed[key] = encoded(value)
        stored = self._laid_out(numbers)
        if typed:
            stored["typed"] = typed
        if self.large:
            stored["large"] = self.large
        return stored

    def _laid_out(self, numbers: dict[str, Any]) -> dict[str, Any]:
        """Return the story and these numbers as the problem's file arranges them."""
        stored: dict[str, Any] = {}
        if self.about:
            stored["about"] = self.about
        if self.is_flat:
            stored.update(numbers)
        else:
            stored["numbers"] = numbers
        return stored


def numbers_in(
    stored: Mapping[str, Any], is_flat: bool, large_array: Callable[[str], np.ndarray]
) -> dict[str, Any]:
    """Return the numbers of a stored problem. `large_array` reads an array by its digest."""
    if is_flat:
        written = {key: value for key, value in stored.items() if key not in NOT_NUMBERS}
    else:
        written = stored["numbers"]
    numbers = {key: _with_arrays(value) for key, value in written.items()}
    for key, value in stored.get("typed", {}).items():
        numbers[key] = decoded(value)
    for key, digest in stored.get("large", {}).items():
        numbers[key] = large_array(digest)
    return numbers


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
    """Return plain data in the types that JSON has."""
    value = _with_arrays(value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_as_json(part) for part in value]
    if not isinstance(value, dict):
        return value
    if any(isinstance(key, tuple) for key in value):  # JSON has no such keys
        return {repr(key): _as_json(part) for key, part in value.items()}
    return {key: _as_json(part) for key, part in value.items()}


def _packed(array: np.ndarray) -> bytes:
    """Return a large array's file. Each distinct row is in it once, as models repeat many."""
    places: dict[bytes, int] = {}
    which = []
    for row in array.reshape(-1, array.shape[-1]):
        which.append(places.setdefault(row.tobytes(), len(places)))
    rows = np.frombuffer(b"".join(places), array.dtype).reshape(len(places), -1)
    file = io.BytesIO()
    np.savez_compressed(file, rows=rows, which=np.reshape(which, array.shape[:-1]))
    return file.getvalue()
