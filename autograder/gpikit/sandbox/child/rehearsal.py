"""Stand-ins for what an experiment defines, which may rest on all the cells before it.

The lender runs the staff's solution up to that experiment. Its functions and classes then stand in
as graded ones do, and its plain data and tables are copied.
"""

import contextlib
import inspect
from collections.abc import Collection, Sequence
from typing import Any

from gpikit_assignments.coursekit.cells import Interpreter

from .. import wire
from ..members import constants_of, members_of
from ..messages import Borrow, Rehearse
from .exact_packing import ExactPacker
from .peer import Peer
from .stand_in import StandIn

DESCRIBE = "\0describe"  # the lent function that says what a name stands for


class Rehearsal:
    """The lender's side: the staff's solution, and what has been kept of it."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.code: dict[str, Any] = {}  # functions and classes, by name
        self.described: dict[str, dict[str, Any]] = {}  # all that can be lent, by name

    def run(self, request: Rehearse) -> None:
        """Run a cell. A statement that fails is passed over, as it is in a student's notebook."""
        with contextlib.suppress(SyntaxError):
            for statement in self.interpreter.parse(0, request.source):
                self.interpreter.run(0, statement)
        for name in request.names:
            if name in self.interpreter.namespace:
                self._keep(name, self.interpreter.namespace[name], request.given)

    def _keep(self, name: str, value: Any, given: Collection[str]) -> None:
        if inspect.isfunction(value) and value.__module__ == "__main__":
            self.code[name] = value
            self.described[name] = {"members": None, "constants": {}}
        elif inspect.isclass(value) and value.__module__ == "__main__":
            self.code[name] = value
            members = {member.name: member.kind for member in members_of(value)}
            self.described[name] = {"members": members, "constants": constants_of(value)}
        else:
            packer = ExactPacker(given, _unreachable)
            packed = packer.pack(value)
            if not packer.mine:  # so no part of it has to stay here
                self.described[name] = {"copy": wire.encode(packed).hex()}


def take(lender: Peer, names: Sequence[str], namespace: dict[str, Any]) -> None:
    """Put the staff's versions of these names into a student's notebook."""
    for name in names:
        described = lender.ask(DESCRIBE, "call", (name,), {})
        if described is None:
            continue
        if "copy" in described:
            packed = wire.decode(bytes.fromhex(described["copy"]))
            namespace[name] = ExactPacker(lender.packer.given, _unreachable).unpack(packed)
            continue
        loan = Borrow(
            name=name,
            parameters=[],
            takes_any_number=True,
            arrays=[],
            container="",
            usual=wire.encode(None),
            may_return_an_argument=False,
            members=described["members"],
            constants=described["constants"],
            given=list(lender.packer.given),
        )
        StandIn(lender, loan).install(namespace)


def _unreachable(*_: Any) -> None:
    raise TypeError("a copy holds no object of the other side's")
