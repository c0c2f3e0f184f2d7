"""What else a call could have been: another function, or other arguments."""

import ast
import re
from collections.abc import Iterable

from .expressions import NP, TINY, TOLERANCES, Scope, Texts, called, operand_of, swaps, text

# Functions that are taken for one another.
FAMILIES = (
    ("max", "min", "sum", "mean", "argmax"),
    ("argmax", "argmin", "max"),
    ("amax", "amin"),
    ("maximum", "minimum"),
    ("any", "all"),
    ("zeros", "ones", "empty", "eye"),
    ("zeros_like", "ones_like", "empty_like"),
    ("array", "asarray"),
    ("append", "extend"),
    ("nansum", "sum"),
    ("floor", "ceil"),
    ("count_nonzero", "any"),
    ("dot", "multiply"),
)
REDUCTIONS = {"max", "min", "amax", "amin", "sum", "mean", "argmax", "argmin", "any", "all"}
MAKERS = ("zeros", "ones", "empty", "full", "array", "asarray")  # how their names begin
COPIERS = ("copy", "deepcopy", "array", "asarray", "astype", "list")
ROUNDED = re.compile(r"np\.a?round\((.*), .*\)|(.*)\.round\(.*\)")


class WrittenCall:
    """The pieces of a call as source text. The examples are for `np.max(Q, 1, keepdims=True)`."""

    def __init__(self, node: ast.Call) -> None:
        self.node = node
        self.function = ast.unparse(node.func)  # np.max
        self.name = called(node)  # max
        self.prefix = self.function.removesuffix(self.name)  # np.
        self.positional = [ast.unparse(argument) for argument in node.args]
        self.keywords = {keyword.arg: ast.unparse(keyword) for keyword in node.keywords}

        # The subject is Q and the options are [1], here and in `Q.max(1)` alike.
        is_method = self.prefix not in ("", "np.", "numpy.", "math.")
        if is_method:
            self.subject = self.prefix[:-1]
            self.options = self.positional
        else:
            self.subject = self.argument(0)
            self.options = self.positional[1:]

    def argument(self, index: int) -> str:
        """Return a positional argument, or "" if there are not so many."""
        return self.positional[index] if index < len(self.positional) else ""

    def with_name(self, name: str) -> str:
        """Return the call of another function of the same owner."""
        return _call(self.prefix + name, self.positional, self.keywords.values())

    def with_positional(self, positional: list[str]) -> str:
        """Return the call with these positional arguments in place of its own."""
        return _call(self.function, positional, self.keywords.values())

    def with_keywords(self, **values: str) -> str:
        """Return the call with these keywords added or replaced."""
        keywords = dict(self.keywords)
        for key, value in values.items():
            keywords[key] = f"{key}={value}"
        return _call(self.function, self.positional, keywords.values())

    def without_keyword(self, key: str | None) -> str:
        """Return the call with one keyword left out. None stands for `**options`."""
        keywords = dict(self.keywords)
        del keywords[key]
        return _call(self.function, self.positional, keywords.values())


def _call(function: str, positional: Iterable[str], keywords: Iterable[str]) -> str:
    arguments = ", ".join([*positional, *keywords])
    return f"{function}({arguments})"


def other_calls(node: ast.Call, scope: Scope) -> Texts:
    """Yield the calls that may have been meant in place of this one."""
    call = WrittenCall(node)
    for relative in _relatives_of(call.name):
        yield call.with_name(relative)
    for positional in swaps(call.positional):
        yield call.with_positional(positional)
    for key in call.keywords:
        yield call.without_keyword(key)

    if call.name in REDUCTIONS:
        for axis in ("0", "1", "2"):
            yield call.with_keywords(axis=axis)
        yield call.with_keywords(keepdims="True")
        yield call.with_keywords(axis="1", keepdims="True")
    if call.name.startswith(MAKERS):
        yield call.with_keywords(dtype="float")
        yield call.with_keywords(dtype="int")
    if call.name in COPIERS:
        yield _copy_as_floats(call)
    yield from _for_one_function(call, scope)


def _relatives_of(name: str) -> Texts:
    for family in FAMILIES:
        if name in family:
            yield from (other for other in family if other != name)


def _copy_as_floats(call: WrittenCall) -> str:
    copied = call.subject
    if call.prefix == "copy." and call.positional:  # the module, and no array
        copied = call.positional[0]
    return f"{NP}.array({copied}, dtype=float)"


def _for_one_function(call: WrittenCall, scope: Scope) -> Texts:
    """Yield the cures for faults that are usual with this very function."""
    match call.name:
        case "abs" | "absolute" | "fabs":
            # `abs(max(x))` becomes `max(abs(x))`.
            inner = call.node.args[-1] if call.node.args else call.node
            if isinstance(inner, ast.Call):
                yield f"{NP}.{called(inner)}({NP}.abs({text(operand_of(inner))}))"
        case "choice":
            yield f"min({call.argument(0)})"
        case "argmax":
            yield _first_near_the_top(call)
        case "isclose" | "allclose":
            for tolerance in (*TOLERANCES, *scope.parameters[-1:]):
                yield call.with_keywords(rtol="0", atol=tolerance)
        case "exp":  # which may overflow
            yield f"{NP}.exp({call.subject} - {NP}.max({call.subject}))"
        case "norm":
            yield call.with_keywords(ord=f"{NP}.inf")
        case "reshape":
            yield f"{NP}.transpose({call.subject})"
        case "range":
            for parameter in scope.parameters:
                yield f"range(len({parameter}))"
            yield f"range({call.argument(1)})"


def _first_near_the_top(argmax: WrittenCall) -> str:
    """Return an `argmax` that settles near ties by a tolerance, and not by rounding."""
    values = ROUNDED.sub(r"\1\2", argmax.subject)
    if argmax.options:
        axis = argmax.options[0]
    else:
        axis = argmax.keywords.get("axis", "None")
    top = f"{NP}.max({values}, {axis}, keepdims=True)"
    return f"{NP}.argmax({NP}.asarray({values}) >= {top} - {TINY}, {axis})"
