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
    """The staff's version of a function or a class, with the habits of the student's own.

    A right caller may rely on those habits. If the student's own version is faulty too, then
    without them the caller fails with both versions, and one fault costs marks twice. They are:

    - its parameter names, and lists where the staff's version takes arrays;
    - the `container` that it returns, as in `while policy != old`;
    - what it returns where no result is asked for, as in `assert check(P)` or `P = check(P)`;
    - an option such as `return_q=True`.
    """

    def __init__(self, peer: Peer, loan: Borrow) -> None:
        self.peer = peer
        self.loan = loan
        self.name = loan.name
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
        namespace[self.name] = self.replacement
        self.own = own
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
        result = self._ask_the_staff(given, named)
        passed = dict(zip(self.own_parameters, given, strict=False)) | named
        # Only the student's own version knows what more an option such as `return_q` gives.
        for name, value in passed.items():
            if value is True and WANTS_MORE.match(name) and name not in self.loan.parameters:
                return _extended(result, self.own(*given, **named))
        return result

    def _ask_the_staff(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if not self.loan.takes_any_number:
            given = given[: len(self.loan.parameters)]
        given = tuple(self._as_expected(place, value) for place, value in enumerate(given))
        if self.loan.takes_any_number:
            keywords = named
        else:
            keywords = self._under_the_staffs_names(named, first_place=len(given))
        result = self.peer.ask(self.name, "call", given, keywords)
        if result is None:
            return self._in_place_of_none(given, named)
        return self._in_its_container(result)

    def _under_the_staffs_names(self, named: dict[str, Any], first_place: int) -> dict[str, Any]:
        """Return the keyword arguments, renamed by their places. Unknown ones are dropped."""
        keywords = {}
        for place in range(first_place, len(self.loan.parameters)):
            name = self.loan.parameters[place]
            own_name = self.own_parameters[place] if place < len(self.own_parameters) else name
            if own_name in named:
                keywords[name] = self._as_expected(place, named[own_name])
            elif name in named:
                keywords[name] = self._as_expected(place, named[name])
        return keywords

    def _in_place_of_none(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """Return what the student's version would, where the staff's returns nothing."""
        if isinstance(self.usual, np.ndarray):
            return given[0]  # a validator that hands back an array hands back what it was given
        if not self.loan.may_return_an_argument:
            return self.usual
        for place in self._places_that_it_returns(given, named):
            if place < len(given):
                return given[place]
        return None

    def _in_its_container(self, result: Any) -> Any:
        """Return an array as a list or a tuple, if the student's version returns one."""
        if isinstance(result, np.ndarray) and result.ndim:
            if self.loan.container == "list":
                return result.tolist()
            if self.loan.container == "tuple":
                return tuple(result.tolist())
        return result

    def _places_that_it_returns(self, given: tuple[Any, ...], named: dict[str, Any]) -> list[int]:
        """Return which arguments the student's version hands back. It is tried once, on copies."""
        if self.returned_places is None:
            self.returned_places = []
            with contextlib.suppress(Exception):
                copies, keywords = copy.deepcopy((given, named))
                result = self.own(*copies, **keywords)
                for place, argument in enumerate(copies):
                    if argument is result:
                        self.returned_places.append(place)
        return self.returned_places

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
    if isinstance(ours, tuple) and len(ours) < len(theirs):
        return ours + theirs[len(ours) :]
    return ours, *theirs[1:]


def _shell(peer: Peer, loan: Borrow) -> type:
    """Return a class whose objects keep their state here, and have the staff's methods."""

    def forwarder(member: str) -> Callable[..., Any]:
        return lambda *given, **named: peer.ask(f"{loan.name}.{member}", "call", given, named)

    assert loan.members is not None
    body: dict[str, Any] = {}
    for member, kind in loan.members.items():
        if kind == "property":
            body[member] = property(forwarder(member))
        elif kind == "static":
            body[member] = staticmethod(forwarder(member))
        else:
            body[member] = forwarder(member)
    shell = type(loan.name, (), body | loan.constants)
    peer.packer.lent[loan.name] = shell
    return shell
