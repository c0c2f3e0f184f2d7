"""A function in a student's notebook that passes its calls on to the staff's version.

That version runs in another process, so only its results come here.
"""

import contextlib
import inspect
import math
import os
import re
import sys
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.compare import as_numbers
from gpikit_assignments.coursekit.outcome import Outcome, plain

from .. import wire
from ..messages import Borrow

WANTS_MORE = re.compile(r"return|with|also|full|get")


class Line:
    """One end of a socket."""

    def __init__(self, fd: int) -> None:
        self.fd, self.reader = fd, os.fdopen(fd, "rb", closefd=False)
        self.busy = False  # an exchange that is cut short would leave the line out of step

    def reply(self, outcome: Outcome) -> None:
        self._send(wire.encode_outcome(outcome))

    def _send(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.fd, data) :]

    def receive(self, most: float = math.inf) -> bytes:
        return wire.read(self.reader, most)

    def ask(self, message: Any) -> Outcome:
        self.busy = True
        try:
            self._send(wire.encode(message))
            return wire.decode_outcome(self.receive(), trusted=True)
        finally:
            self.busy = False


class StandIn:
    """It copies the habits of the student's own version, which the callers may rely on: its
    parameter names, the `container` that it returns, and the `usual` result where none is asked."""

    def __init__(self, line: Line, loan: Borrow) -> None:
        self.line = line
        self.name, self.parameters, self.container, usual = loan
        self.usual = wire.decode(usual)
        self.own: Any = None
        self.signature: inspect.Signature | None = None

    def install(self, namespace: dict[str, Any]) -> None:
        own = namespace.get(self.name)
        if own is self:
            return
        namespace[self.name], self.own = self, own
        with contextlib.suppress(TypeError, ValueError):
            self.signature = inspect.signature(own)  # type: ignore[arg-type]
        # Functions that came from the student's helper file look for it there.
        home = sys.modules.get(getattr(own, "__module__", ""))
        if home and getattr(home, self.name, None) is own:
            setattr(home, self.name, self)

    def __call__(self, *given: Any, **named: Any) -> Any:
        result = self._staffs(given, named)
        own = self.signature.parameters if self.signature else ()
        passed = dict(zip(own, given, strict=False)) | named
        # Only the student's own version knows what more an option such as `return_q` gives.
        if any(value is True and WANTS_MORE.match(name) for name, value in passed.items()):
            theirs = self.own(*given, **named)
            if isinstance(theirs, tuple):
                ours = (
                    result if isinstance(result, tuple) and len(result) < len(theirs) else (result,)
                )
                return *ours, *theirs[len(ours) :]
        return result

    def _staffs(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        arguments = [_as_array(plain(value)) for value in self._in_order(given, named)]
        outcome = self.line.ask([self.name, *arguments])
        if not outcome.returned:
            kind = ValueError if outcome.refused else RuntimeError
            raise kind(f"the staff's {self.name} says: {outcome.message}")
        if outcome.value is None:
            # A validator that hands back an array hands back the one that it was given.
            return arguments[0] if isinstance(self.usual, np.ndarray) else self.usual
        if isinstance(outcome.value, list):
            return tuple(_writable(outcome.value))
        if self.container in ("list", "tuple") and np.ndim(outcome.value):
            return (list if self.container == "list" else tuple)(outcome.value.tolist())
        return _writable(outcome.value)

    def _in_order(self, given: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        values = list(given)
        own = list(self.signature.parameters) if self.signature else []
        for position, name in list(enumerate(self.parameters))[len(given) :]:
            values += [named[key] for key in (*own[position : position + 1], name) if key in named][
                :1
            ]
        return values[: len(self.parameters)]


def _as_array(value: Any) -> Any:
    numbers = as_numbers(value) if isinstance(value, list) else None
    return value if numbers is None else numbers


def _writable(value: Any) -> Any:
    if isinstance(value, list):
        return [_writable(part) for part in value]
    return value.copy() if isinstance(value, np.ndarray) else value
