"""Running a test that is written with `assert`, and putting its failure into words.

A test is a case like any other. Its result is None if it passes, and otherwise what went wrong,
or the points that it returns.
"""

import ast
import functools
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from .cases import Asserted, Case
from .helpers import HELPERS
from .outcome import Ending, Outcome, TimeUp, failure, labels_of, observe, printable

MODULE = "the_test"  # in which a test's own classes and functions are defined
FILENAME = "<test>"
MOST_VALUES = 6  # that a failure shows
MOST_ITEMS = 12  # of each
MOST_LINES = 12  # of a message
STILL_BLANK = "is still `...`"


class UndefinedError(NameError):
    """A test has asked for a name that the notebook does not define."""


class StudentsError(Exception):
    """An exception is of this kind too if it was raised in the student's process."""


class _FailedError(AssertionError):
    """An `assert` has failed. Its arguments are the statement's text, and its message."""

    def __str__(self) -> str:
        return str(self.args[1])


class Elsewhere:
    """An object that stays in another process."""

    def _classes(self) -> list[Any]:
        """Return its class, and then the classes from which that inherits."""
        raise NotImplementedError


def _type(value: Any) -> Any:
    return value._classes()[0] if isinstance(value, Elsewhere) else type(value)


def _isinstance(value: Any, kinds: Any) -> bool:
    if isinstance(value, Elsewhere):
        for kind in value._classes():
            if type(kind) is not type(value) and _is_subclass(kind, kinds):
                return True
    return isinstance(value, kinds)


