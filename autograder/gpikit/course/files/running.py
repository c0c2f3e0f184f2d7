"""Running an assignment's files, so that an error gets its file, its line and its cause."""

import ast
import contextlib
import inspect
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ...common.errors import KitError
from ...common.files import MB
from ...questions.draws import UnfitError
from .given import GIVEN, Given

MOST_BYTES = MB
MOST_SECONDS = 60


def complaint(path: Path, line: int | None, cause: str) -> KitError:
    """Return the error for something that is wrong in a file."""
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    place = f"{path}, line {line}" if line else str(path)
    if not cause.endswith((".", "?")):
        cause += "."
    return KitError(f"{place}: {cause}")


def text_of(path: Path) -> str:
    """Return the text of one of an assignment's files, or raise KitError."""
    if path.stat().st_size > MOST_BYTES:
        raise complaint(path, None, f"it is over {MOST_BYTES // MB} MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise complaint(path, None, "it is not UTF-8 text. Save it as UTF-8") from None


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError in a block that computes for too long. Only the main thread can."""

    def time_up(*_: object) -> NoReturn:
        raise TimeoutError(f"it was still running after {seconds:g} seconds")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGPROF, time_up)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)  # it repeats, in case the code catches it
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@contextlib.contextmanager
def blaming(path: Path, line: int | None = None, doing: str = "") -> Iterator[None]:
    """Turn any failure of the block into a KitError about this file.

    The error names the last line of the file that was running, or else `line`.
    """
    try:
        with time_limit(MOST_SECONDS), contextlib.redirect_stdout(sys.stderr):
            yield
    except (KitError, UnfitError):
        raise
    except (Exception, SystemExit) as error:
        lines = _lines_to_blame(error, path)
        cause = _message_of(error)
        # A plain ValueError from outside the file is the kit's own, and needs no name.
        if lines or type(error) is not ValueError:
            cause = f"{type(error).__name__}: {cause}"
        if lines:
            line = lines[-1]
        raise complaint(path, line, doing + cause + _on_a_missing_file(error, path)) from None


def _lines_to_blame(error: BaseException, path: Path) -> list[int | None]:
    """Return the lines of this file that led to the error, the innermost last."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    if getattr(error, "filename", None) == str(path):  # a syntax error has no frame there
        lines.append(getattr(error, "lineno", None))
    return lines


def _message_of(error: BaseException) -> str:
    """Return an error's message, without the place that Python's or Jinja's parser adds."""
    for attribute in ("msg", "message"):
        message = getattr(error, attribute, None)
        if message:
            return str(message)
    return str(error)


def _on_a_missing_file(error: BaseException, path: Path) -> str:
    """Return advice if the file that was not found is the assignment's, but not in given/."""
    if isinstance(error, ModuleNotFoundError):
        name = f"{error.name}.py"
    elif isinstance(error, FileNotFoundError):
        # NumPy's loaders name the file only in their message.
        missing = error.filename or str(error).removesuffix(" not found.")
        name = Path(str(missing)).name
    else:
        return ""
    if (path.parent / name).is_file() or (path.parent.parent / name).is_file():
        return f". Move {name} into the assignment's folder {GIVEN}/, which students get too"
    return ""


def run(
    path: Path, graded: Mapping[str, Any], given: Given, tree: ast.Module | None = None
) -> dict[str, Any]:
    """Return the names that a file defines. It finds the `graded` ones as if it imported them."""
    namespace = {**graded, "__name__": __name__, "__file__": str(path)}
    source = tree or text_of(path)
    with blaming(path), given.at_hand():
        exec(compile(source, str(path), "exec", dont_inherit=True), namespace)
    return namespace


def called_with(function: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Call a function with those of the offered values that it names.

    One whose first parameter has any other name gets `rng` there.
    """
    parameters = inspect.signature(function).parameters
    named = {name: offered[name] for name in parameters if name in offered}
    first = next(iter(parameters), None)
    if first is None or first in named or "rng" not in offered:
        return function(**named)
    named.pop("rng", None)
    return function(offered["rng"], **named)


def number(path: Path, line: int | None, key: str, value: Any) -> float:
    """Return a setting that is a number of points, of minutes or the like."""
    with contextlib.suppress(TypeError, ValueError):
        found = float(value)
        if 0 <= found <= 100_000 and found == round(found, 2):
            return found
    why = f"{key} must be a number from 0, with two decimals at most, not {value!r}"
    raise complaint(path, line, why)
