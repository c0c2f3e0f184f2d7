"""A test runs in a process of its own, the examiner, and reaches the student's over a line.

So a notebook never sees a hidden test, and cannot change what the test's `==` or NumPy mean.
"""

import builtins
import numbers
from collections.abc import Callable, Collection, KeysView, Mapping, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np

from gpikit_assignments.coursekit import testing
from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import DONE, Outcome, failure

from .. import wire
from ..messages import Examine
from .connection import Connection
from .packing import TAG, Packer
from .peer import RAISE, WITH_A_STUDENTS, WITH_THE_STAFFS, Peer
from .remote import Remote

STUDENT = 0  # the handle of the notebook itself
GENERATOR = f"{TAG}9"  # one of NumPy's, by its state
END = "end"  # the message after which the student's process may report to the judge


class _StudentsObject(Remote):
    """A test's view of a student's object. It equals only itself, whatever its class says."""

    def __contains__(self, item: Any) -> bool:
        return any(each == item for each in self)

    def __repr__(self) -> str:
        return f"<your {self._use('kind')}>"

    def __str__(self) -> str:
        return str(self._use("str"))

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, Remote) and bool(self._use("is_class_of", instance))


class _Packer(Packer):
    """This also sends by value what a test would compare, or draw from, in its own process."""

    remote_kind: type[Remote] = _StudentsObject

    def pack(self, value: Any, around: tuple[int, ...] = ()) -> Any:
        """Return plain data that stands for the value."""
        if type(value) in SCALARS or isinstance(value, np.generic | Remote):
            return super().pack(value, around)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, KeysView | ValuesView):
            value = set(value) if isinstance(value, KeysView) else list(value)
        if type(value) is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return GENERATOR, dict(value.bit_generator.state)
        return super().pack(value, around)

    def _unpack_other(self, tag: str, content: tuple[Any, ...], old: Any) -> Any:
        if tag != GENERATOR:
            return super()._unpack_other(tag, content, old)
        generator = old if isinstance(old, np.random.Generator) else np.random.default_rng(0)
        generator.bit_generator.state = content[0]
        return generator


def _if_the_tests_own(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Return an operation that looks only into objects of the test's own classes.

    From a library's object, a chain of attributes could lead to anything in this process.
    """

    def guarded(subject: Any, *arguments: Any) -> Any:
        is_by_name = operation in (getattr, setattr)
        is_private = is_by_name and (type(arguments[0]) is not str or arguments[0].startswith("_"))
        if type(subject).__module__ != testing.MODULE or is_private:
            raise AttributeError(f"a test's {type(subject).__name__} cannot be looked into")
        return operation(subject, *arguments)

    return guarded


class Examiner(Peer):
    """This is the test's side of the conversation."""

    def __init__(self, line: Connection, given: Collection[str]) -> None:
        super().__init__(line, given)
        self.packer = _Packer(given, self.ask)
        self.operations = dict(WITH_THE_STAFFS)
        for name in WITH_A_STUDENTS.keys() - WITH_THE_STAFFS.keys():
            self.operations[name] = _if_the_tests_own(WITH_A_STUDENTS[name])

    def examine(self, request: Examine) -> Outcome:
        """Run one test."""
        student = self.packer.remote(STUDENT)
        return testing.run_test(request.source, request.function, student, request.seed)

    def dismiss(self) -> None:
        """Tell the student's process that the test is over."""
        self.line.send(wire.encode([END]))

    def _error(self, target: str | int, name: str, message: str) -> Exception:
        """Return an exception of the same built-in kind, which is known to be the student's."""
        kind = type(super()._error(target, name, ""))
        bases = (testing.StudentsError,) if kind is Exception else (kind, testing.StudentsError)
        error: Exception = type(kind.__name__, bases, {})(message)
        return error


class Examinee(Peer):
    """This is the student's side. It keeps the last failure, since only it knows the line."""

    def __init__(
        self, line: Connection, given: Collection[str], namespace: Mapping[str, Any]
    ) -> None:
        super().__init__(line, given)
        self.packer = _Packer(given, self.ask)
        self.packer.remote_kind = Remote
        self.packer.mine[STUDENT] = testing.Student(namespace)
        self.operations = WITH_A_STUDENTS | {
            "kind": lambda subject: type(subject).__name__,
            "str": str,
            "is_class_of": lambda kind, instance: isinstance(instance, kind),
        }
        self._last_failure = DONE

    def sit(self) -> Outcome:
        """Answer the examiner until the test is over, and return the last failure, if any."""
        self._next_reply()
        return self._last_failure

    def _answer(
        self, target: str | int, operation: str, packed: list[Any], states: list[Any]
    ) -> list[Any]:
        if self._last_failure.stopped:
            return [RAISE, "RuntimeError", self._last_failure.message]
        try:
            return super()._answer(target, operation, packed, states)
        except BaseException as error:  # the code was stopped, or tried to exit
            return self._raised(error)

    def _raised(self, error: BaseException) -> list[Any]:
        self._last_failure = failure(error)
        # A test may expect a KeyError, and get a class of the student's that is one.
        kinds = [
            kind for kind in type(error).__mro__ if getattr(builtins, kind.__name__, 0) is kind
        ]
        return [RAISE, kinds[0].__name__, self._last_failure.message]
