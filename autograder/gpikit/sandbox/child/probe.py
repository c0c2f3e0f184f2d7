"""Calls of edited code, measured in steps, which unlike seconds are the same on every run."""

import functools
import os
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from gpikit_assignments.coursekit.cells import FLAGS
from gpikit_assignments.coursekit.outcome import CELL_PREFIX, Outcome, TimeUp

LIBRARY_CALL = 3  # steps; a line of the student's is one
FILENAME = f"{CELL_PREFIX}0>"


@functools.lru_cache(maxsize=64)
def _compiled(source: str) -> CodeType:
    code: CodeType = compile(source, FILENAME, "exec", FLAGS)
    return code


def define(module: str, source: str, notebook: dict[str, Any]) -> None:
    """Run a definition in one of the student's modules, and update the notebook's import of it."""
    if module not in sys.modules:
        return
    home = vars(sys.modules[module])
    before = {} if home is notebook else dict(home)
    exec(_compiled(source), home)
    for name, old in before.items():
        if home[name] is not old and notebook.get(name) is old:  # it was imported by name
            notebook[name] = home[name]


def counted(call: Callable[[], Outcome], fuel: int, entered: set[str]) -> Outcome:
    """Make the call, and add the student's functions and classes that it runs to `entered`."""
    steps = 1
    own = (CELL_PREFIX, os.getcwd() + os.sep)  # how the names of the student's files begin

    def on_call(frame: FrameType, *_: object) -> Any:
        nonlocal steps
        if frame.f_code.co_filename.startswith(own):
            entered.add(frame.f_code.co_qualname.partition(".")[0])
            return on_line
        steps += LIBRARY_CALL
        return None

    def on_line(*_: object) -> Any:
        nonlocal steps
        steps += 1
        if steps > fuel:
            raise TimeUp
        return on_line

    sys.settrace(on_call if fuel else None)
    try:
        outcome = call()
    finally:
        sys.settrace(None)
    ran_out_of_fuel = bool(fuel) and steps > fuel
    if outcome.stopped and not ran_out_of_fuel:
        return outcome  # the judge stopped it, so its steps say nothing
    return outcome._replace(steps=steps)
