"""The one door to a student's code: make a call, and reduce what happens to plain data."""

import dis
import functools
import linecache
import math
import numbers
import os
import re
import traceback
import types
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from .cases import Labelled
from .experience import recording
from .helpers import HELPERS

MAX_DEPTH = 8
MAX_ITEMS = 200_000
MAX_TEXT = 300  # characters of a message
MAX_BITS = 13_000  # of an integer. Python does not print a much longer one.
GLANCE = 0.1  # of a time limit: enough for plain code, and cheap for code that never ends
ARRAY_ITEMS = 6  # entries of an array, or characters of a string, that count as one item
CELL_PREFIX = "<cell "
STARTS_PROCESSES = ("multiprocessing", "concurrent.futures.process", "subprocess")
# How the loader, and libraries that manage their own memory, say that they got none.
NO_MEMORY = re.compile(r"failed to map segment|(annot|an't) allocate memory|bad_alloc")
Frames = list[tuple[types.FrameType, int]]
# What an array of each kind becomes.
DTYPES = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}


@dataclass(frozen=True)
class Foreign:
    """Stands for a value that is not plain data. Such a value is never compared or copied."""

    description: str


class TimeUp(BaseException):
    """Raised inside a student's code to end it. `except Exception` does not catch it."""


class Ending(StrEnum):
    """How a call ended."""

    RETURNED = "returned"
    RAISED = "raised"
    MISSING = "missing"  # not defined
    STOPPED = "stopped"  # by a limit


class Outcome(NamedTuple):
    """What a call did, in plain data."""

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
    record: Sequence[Any] = ()  # of what it did in a recorded environment

    @property
    def returned(self) -> bool:
        """Whether it ended without an exception."""
        return self.kind is Ending.RETURNED

    @property
    def stopped(self) -> bool:
        """Whether a limit ended it."""
        return self.kind is Ending.STOPPED

    @property
    def timed_out(self) -> bool:
        """Whether a limit on time or steps ended it."""
        return self.error == TimeUp.__name__

    @property
    def is_unwritten(self) -> bool:
        """Whether the function is missing, or is still the handout's stub."""
        return self.kind is Ending.MISSING or self.error == "NotImplementedError"

    @property
    def ends_series(self) -> bool:
        """Whether more calls like this one would only waste time."""
        return self.stopped or self.is_unwritten


DONE = Outcome(Ending.RETURNED)
TIMED_OUT = Outcome(Ending.STOPPED, error=TimeUp.__name__, message="ran out of time")
OUT_OF_MEMORY = Outcome(Ending.STOPPED, error="MemoryError", message="ran out of memory")


def plain(value: Any) -> Any:
    """Return a copy made of plain data alone. Lists, tuples and dicts keep their types."""
    if value is None:
        return None
    try:
        return _Copier().copy(value, 0)
    except OverflowError:
        return Foreign("a value that is far too large or too deeply nested")


