"""A test runs in a process of its own, the examiner, and reaches the student's over a line.

So a notebook never sees a hidden test, and cannot change what the test's `==` or NumPy mean.
"""

import builtins
import sys
import types
from collections.abc import Callable, Collection, Mapping
from typing import Any

from gpikit_assignments.coursekit import testing
from gpikit_assignments.coursekit.outcome import DONE, Outcome, failure

from .. import wire
from ..messages import Examine
from .connection import Connection
from .exact_packing import ExactPacker
from .packing import detached
from .peer import RAISE, WITH_A_STUDENTS, WITH_THE_STAFFS, Peer
from .remote import Remote
from .twins import Twins

STUDENT = 0  # the handle of the notebook itself
UNNAMED_CLASSES = {"function": types.FunctionType, "generator": types.GeneratorType}
END = "end"  # the message after which the student's process may report to the judge


class _StudentsObject(Remote, testing.Elsewhere):
    """A test's view of a student's object. Its class cannot make it equal plain data."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _StudentsObject):
            # Two constants would pass such a comparison too, so its word gains it nothing.
            return self._use("equals", other) is True
        contents = self._use("contents")
        if type(contents) in (list, dict, set):
            return bool(contents == other)
        if self._use("equals", other) is True:
            raise AssertionError(f"{self!r} says that it equals {other!r}, and is no such value.")
        return False

    def __hash__(self) -> int:
        return int(self._use("hash"))

    def __contains__(self, item: Any) -> bool:
        return super().__contains__(item) and any(each == item for each in self)

    def __repr__(self) -> str:
        return str(self._use("repr"))

    def __str__(self) -> str:
        return str(self._use("str"))

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, testing.Elsewhere) and bool(self._use("is_class_of", instance))

    def __getattribute__(self, name: str) -> Any:
        if name in ("__doc__", "__name__"):  # or a test would get this class's own
            return self._use("getattr", name)
        return super().__getattribute__(name)

    def _classes(self) -> list[Any]:
        """Return a library's class as this process has it, and any other as the student's."""
        classes: list[Any] = []
        for module, name, theirs in self._use("classes"):
            ours = None if module == "__main__" else getattr(sys.modules.get(module), name, None)
            if module == "builtins":
                ours = ours or UNNAMED_CLASSES.get(name)
            if isinstance(ours, type):
                classes.append(ours)
            elif isinstance(theirs, Remote):
                classes.append(theirs)
        return classes


def _classes_of(subject: Any) -> list[tuple[str, str, type]]:
    return [(kind.__module__, kind.__name__, kind) for kind in type(subject).__mro__]


def _contents(subject: Any) -> Any:
    """Return what a list or a dict of a student's own class holds, and None for anything else."""
    for kind in (list, dict, set):
        if isinstance(subject, kind):
            return kind(subject)
    return None


def _described(subject: Any) -> str:
    """Return an object's `repr`, unless that would hold its address."""
    text = repr(subject)
    return f"<your {type(subject).__name__}>" if " at 0x" in text else text


def _if_the_tests_own(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Return an operation that looks only into objects of the test's own classes.

    From a library's object, a chain of attributes could lead to anything in this process.
    """

    def guarded(subject: Any, *arguments: Any) -> Any:
        is_by_name = operation in (getattr, setattr)
        is_private = is_by_name and (type(arguments[0]) is not str or arguments[0].startswith("_"))
        if type(subject).__module__ != testing.MODULE or is_private:
            # As for any object that has no such attribute, or no length.
            error = AttributeError if is_by_name else TypeError
            raise error(f"a test's {type(subject).__name__} cannot be looked into")
        return operation(subject, *arguments)

    return guarded


class Examiner(Peer, testing.Copies):
    """This is the test's side of the conversation."""

    def __init__(self, line: Connection, given: Collection[str]) -> None:
        super().__init__(line, given)
        self.packer = ExactPacker(given, self.ask, is_the_staffs=True)
        self.packer.remote_kind = _StudentsObject
        self.twins = Twins(self.packer)
        self._may_have_changed = False  # a copy, since both sides agreed
        self.operations = dict(WITH_THE_STAFFS)
        for name in WITH_A_STUDENTS.keys() - WITH_THE_STAFFS.keys():
            self.operations[name] = _if_the_tests_own(WITH_A_STUDENTS[name])

    def ask(self, target: str | int, operation: str, *arguments: Any) -> Any:
        """Ask as a peer does, once what the test wrote into its copies has gone back."""
        self.catch_up()
        return super().ask(target, operation, *arguments)

    def _crossed(self, values: list[Any], states: list[Any]) -> None:
        self.twins.add(values, states)

    def _watched(self) -> list[Any]:
        return self.twins.quick()

    def may_have_changed(self) -> None:
        """Note that a statement may have changed a copy."""
        self._may_have_changed = True

    def catch_up(self) -> None:
        """Send what the test has changed, and take what that or the student's code has.

        This covers the values that are too large to be looked at for each message.
        """
        if not self._may_have_changed:
            return
        self._may_have_changed = False
        ours = self.packer.changes_in(self.twins.all())
        if ours or len(self.twins.quick()) < len(self.twins.watched):
            theirs = super().ask(STUDENT, "catch_up", wire.encode(ours).hex())
            self.packer.take(detached(wire.decode(bytes.fromhex(theirs))))

    def examine(self, request: Examine) -> Outcome:
        """Run one test."""
        student = self.packer.remote(STUDENT)
        return testing.run_test(request.source, request.function, student, request.seed, self)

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
        self.packer = ExactPacker(given, self.ask)
        self.packer.mine[STUDENT] = testing.Student(namespace)
        self.operations = WITH_A_STUDENTS | {
            "contents": _contents,
            "repr": _described,
            "str": str,
            "equals": lambda subject, other: bool(subject == other),
            "hash": hash,
            "catch_up": self._exchange_changes,
            "delattr": delattr,
            "classes": _classes_of,
            "is_class_of": lambda kind, instance: isinstance(instance, kind),
        }
        self.twins = Twins(self.packer)
        self._last_failure = DONE
        self._refuses = False

    def sit(self) -> Outcome:
        """Answer the examiner until the test is over, and return the last failure, if any."""
        self._next_reply()
        return self._last_failure

    def sit_out(self, why: Outcome) -> Outcome:
        """Refuse all that the examiner asks until the test is over, and return the reason."""
        self._last_failure = why
        self._refuses = True
        return self.sit()

    def _crossed(self, values: list[Any], states: list[Any]) -> None:
        self.twins.add(values, states)

    def _watched(self) -> list[Any]:
        return self.twins.quick()

    def _exchange_changes(self, _: Any, changes: str) -> str:
        self.packer.take(detached(wire.decode(bytes.fromhex(changes))))
        return wire.encode(self.packer.changes_in(self.twins.all())).hex()

    def _answer(
        self, target: str | int, operation: str, packed: list[Any], theirs: list[Any]
    ) -> list[Any]:
        if self._refuses or self._last_failure.stopped:
            return [RAISE, [], "RuntimeError", self._last_failure.message]
        try:
            return super()._answer(target, operation, packed, theirs)
        except BaseException as error:  # the code was stopped, or tried to exit
            return [RAISE, [], *self._raised(error)]

    def _raised(self, error: BaseException) -> tuple[str, str]:
        self._last_failure = failure(error)
        # A test may expect a KeyError, and get a class of the student's that is one.
        kinds = [
            kind for kind in type(error).__mro__ if getattr(builtins, kind.__name__, 0) is kind
        ]
        return kinds[0].__name__, self._last_failure.message
