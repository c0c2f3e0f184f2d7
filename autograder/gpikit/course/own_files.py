"""Running an instructor's files, so that a slip gets its file, its line and its cause."""

import contextlib
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ..common.errors import KitError
from ..common.files import MB

MOST_BYTES, MOST_SECONDS = MB, 60


def slip(path: Path, line: int | None, cause: str) -> KitError:
    name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return KitError(f"{name}{f', line {line}' if line else ''}: {cause.rstrip('.')}.")


def text_of(path: Path) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise slip(path, None, f"it is over {MOST_BYTES // MB} MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise slip(path, None, "it is not UTF-8 text. Save it as UTF-8") from None


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def time_up(*_: object) -> NoReturn:
        raise TimeoutError(f"it was still running after {seconds:g} seconds")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGPROF, time_up)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@contextlib.contextmanager
def blaming(path: Path, line: int | None = None, doing: str = "") -> Iterator[None]:
    """Any failure is put down to the last line of this file that was running, or else to `line`."""
    try:
        with time_limit(MOST_SECONDS), contextlib.redirect_stdout(sys.stderr):
            yield
    except KitError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        cause = getattr(error, "msg", None) or getattr(error, "message", None) or str(error)
        if getattr(error, "filename", None) == str(path):
            lines.append(getattr(error, "lineno", None))
        kind = "" if type(error) is ValueError and not lines else f"{type(error).__name__}: "
        raise slip(path, [line, *lines][-1], f"{doing}{kind}{cause}") from None


def run(path: Path, given: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The names that a file defines. It finds those that are `given` as if it had imported them."""
    namespace = {**given, "__name__": __name__, "__file__": str(path)}
    with blaming(path):
        exec(compile(text_of(path), str(path), "exec", dont_inherit=True), namespace)
    return namespace
