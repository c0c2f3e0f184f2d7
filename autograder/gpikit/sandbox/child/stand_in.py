"""A function or a class in a student's notebook that passes its calls on to the staff's version.

That version runs in another process, so only its results come here.
"""

import contextlib
import copy
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.compare import as_numbers

from .. import wire
from ..messages import Borrow
from .peer import Peer

WANTS_MORE = re.compile(r"return|with|also|full|get")


class StandIn:
    """It copies the habits of the student's own version, which the callers may rely on: its
    parameter names, the `container` that it returns, and the `usual` result where none is asked."""

    def __init__(self, peer: Peer, loan: Borrow) -> None:
        self.peer, self.loan, self.name = peer, loan, loan.name
        self.usual = wire.decode(loan.usual)
        self.own: Any = None
        self.own_parameters: list[str] = []
        self.returned_places: list[int] | None = None  # until that has been tried
        self.replacement: Any = self if loan.members is None else _shell(peer, loan)

    def install(self, namespace: dict[str, Any]) -> None:
        """Take the place of whatever the notebook has under this name by now."""
        own = namespace.get(self.name)
        if own is self.replacement:
            return
        namespace[self.name], self.own = self.replacement, own
        if isinstance(own, type) and self.replacement is not self:
            # The student's callers may use members that the student has added.
            for name, member in vars(own).items():
                if not name.startswith("__") and not hasattr(self.replacement, name):
                    setattr(self.replacement, name, member)
        with contextlib.suppress(TypeError, ValueError):
            self.own_parameters = list(inspect.signature(own).parameters)  # type: ignore[arg-type]
        # Functions that came from the student's helper file look for it there.
        home = sys.modules.get(getattr(own, "__module__", ""))
        if home and getattr(home, self.name, None) is own:
            setattr(home, self.name, self.replacement)

    def __call__(self, *given: Any, **named: Any) -> Any:
        result = self._staffs(given, named)
        passed = dict(zip(self.own_parameters, given, strict=False)) | named
        # Only the student's own version knows what more an option such as `return_q` gives.
        for name, value in passed.items():
            if value is True and WANTS_MORE.match(name) and name not in self.loan.parameters:
                return _extended(result, self.own(*given, **named))
        return result

    def _staffs(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        loan = self.loan
        if not loan.takes_any_number:
            given = given[: len(loan.parameters)]
        given = tuple(self._as_expected(place, value) for place, value in enumerate(given))
        keywords: dict[str, Any] = {}
        for place, name in list(enumerate(loan.parameters))[len(given) :]:
            for key in (*self.own_parameters[place : place + 1], name):
                if key in named:
                    keywords.setdefault(name, self._as_expected(place, named[key]))
        result = self.peer.ask(
            self.name, "call", given, named if loan.takes_any_number else keywords
        )
        if result is None and isinstance(self.usual, np.ndarray):
            return given[0]  # a validator that hands back an array hands back what it was given
        if result is None and loan.may_return_an_argument:
            returned = self._place_that_it_returns(given, named)
            return None if returned is None else given[returned]
        if result is None:
            return self.usual
        if loan.container in ("list", "tuple") and isinstance(result, np.ndarray) and result.ndim:
            return (list if loan.container == "list" else tuple)(result.tolist())
        return result

    def _place_that_it_returns(self, given: tuple[Any, ...], named: dict[str, Any]) -> int | None:
        """Return which argument the student's version hands back after an update, if any."""
        if self.returned_places is None:
            self.returned_places = []
            with contextlib.suppress(Exception):
                copies, keywords = copy.deepcopy((given, named))
                result = self.own(*copies, **keywords)
                self.returned_places = [n for n, each in enumerate(copies) if each is result]
        return next((n for n in self.returned_places if n < len(given)), None)

    def _as_expected(self, place: int, value: Any) -> Any:
        """Return a list as an array, if the staff's version takes an array there."""
        if place in self.loan.arrays and not isinstance(value, np.ndarray):
            numbers = as_numbers(value)
            if numbers is not None and numbers.ndim:
                return numbers
        return value


def _extended(ours: Any, theirs: Any) -> Any:
    """Return the staff's result, followed by whatever more the student's version returns."""
    if not isinstance(theirs, tuple):
        return ours
    start = ours if isinstance(ours, tuple) and len(ours) < len(theirs) else (ours,)
    return *start, *theirs[len(start) :]


def _shell(peer: Peer, loan: Borrow) -> type:
    """Return a class whose objects keep their state here, and have the staff's methods."""

    def forwarder(member: str) -> Callable[..., Any]:
        return lambda *given, **named: peer.ask(f"{loan.name}.{member}", "call", given, named)

    wrappers: dict[str, Any] = {"property": property, "static": staticmethod}
    body = {}
    for member, kind in (loan.members or {}).items():
        body[member] = wrappers[kind](forwarder(member)) if kind in wrappers else forwarder(member)
    shell = peer.packer.lent[loan.name] = type(loan.name, (), body | dict(loan.constants))
    return shell
