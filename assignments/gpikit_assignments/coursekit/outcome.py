"""The one door to a student's code: make a call, and reduce what happens to plain data."""

import dis
import linecache
import numbers
import os
import traceback
import types
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

MAX_DEPTH = 8
MAX_ITEMS = 200_000
MAX_TEXT = 300
GLANCE = 0.1  # of a time limit: enough for plain code, and cheap for code that never ends
ARRAY_ITEMS = 6  # entries of an array that count as one item
CELL_PREFIX = "<cell "
STARTS_PROCESSES = ("multiprocessing", "concurrent.futures.process", "subprocess")
Frames = list[tuple[types.FrameType, int]]
_FLOAT, _INT = np.dtype(np.float64), np.dtype(np.int64)


@dataclass(frozen=True)
class Foreign:
    """Stands for a value that is not plain data. Such a value is never compared or copied."""

    description: str


class TimeUp(BaseException):
    """Raised inside a student's code to end it. `except Exception` does not catch it."""


class Ending(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    MISSING = "missing"  # not defined
    STOPPED = "stopped"  # by a limit


class Outcome(NamedTuple):
    kind: Ending
    value: Any = None
    container: str = ""  # the type that the value had
    error: str = ""  # the exception's class
    message: str = ""
    where: str = ""
    refused: bool = False  # a ValueError
    deliberate: bool = False  # from the student's own `raise`
    changed: int = -1  # the position of an argument that the call altered
    obstacle: str = ""  # what the code needed and this machine lacks, such as a library
    steps: int = 0  # where they were counted

    @property
    def returned(self) -> bool:
        return self.kind is Ending.RETURNED

    @property
    def stopped(self) -> bool:
        return self.kind is Ending.STOPPED

    @property
    def timed_out(self) -> bool:
        return self.error == TimeUp.__name__

    @property
    def is_unwritten(self) -> bool:
        return self.kind is Ending.MISSING or self.error == "NotImplementedError"

    @property
    def ends_series(self) -> bool:
        """Whether more calls like this one would only waste time."""
        return self.stopped or self.is_unwritten


DONE = Outcome(Ending.RETURNED)
TIMED_OUT = Outcome(Ending.STOPPED, error=TimeUp.__name__, message="ran out of time")
OUT_OF_MEMORY = Outcome(Ending.STOPPED, error="MemoryError", message="ran out of memory")


def plain(value: Any) -> Any:
    """A copy made of None, numbers, short strings, lists and numeric arrays."""
    if value is None:
        return None
    room = MAX_ITEMS

    def copy(item: Any, depth: int) -> Any:
        nonlocal room
        kind = type(item)
        room -= 1
        if room < 0 or depth > MAX_DEPTH:
            raise OverflowError
        if kind is np.ndarray and item.dtype.kind in "biuf":
            room -= item.size // ARRAY_ITEMS
            if room < 0 or item.ndim > MAX_DEPTH:
                raise OverflowError
            return item.astype(_FLOAT if item.dtype.kind == "f" else _INT)
        if kind is tuple or kind is list:
            return [copy(part, depth + 1) for part in item]
        if item is None or kind is float:
            return item
        if isinstance(item, numbers.Integral | np.bool_):
            return int(item) if abs(int(item)) < 2**63 else float(item)
        if isinstance(item, numbers.Real | Decimal):
            return float(item)
        if isinstance(item, str):
            return printable(item)
        if kind is np.ndarray:
            return copy(item.tolist(), depth + 1)
        if hasattr(kind, "__array__") and not isinstance(item, np.generic):
            return copy(np.asarray(item), depth + 1)
        if isinstance(item, Sequence | ValuesView):
            return [copy(part, depth + 1) for part in item]
        noun = "an iterator" if isinstance(item, Iterator) else f"a {kind.__name__} object"
        return Foreign(printable(noun))

    try:
        return copy(value, 0)
    except OverflowError:
        return Foreign("a value that is far too large or too deeply nested")


def printable(text: str) -> str:
    if len(text) <= MAX_TEXT and text.isprintable():
        return str(text)
    kept = "".join(c if c.isprintable() else " " for c in text[:MAX_TEXT])
    return kept + "..." * (len(text) > MAX_TEXT)


def is_same(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        return bool(before.shape == after.shape and before.tobytes() == after.tobytes())
    if isinstance(before, dict):
        return is_same(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple):
        return len(before) == len(after) and all(map(is_same, before, after))
    return before is after or bool(before == after)


def _copied(argument: Any) -> Any:
    if type(argument) is np.ndarray:
        return argument.copy()
    return argument if type(argument) in (int, float) else deepcopy(argument)


def observe(namespace: Mapping[str, Any], name: str, arguments: Sequence[Any] | None) -> Outcome:
    """Call a function with copies of the arguments or, without arguments, read a variable."""
    found = namespace.get(name, ...)
    if found is ...:
        return Outcome(Ending.MISSING, message="is still `...`" if name in namespace else "")
    given = [_copied(argument) for argument in arguments or ()]
    try:
        value = found if arguments is None else found(*given)
        outcome = Outcome(Ending.RETURNED, plain(value), type(value).__name__)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome = failure(error)
    for position, (before, after) in enumerate(zip(arguments or (), given, strict=True)):
        if before is not after and not is_same(before, after):
            return outcome._replace(changed=position)
    return outcome


def failure(error: BaseException) -> Outcome:
    frames = list(traceback.walk_tb(error.__traceback__))
    places = (_place(frame.f_code.co_filename, line) for frame, line in reversed(frames))
    last_place = next(places, "")
    where = printable(last_place or next(filter(None, places), ""))
    if isinstance(error, TimeUp):
        return TIMED_OUT._replace(where=printable(_still_running(frames)))
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY._replace(where=where)
    try:
        message = printable(str(error))
    except Exception:
        message = ""
    last = frames[-1][0] if last_place else None
    return Outcome(
        Ending.RAISED,
        error=printable(type(error).__name__),
        message=message,
        where=where,
        # A singular matrix is a ValueError too, but it is an accident and no validation.
        refused=isinstance(error, ValueError) and not isinstance(error, np.linalg.LinAlgError),
        deliberate=last is not None
        and dis.opname[last.f_code.co_code[last.f_lasti]] == "RAISE_VARARGS",
        obstacle=_obstacle(error, message, frames),
    )


def _still_running(frames: Frames) -> str:
    """The outermost loop of the function that was called. Where it happened to be is mere luck."""
    own = [(frame.f_code, line) for frame, line in frames if _place(frame.f_code.co_filename, line)]
    for code, line in [(code, line) for code, line in own if code.co_name != "<module>"] or own:
        depth = 10**6
        for number in range(line or 0, code.co_firstlineno - 1, -1):
            text = linecache.getline(code.co_filename, number)
            indent = len(text) - len(text.lstrip())
            if text.strip() and not text.lstrip().startswith("#") and indent < depth:
                depth = indent
                line = number if text.lstrip().startswith(("while", "for ")) else line
        return _place(code.co_filename, line)
    return ""


def _obstacle(error: BaseException, message: str, frames: Frames) -> str:
    """What kept the code from running here, where it may well have run on the student's machine."""
    modules = (frame.f_globals.get("__name__") for frame, _ in frames)
    if any(str(name).startswith(STARTS_PROCESSES) for name in modules):
        return "another process, which the grader does not start"
    other_version = isinstance(error, AttributeError) and (
        isinstance(error.obj, types.ModuleType) or message.startswith("module ")
    )
    if other_version or isinstance(error, ImportError | OSError | EOFError):
        return printable(f"{type(error).__name__}: {message}")
    return ""


def _place(filename: str, line: int) -> str:
    """Where this is in the student's own code, or nothing if it lies in a library."""
    if filename.startswith(CELL_PREFIX):
        place = f"{filename[1:-1]}, line {line}"
    elif "ipykernel_" in filename or filename.startswith("<ipython-input"):
        place = f"line {line} of its cell"
    elif filename.endswith(".py") and os.path.dirname(filename) == os.getcwd():
        place = f"{os.path.basename(filename)}, line {line}"
    else:
        return ""
    return f"{place}: {linecache.getline(filename, line or 0).strip()}"
