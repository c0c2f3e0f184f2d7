"""The conversation between a student's process and the one that has the staff's functions.

Either side may ask the other to do something, and while it waits it answers requests in its turn.
That is how a staff's function can call back a student's policy, or step their environment.
"""

import builtins
import contextlib
import itertools
import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from gpikit_assignments.coursekit.outcome import failure

from .. import wire
from .connection import Connection
from .packing import Packer, detached, number_and_state

ASK = "ask"
RETURN = "return"
RAISE = "raise"
# What a student's code may do with an object of the staff's. Looking into one would show answers.
WITH_THE_STAFFS: dict[str, Callable[..., Any]] = {
    "call": lambda function, given, named: function(*given, **named),
    "iter": iter,
    "next": next,
    "bool": bool,
}
WITH_A_STUDENTS: dict[str, Callable[..., Any]] = WITH_THE_STAFFS | {
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "contains": operator.contains,
    "len": len,
}


class Peer:
    """One side of that conversation."""

    def __init__(
        self, line: Connection, given: Collection[str], lent: Mapping[str, Any] | None = None
    ) -> None:
        """The side that has the staff's functions names them in `lent`."""
        self.line = line
        self.packer = Packer(given, self.ask, is_the_staffs=lent is not None)
        self.lent = lent or {}
        self.operations = WITH_A_STUDENTS if lent is None else WITH_THE_STAFFS
        # By the handle of an object that a call returned, the arguments that it may hold on to.
        self.captured_here: dict[Any, list[Any]] = {}
        self.captured_there: dict[Any, list[Any]] = {}
        self.depth = 0  # of open exchanges. To cut one short would leave the line out of step.
        self.after_an_exchange: Callable[[], None] = lambda: None

    def ask(self, target: str | int, operation: str, *arguments: Any) -> Any:
        """Have the other side do something with a lent function, or with the object of a handle.

        What it changes in the arguments is changed here too.
        """
        captured = self.captured_there.get(target, [])
        self.depth += 1
        try:
            packed = [self.packer.pack(argument) for argument in arguments]
            ours = self.packer.changes_in([*captured, *self._watched()])
            self.line.send(wire.encode([ASK, target, operation, packed, ours]))
            kind, theirs, *reply = self._next_reply()
        finally:
            self.depth -= 1
        places = _places(operation, arguments)
        with _capturing([*places, *captured], self.packer.remotes, self.captured_there):
            self.packer.take(theirs)
            result = self.packer.unpack(reply[0]) if kind == RETURN else None
        self.after_an_exchange()
        if kind == RAISE:
            raise self._error(target, *reply)
        self._crossed([*places, result], [*_places(operation, packed), *reply])
        return result

    def _watched(self) -> list[Any]:
        """Return further values whose changes go along with each message."""
        return []

    def _changes(self, arguments: list[Any], captured: list[Any]) -> list[Any]:
        """Return the packed state of all that a request of the other side's has changed."""
        each_once = {}
        for value in arguments + captured + self._watched():
            each_once[id(value)] = value
        return self.packer.changes_in(each_once.values())

    def _crossed(self, values: list[Any], states: list[Any]) -> None:
        """Note the arguments and the result of a request, and their packed states."""

    def serve(self) -> NoReturn:
        """Answer requests until the process is killed."""
        while True:
            self._next_reply()

    def _next_reply(self) -> Sequence[Any]:
        """Return the next message that is no request, and answer those that come before it."""
        while True:
            message: Sequence[Any] = detached(wire.decode(self.line.receive()))
            if message[0] != ASK:
                return message
            self.line.send(wire.encode(self._answer(*message[1:])))

    def _answer(
        self, target: str | int, operation: str, packed: list[Any], theirs: list[Any]
    ) -> list[Any]:
        """Do what the other side asks, and return the reply."""
        captured = self.captured_here.get(target, [])
        places: list[Any] = []
        try:
            arguments = [self.packer.unpack(argument) for argument in packed]
            places = _places(operation, arguments)
            self.packer.take(theirs)
            subject = self.lent[target] if isinstance(target, str) else self.packer.mine[target]
            if operation not in self.operations:
                raise AttributeError("the staff's objects cannot be looked into")
            result = self.operations[operation](subject, *arguments)
            with _capturing([*places, *captured], self.packer.mine, self.captured_here):
                ours = self._changes(places, captured)
                packed_result = self._packed_result(result)
            self._crossed([*places, result], [*_places(operation, packed), packed_result])
            return [RETURN, ours, packed_result]
        except Exception as error:
            name, message = self._raised(error)
        # What was changed before the exception stays changed.
        return [RAISE, self._changes(places, captured), name, message]

    def _packed_result(self, result: Any) -> Any:
        if not self.lent:
            return self.packer.pack(result)
        # The caller may change what a staff's function returns, even if that function keeps it.
        with self.packer.identities.only_in_passing():
            return self.packer.pack(result)

    def _raised(self, error: BaseException) -> tuple[str, str]:
        """Return the kind and the message of an exception, for the other side."""
        outcome = failure(error)
        name = "ValueError" if outcome.refused else outcome.error
        return name, outcome.message

    def _error(self, target: str | int, name: str, message: str) -> Exception:
        """Return the exception to raise here for one that was raised on the other side."""
        kind = getattr(builtins, name, None)
        if not isinstance(kind, type) or not issubclass(kind, Exception):
            kind = RuntimeError
        if isinstance(target, int):
            return kind(message)
        # What goes wrong in the staff's function is no obstacle to running the student's code.
        if issubclass(kind, ImportError | OSError | EOFError | NotImplementedError):
            kind = RuntimeError
        return kind(f"the staff's {target} says: {message}")


@contextlib.contextmanager
def _capturing(
    arguments: list[Any], objects: dict[int, Any], captured: dict[Any, list[Any]]
) -> Iterator[None]:
    """Note a call's arguments for each new object in its reply.

    Such an object, a policy that closes over a table for example, must see later changes.
    """
    known = len(objects)
    yield
    new_handles = itertools.islice(reversed(objects), len(objects) - known)
    for handle in new_handles:
        captured[handle] = arguments


def _places(operation: str, arguments: Sequence[Any]) -> list[Any]:
    """Return the arguments of a call in one list. No other operation changes what it is given."""
    if operation != "call":
        return []
    return [*arguments[0], *number_and_state(arguments[1])[1].values()]