class _Copier:
    def __init__(self) -> None:
        self.room = MAX_ITEMS

    def copy(self, item: Any, depth: int) -> Any:
        kind = type(item)
        self._take(1, depth)
        if kind is np.ndarray and item.dtype.kind in DTYPES:
            self._take(item.size // ARRAY_ITEMS, item.ndim)
            return item.astype(DTYPES[item.dtype.kind])
        if kind is tuple or kind is list:
            return kind([self.copy(part, depth + 1) for part in item])
        if item is None or kind is float or kind is bool:
            return item
        if isinstance(item, np.bool_):
            return bool(item)
        if isinstance(item, numbers.Integral):
            if int(item).bit_length() >= MAX_BITS:
                raise OverflowError
            return int(item)
        if isinstance(item, numbers.Real | Decimal):
            return float(item)
        if isinstance(item, str):
            self._take(len(item) // ARRAY_ITEMS, depth)
            return item if kind is str else str.__str__(item)
        return self._converted(item, depth + 1)

    def _converted(self, item: Any, depth: int) -> Any:
        """Return the nearest plain data to a library's container."""
        if type(item) is np.ndarray:
            return self.copy(item.tolist(), depth)
        if is_missing(item):
            return math.nan
        axes = labels_of(item)
        if axes:
            return Labelled(self.copy(np.asarray(item), depth), self.copy(axes, depth))
        if hasattr(type(item), "__array__") and not isinstance(item, np.generic):
            return self.copy(np.asarray(item), depth)
        if isinstance(item, Mapping):
            return {self.copy(key, depth): self.copy(part, depth) for key, part in item.items()}
        if isinstance(item, Sequence | ValuesView):
            parts = [self.copy(part, depth) for part in item]
            return tuple(parts) if isinstance(item, tuple) else parts
        noun = "an iterator" if isinstance(item, Iterator) else f"a {type(item).__name__} object"
        return Foreign(printable(noun))

    def _take(self, items: int, depth: int) -> None:
        self.room -= items
        if self.room < 0 or depth > MAX_DEPTH:
            raise OverflowError


def is_missing(value: Any) -> bool:
    """Return whether it is pandas's NA, which its nullable dtypes have in place of NaN."""
    return type(value).__name__ == "NAType"


def labels_of(value: Any) -> list[list[Any]]:
    """Return the labels on each axis of a Series or a table. Anything else has no axes."""
    is_pandas = any(kind.__module__.startswith("pandas") for kind in type(value).__mro__)
    if not is_pandas or not hasattr(value, "axes"):
        return []
    return [[_label(label) for label in axis.tolist()] for axis in value.axes]


def _label(label: Any) -> Any:
    """Return a label as plain data. One such as a date, or a missing one, becomes its text."""
    if isinstance(label, tuple):
        return tuple(map(_label, label))
    is_plain = type(label) in (int, bool, str) or (type(label) is float and not math.isnan(label))
    return label if is_plain else str(label)


def printable(text: str) -> str:
    """Return a student's text, short enough to show and unable to steer a terminal."""
    if len(text) <= MAX_TEXT and text.isprintable():
        return str(text)
    kept = "".join(c if c.isprintable() else " " for c in text[:MAX_TEXT])
    return f"{kept}..." if len(text) > MAX_TEXT else kept


def is_same(before: Any, after: Any) -> bool:
    """Return whether an argument is exactly as it was, in type and in every bit."""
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


def defined_by(source: str, name: str) -> Callable[..., Any]:
    """Return a function of the staff's that comes as source, such as `call`."""
    function: Callable[..., Any] = names_defined_by(source)[name]
    return function


def names_defined_by(source: str) -> dict[str, Any]:
    """Return all that some source of the staff's defines."""
    # The files beside the notebook, which it may import, are those of the current folder.
    return _defined_in(os.getcwd(), source)


@functools.lru_cache(maxsize=256)
def _defined_in(folder: str, source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": __name__, "np": np, **HELPERS}
    exec(compile(source, "<staff>", "exec", dont_inherit=True), namespace)
    return namespace


def observe(
    namespace: Mapping[str, Any], name: str, arguments: Sequence[Any] | None, call: str = ""
) -> Outcome:
    """Call a function with copies of the arguments or, without arguments, read a variable.

    `call` is the source of a function that tries it in its own way. That may change the copies.
    """
    found = namespace.get(name, ...)
    if found is ...:
        return Outcome(Ending.MISSING, message="is still `...`" if name in namespace else "")
    given = [_copied(argument) for argument in arguments or ()]
    try:
        record: Sequence[Any] = ()
        if call:
            with recording() as present:
                value = defined_by(call, "call")(found, *given)
            record = present.record
        elif arguments is None:
            value = found
        else:
            value = found(*given)
        outcome = Outcome(Ending.RETURNED, plain(value), type(value).__name__, record=record)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome = failure(error)
    for position, (before, after) in enumerate(zip(arguments or (), given, strict=True)):
        if not call and before is not after and not is_same(before, after):
            return outcome._replace(changed=position)
    return outcome


def failure(error: BaseException) -> Outcome:
    """Return the outcome of a call that raised this, with its place in the student's code."""
    frames = list(traceback.walk_tb(error.__traceback__))
    where = printable(_innermost_place(frames))
    if isinstance(error, TimeUp):
        return TIMED_OUT._replace(where=printable(_still_running(frames)))
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY._replace(where=where)
    try:
        message = printable(str(error))
    except Exception:
        message = ""
    return Outcome(
        Ending.RAISED,
        error=printable(type(error).__name__),
        message=message,
        where=where,
        # A singular matrix is a ValueError too, but it is an accident and no validation.
        refused=isinstance(error, ValueError) and not isinstance(error, np.linalg.LinAlgError),
        deliberate=_is_the_students_raise(frames),
        obstacle=_obstacle(error, message, frames),
    )


def _innermost_place(frames: Frames) -> str:
    for frame, line in reversed(frames):
        place = _place(frame.f_code.co_filename, line)
        if place:
            return place
    return ""


def _is_the_students_raise(frames: Frames) -> bool:
    if not _innermost_place(frames[-1:]):
        return False
    last, _ = frames[-1]
    return dis.opname[last.f_code.co_code[last.f_lasti]] == "RAISE_VARARGS"


def _still_running(frames: Frames) -> str:
    """Return the outermost loop of the function that was called.

    Where within that it happened to be stopped is mere luck.
    """
    own = [(frame.f_code, line) for frame, line in frames if _place(frame.f_code.co_filename, line)]
    if not own:
        return ""
    in_functions = [(code, line) for code, line in own if code.co_name != "<module>"]
    code, line = (in_functions or own)[0]
    return _place(code.co_filename, _outermost_loop(code, line))


def _outermost_loop(code: types.CodeType, line: int) -> int:
    """Return the first line of the outermost loop round this line, going by indentation."""
    least_indent = math.inf
    for number in range(line or 0, code.co_firstlineno - 1, -1):
        text = linecache.getline(code.co_filename, number)
        statement = text.lstrip()
        indent = len(text) - len(statement)
        if statement and not statement.startswith("#") and indent < least_indent:
            least_indent = indent
            if statement.startswith(("while", "for ")):
                line = number
    return line


def _obstacle(error: BaseException, message: str, frames: Frames) -> str:
    """Return what kept the code from running here, though it may run on the student's machine."""
    for frame, _ in frames:
        if str(frame.f_globals.get("__name__")).startswith(STARTS_PROCESSES):
            return "another process, which the grader does not start"
    if isinstance(error, ImportError | OSError | RuntimeError) and NO_MEMORY.search(message):
        return "more memory than the limit `memory_mb` allows"
    other_version = isinstance(error, AttributeError) and (
        isinstance(error.obj, types.ModuleType) or message.startswith("module ")
    )
    if isinstance(error, AttributeError) and hasattr(error.obj, error.name or ""):
        other_version = False  # a test had taken it away, to forbid it
    if other_version or isinstance(error, ImportError | OSError | EOFError):
        return printable(f"{type(error).__name__}: {message}")
    return ""


def _place(filename: str, line: int) -> str:
    """Return where this is in the student's own code, or nothing if it lies in a library."""
    if filename.startswith(CELL_PREFIX):
        place = f"{filename[1:-1]}, line {line}"
    elif "ipykernel_" in filename or filename.startswith("<ipython-input"):
        place = f"line {line} of its cell"
    elif filename.endswith(".py") and os.path.dirname(filename) == os.getcwd():
        place = f"{os.path.basename(filename)}, line {line}"
    else:
        return ""
    return f"{place}: {linecache.getline(filename, line or 0).strip()}"