def _is_subclass(kind: type, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(_is_subclass(kind, each) for each in kinds)
    return not isinstance(kinds, Elsewhere) and issubclass(kind, kinds)


class Student:
    """This is what a test gets as `student`: its attributes are the notebook's names."""

    __namespace: dict[str, Any]

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        vars(self)["_Student__namespace"] = namespace  # an assignment would go to the notebook

    def __getattr__(self, name: str) -> Any:
        if name not in self.__namespace:
            raise UndefinedError(f"name '{name}' is not defined")
        if self.__namespace[name] is ...:
            raise UndefinedError(f"{name} {STILL_BLANK}")
        return self.__namespace[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self.__namespace[name] = value

    def __delattr__(self, name: str) -> None:
        getattr(self, name)
        del self.__namespace[name]

    def _keep_file(self, name: str, data: bytes) -> None:
        """Write a file that a test hands over, unless the two already share it."""
        path = Path(name)
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def observe_case(namespace: Mapping[str, Any], case: Case) -> Outcome:
    """Return what the code in this namespace does on a case, or in a test."""
    test = case.expected
    if not isinstance(test, Asserted):
        return observe(namespace, case.name, case.values, case.call)
    outcome = run_test(case.call, test.function, Student(namespace), test.seed)
    return with_what_is_missing(outcome, namespace, "" if test.is_placed else case.name)


def with_what_is_missing(outcome: Outcome, namespace: Mapping[str, Any], function: str) -> Outcome:
    """Return a test's outcome as "not written", if that is why it failed.

    `function` is the one that its question asks for, if it asks for one.
    """
    if outcome.error != UndefinedError.__name__:
        return outcome
    if function and namespace.get(function, ...) is ...:
        return observe(namespace, function, None)
    if not function and outcome.message.endswith(STILL_BLANK):
        return Outcome(Ending.MISSING, message=f"is not answered: {outcome.message}")
    return outcome._replace(error="NameError")


class Copies:
    """Is told when a test may change a value, and when it is about to look at one.

    That matters where the test holds copies. In the notebook's own process it holds the originals.
    """

    def may_have_changed(self) -> None:
        """Note that a statement may have changed a value in place."""

    def catch_up(self) -> None:
        """Make each copy and its original agree."""


def run_test(
    source: str, function: str, student: Any, seed: int | None, copies: Copies | None = None
) -> Outcome:
    """Run the test of this name in the source. With a seed, it gets `rng` too."""
    values: dict[str, Any] = {}  # that the present `assert` has computed, by their text
    try:
        test = defined_in(source, values, copies)[function]
        score = test(student) if seed is None else test(student, rng=np.random.default_rng(seed))
    except _FailedError as error:
        return Outcome(Ending.RETURNED, _explained(error.args[0], error.args[1], values))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome = failure(error)
        is_the_students = isinstance(error, StudentsError | UndefinedError | TimeUp | MemoryError)
        if is_the_students or outcome.where or outcome.is_unwritten:
            return outcome
        return Outcome(Ending.RETURNED, _cut_short(error, source))
    is_a_number = isinstance(score, int | float | np.number) and not isinstance(score, bool)
    return Outcome(Ending.RETURNED, float(score) if is_a_number else None)


def defined_in(source: str, values: dict[str, Any], copies: Copies | None = None) -> dict[str, Any]:
    """Return the names that a test's source defines. Its asserts note what they see in `values`."""

    def note(text: str, value: Any) -> Any:
        values[text] = value
        return value

    namespace: dict[str, Any] = {"__name__": MODULE, "np": np, **HELPERS}
    namespace |= {"_type": _type, "_isinstance": _isinstance, "_copies": copies or Copies()}
    namespace |= {"_begin": values.clear, "_note": note, "_FailedError": _FailedError}
    exec(_compiled(source), namespace)
    return namespace


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    tree = _ClassQuestions().visit(_Asserts().visit(_Watching().visit(ast.parse(source))))
    code: CodeType = compile(ast.fix_missing_locations(tree), FILENAME, "exec", dont_inherit=True)
    return code


def _called(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class _Asserts(ast.NodeTransformer):
    """Rewrites each `assert` so that it notes the values in it, and raises _FailedError."""

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        text = ast.Constant(f"assert {ast.unparse(node.test)}")
        error = _called("_FailedError", text, node.msg or ast.Constant(""))
        is_false = ast.UnaryOp(ast.Not(), _with_noted_parts(node.test))
        statements = [ast.Expr(_called("_begin")), ast.If(is_false, [ast.Raise(error)], [])]
        return [ast.copy_location(statement, node) for statement in statements]


class _Watching(ast.NodeTransformer):
    """Tells `Copies` after each statement that may change a value, and before each that checks."""

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.Delete | ast.Expr)
        if not is_simple and not isinstance(node, ast.Assert | ast.If):
            return node
        parts = list(ast.walk(node))
        names = [getattr(part, "attr", None) or getattr(part, "id", "") for part in parts]
        statements = [node]
        if not is_simple or any("assert" in name.lower() for name in names):
            statements.insert(0, _told("catch_up", node))
        elif isinstance(node, ast.AugAssign) or any(map(_may_change_a_value, parts)):
            statements.append(_told("may_have_changed", node))
        return statements


def _may_change_a_value(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            return True
        case ast.Expr(ast.Call()) | ast.Attribute(_, "pop" | "popleft" | "popitem" | "setdefault"):
            return True
    return False


def _told(method: str, beside: ast.AST) -> ast.AST:
    call = ast.Call(ast.Attribute(ast.Name("_copies", ast.Load()), method, ast.Load()), [], [])
    return ast.copy_location(ast.Expr(call), beside)


class _ClassQuestions(ast.NodeTransformer):
    """Has `type` and `isinstance` answer for an object of the student's, and not for its proxy."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("type"), [_]) | ast.Call(ast.Name("isinstance"), [_, _]):
                node.func = ast.Name(f"_{ast.unparse(node.func)}", ast.Load())
        return self.generic_visit(node)


def _noted(node: ast.expr) -> ast.expr:
    """Return an expression that notes its value, and those of its parts."""
    is_a_value = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp
    if not isinstance(node, is_a_value):
        return _with_noted_parts(node)
    text = ast.Constant(ast.unparse(node))
    return ast.copy_location(_called("_note", text, _with_noted_parts(node)), node)


def _with_noted_parts(node: ast.expr) -> ast.expr:
    match node:
        case ast.Compare():
            node.left = _noted(node.left)
            node.comparators = [_noted(each) for each in node.comparators]
        case ast.BinOp():
            node.left, node.right = _noted(node.left), _noted(node.right)
        case ast.BoolOp():
            node.values = [_noted(each) for each in node.values]
        case ast.UnaryOp():
            node.operand = _noted(node.operand)
        case ast.Call():
            node.args = [_noted(each) for each in node.args]
            if isinstance(node.func, ast.Attribute):  # as in (a == b).all()
                node.func.value = _with_noted_parts(node.func.value)
    return node


def _explained(statement: str, message: Any, values: Mapping[str, Any]) -> str:
    """Return a failed `assert` with its message, and with the values that it saw."""
    lines = [*str(message).splitlines()[:MOST_LINES], statement]
    shown = {}
    for text, value in values.items():
        is_code = isinstance(value, ModuleType | type) or hasattr(type(value), "__get__")
        if not is_code and _shown(value) != text:
            shown[text] = _shown(value)
    for text, value in list(shown.items())[:MOST_VALUES]:
        lines.append(f"  where {text} is {value}")
    return "\n".join(map(printable, lines))


def _cut_short(error: BaseException, source: str) -> str:
    """Return what to tell of a test that raised an exception itself, as NumPy's own asserts do."""
    message = [line for line in str(error).splitlines() if line.strip()] or [""]
    lines = [f"{type(error).__name__}: {message[0]}", *message[1:MOST_LINES]]
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_code.co_filename == FILENAME:
            lines.append(f"in the test's line: {source.splitlines()[number - 1].strip()}")
            break
    return "\n".join(map(printable, lines))


def _shown(value: Any, depth: int = 0) -> str:
    """Return a value in brief. It reads the same whichever of NumPy's types it has."""
    if labels_of(value):
        value = value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        value = value[: MOST_ITEMS + 1].tolist() if value.ndim else value.item()  # type: ignore[index]
    if isinstance(value, float):
        return f"{value:.10g}"
    if not isinstance(value, dict | list | tuple):
        return repr(value)[:100]
    if depth > 2:
        return "..."
    parts = []
    for item in list(value)[:MOST_ITEMS]:
        parts.append(_shown(item, depth + 1))
        if isinstance(value, dict):
            parts[-1] += f": {_shown(value[item], depth + 1)}"
    if len(value) > MOST_ITEMS:
        parts.append("...")
    opening, closing = "{}" if isinstance(value, dict) else "()" if type(value) is tuple else "[]"
    return opening + ", ".join(parts) + closing
