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

from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import failure, is_same

from .. import wire
from .connection import Connection
from .packing import Packer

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
        self.packer = Packer(given, self.ask)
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
            states = [self.packer.pack(argument) for argument in captured]
            self.line.send(wire.encode([ASK, target, operation, packed, states]))
            kind, *reply = self._next_reply()
        finally:
            self.depth -= 1
        self.after_an_exchange()
        if kind == RAISE:
            raise self._error(target, *reply)
        places = [*_places(operation, arguments), *captured]
        with self._in_a_reply(places, self.packer.remotes, self.captured_there):
            packed_result, changed = reply
            for place, state in changed.items():
                self.packer.unpack(state, places[place])
            result = self.packer.unpack(packed_result)[0]
        if changed:
            self.may_have_changed()
        befores = [*_places(operation, packed), *states]
        self._asked([*places, result], _states_after(befores, changed, packed_result))
        return result

    def may_have_changed(self) -> None:
        """Note that a value of this side's may have changed in place."""

    def _asked(self, values: list[Any], states: list[Any]) -> None:
        """Note the arguments and the result of a request of this side's, as they crossed."""

    def _answered(self, values: list[Any], states: list[Any]) -> None:
        """Note the same of a request of the other side's."""

    def serve(self) -> NoReturn:
        """Answer requests until the process is killed."""
        while True:
            self._next_reply()

    def _next_reply(self) -> Sequence[Any]:
        """Return the next message that is no request, and answer those that come before it."""
        while True:
            message: Sequence[Any] = wire.decode(self.line.receive())
            if message[0] != ASK:
                return message
            self.line.send(wire.encode(self._answer(*message[1:])))

    def _answer(
        self, target: str | int, operation: str, packed: list[Any], states: list[Any]
    ) -> list[Any]:
        """Do what the other side asks, and return the reply."""
        try:
            arguments = [self.packer.unpack(argument) for argument in packed]
            captured = self.captured_here.get(target, [])
            for state, argument in zip(states, captured, strict=True):
                self._catch_up(argument, state)
            subject = self.lent[target] if isinstance(target, str) else self.packer.mine[target]
            if operation not in self.operations:
                raise AttributeError("the staff's objects cannot be looked into")
            result = self.operations[operation](subject, *arguments)
            places = [*_places(operation, arguments), *captured]
            with self._in_a_reply(places, self.packer.mine, self.captured_here):
                befores = [*_places(operation, packed), *states]
                changed = self._changes(places, befores)
                packed_result = self.packer.pack([result])
            self._answered([*places, result], _states_after(befores, changed, packed_result))
            return [RETURN, packed_result, changed]
        except Exception as error:
            return self._raised(error)

    def _catch_up(self, argument: Any, state: Any) -> None:
        """Give an argument that an object holds on to the state that it has on the other side."""
        self.packer.unpack(state, argument)

    def _raised(self, error: BaseException) -> list[Any]:
        """Return the reply that tells the other side of an exception."""
        outcome = failure(error)
        name = "ValueError" if outcome.refused else outcome.error
        return [RAISE, name, outcome.message]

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

    def _changes(self, arguments: Sequence[Any], befores: Sequence[Any]) -> dict[int, Any]:
        """Return the new state of each argument that has changed, by its place."""
        changed = {}
        for place, (argument, before) in enumerate(zip(arguments, befores, strict=True)):
            if type(argument) not in SCALARS and id(argument) not in self.packer.handles:
                after = self.packer.pack(argument)
                if not is_same(before, after):
                    changed[place] = after
        return changed

    @contextlib.contextmanager
    def _in_a_reply(
        self, arguments: list[Any], objects: dict[int, Any], captured: dict[Any, list[Any]]
    ) -> Iterator[None]:
        """Let a reply refer to its call's arguments, and note them for each new object in it.

        Such an object, a policy that closes over a table for example, must see later changes.
        """
        known = len(objects)
        self.packer.arguments = arguments
        try:
            yield
        finally:
            self.packer.arguments = ()
        new_handles = itertools.islice(reversed(objects), len(objects) - known)
        for handle in new_handles:
            captured[handle] = arguments


def _states_after(befores: list[Any], changed: dict[int, Any], result: list[Any]) -> list[Any]:
    """Return the packed state of each argument after a request, and then that of its result."""
    return [changed.get(place, before) for place, before in enumerate(befores)] + result[:1]


def _places(operation: str, arguments: Sequence[Any]) -> list[Any]:
    """Return the arguments of a call in one list. No other operation changes what it is given."""
    if operation != "call":
        return []
    return [*arguments[0], *arguments[1].values()]
