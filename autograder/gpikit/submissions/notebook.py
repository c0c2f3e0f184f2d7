"""A notebook's or a script's bytes as cells, or a clear reason why not."""

import hashlib
import io
import json
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gpikit_assignments.coursekit.cells import saved_cells, saved_source, with_plain_sources
from gpikit_assignments.coursekit.places import TESTED_BEFORE
from gpikit_assignments.coursekit.written import OPENS

from ..common.errors import UnreadableError
from ..common.files import MB

MAX_CELLS = 5000
MAX_CODE = 2 * MB
MAX_SCRIPT = 4 * MAX_CODE  # bytes, of which a character takes up to four
MAX_TEXT = 10 * MB  # of all cells, less the pictures that are pasted into them
# Each JSON value costs far more memory than its bytes. A saved line of print is one value.
MAX_VALUES = 8_000_000  # keys included
MAX_CONTAINERS = 2_000_000  # lists and objects, which cost the most
PASTED_PICTURE = re.compile(r";base64,(?:[A-Za-z0-9+/=]{60,}+\s{0,2})++")
IMPOSTORS = {
    rb"%PDF": "a PDF",
    rb"(?i:<!doctype html|<html)": "an HTML page",
    rb"PK\x03\x04": "a zip archive or a Word document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
}


@dataclass
class Work:
    """A notebook, or a script as a notebook of one cell."""

    cells: list[dict[str, Any]]
    is_script: bool = False
    files: dict[str, bytes] = field(default_factory=dict)  # that were handed in beside it

    @property
    def code_cells(self) -> list[tuple[int, str]]:
        """Return the source of each code cell, with its place among all cells, from 1."""
        found = []
        for number, cell in enumerate(self.cells, start=1):
            if cell.get("cell_type") == "code":
                found.append((number, cell["source"]))
        return found

    @cached_property
    def all_code(self) -> str:
        """Return the code of all its cells."""
        return "\n".join(source for _, source in self.code_cells)

    @property
    def text(self) -> str:
        """Return what all of its cells say."""
        return "\n".join(cell["source"] for cell in self.cells)

    @property
    def digest(self) -> str:
        """Return a name for what its cells say, whatever their outputs are."""
        return digest_of(cell["source"] for cell in self.cells)

    @property
    def code_digest(self) -> str:
        """Return a name for its code and that of the scripts beside it."""
        texts = [self.all_code]
        for name, data in sorted(self.files.items()):
            if is_script(name):
                texts.append(data.decode("latin-1"))
        return digest_of(texts)


def is_notebook(name: str) -> bool:
    """Return whether this is a notebook's name, perhaps with the ending that a browser adds."""
    return bool(re.search(r"\.ipynb(\.json|\.txt)?$", name, re.IGNORECASE))


def is_script(name: str) -> bool:
    """Return whether this is a Python file's name."""
    return name.lower().endswith(".py")


def stem(name: str) -> str:
    """Return a file's name without its extension."""
    return re.sub(r"(?i)\.ipynb\.(json|txt)$|(?<=.)\.\w+$", "", name)


def defined_in(source: str, functions: Sequence[str]) -> set[str]:
    """Return those of the functions that the source defines or assigns to."""
    names = "|".join(functions)
    found = re.findall(rf"(?m)^[ \t]*(?:def ({names})\b|({names}) ?=)", source)
    return {defined or assigned for defined, assigned in found}


def imports(source: str, path: str) -> bool:
    """Return whether the source imports, or runs, the script at this path."""
    module = re.escape(stem(path.rpartition("/")[2]))
    return bool(re.search(rf"\b(import|from|run) +(-\w+ +)*([\w./]*[./])?{module}\b", source))


def digest_of(texts: Iterable[str]) -> str:
    """Return a short name for these texts."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def script_work(source: str) -> Work:
    """Return the work that consists of this code."""
    return Work([{"cell_type": "code", "source": source}], is_script=True)


def read_work(name: str, data: bytes) -> Work:
    """Return the work in a file. Raise UnreadableError, with the reason, if there is none."""
    start = data[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not data.strip():
        raise UnreadableError(f"{name} is empty")
    for sign, what in IMPOSTORS.items():
        if re.match(sign, start):
            raise UnreadableError(f"{name} is {what}, not a notebook")
    if b"\n>>>>>>> " in data and b"<<<<<<< " in data:
        raise UnreadableError(f"{name} holds merge-conflict markers (<<<<<<<)")
    # Browsers and editors do save a notebook under the name of a script.
    if is_script(name) and not start.startswith(b"{"):
        work = _script(name, data)
    else:
        work = _notebook(name, data)
    if len(work.all_code) > MAX_CODE:
        raise _too_much_code(name)
    return work


def _too_much_code(name: str) -> UnreadableError:
    return UnreadableError(f"{name} has more than {MAX_CODE // MB} MB of code")


def _script(name: str, data: bytes) -> Work:
    if len(data) > MAX_SCRIPT:
        raise _too_much_code(name)
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        source = io.TextIOWrapper(io.BytesIO(data), encoding).read()
        return script_work(_out_of_databricks(source))
    except (SyntaxError, UnicodeError, LookupError):
        raise UnreadableError(f"{name} is not UTF-8 text") from None


def _out_of_databricks(source: str) -> str:
    """Return a script in which Python that Databricks saved as comments is code again.

    It does so for each cell that begins with a magic. No line moves.
    """
    cells = re.split(r"(?m)^(?=# COMMAND -+$)", source)
    for number, cell in enumerate(cells):
        magic = re.search(r"(?m)^# MAGIC (%python|%%time)\b.*", cell)
        if magic:
            body = re.sub(r"(?m)^# MAGIC ?", "", cell[magic.end() :])
            cells[number] = cell[: magic.end()] + body
    return "".join(cells)


def _notebook(name: str, data: bytes) -> Work:
    try:
        _require_few_values(name, data)
        cells = saved_cells(data)
        _require_modest_cells(name, cells)
        return Work([_without_landmarks(cell) for cell in with_plain_sources(cells)])
    except MemoryError:
        raise UnreadableError(f"{name} does not fit in the memory that gpikit may use") from None
    except UnicodeError:
        raise UnreadableError(f"{name} is not UTF-8 text") from None
    except ValueError as error:
        raise UnreadableError(f"{name} is damaged, cut short or not a notebook ({error})") from None
    except RecursionError:
        raise UnreadableError(f"{name} is nested too deeply to be a notebook") from None
    except (KeyError, TypeError, AttributeError):
        raise UnreadableError(f"{name} is JSON, but has no notebook cells") from None


def _without_landmarks(cell: dict[str, Any]) -> dict[str, Any]:
    """Return a cell without the keys that only the kit may give it."""
    return {key: value for key, value in cell.items() if key not in (OPENS, TESTED_BEFORE)}


def _require_few_values(name: str, data: bytes) -> None:
    """Raise UnreadableError if this JSON has too many values, before any memory goes to them."""
    if len(data) <= MAX_CONTAINERS:
        return
    containers = 0
    values = 0
    for piece in _outside_strings(data):
        opened = piece.count(b"[") + piece.count(b"{")
        containers += opened
        # One of these signs stands before each key and each value.
        values += opened + piece.count(b",") + piece.count(b":")
        if values > MAX_VALUES or containers > MAX_CONTAINERS:
            raise UnreadableError(
                f"{name} has too much saved output (over {MAX_VALUES:,} lines and other values, "
                f"or {MAX_CONTAINERS:,} lists and objects). Clear its outputs"
            )


def _outside_strings(data: bytes) -> Iterator[bytes]:
    """Yield what this JSON has outside its strings, a little at a time to spare memory."""
    encoding = json.detect_encoding(data)
    if not encoding.startswith("utf-8"):  # `json` reads UTF-16 too, where a byte is no sign
        data = data.decode(encoding, errors="replace").encode()
    # Without these two escapes, each quotation mark begins or ends a string.
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    is_in_a_string = False
    for start in range(0, len(data), MB):
        parts = data[start : start + MB].split(b'"')
        first_outside = 1 if is_in_a_string else 0
        yield b"".join(parts[first_outside::2])
        quotation_marks = len(parts) - 1
        if quotation_marks % 2 == 1:
            is_in_a_string = not is_in_a_string


def _require_modest_cells(name: str, cells: list[dict[str, Any]]) -> None:
    """Raise UnreadableError for more cells or text than can be split into lines and words."""
    if len(cells) > MAX_CELLS:
        raise UnreadableError(f"{name} has more than {MAX_CELLS} cells")
    length = 0
    for cell in cells:
        source = saved_source(cell)
        length += len(source)
        for picture in PASTED_PICTURE.finditer(source):
            length -= picture.end() - picture.start()
    if length > MAX_TEXT:
        raise UnreadableError(f"{name} has more than {MAX_TEXT // MB} MB of text in its cells")
