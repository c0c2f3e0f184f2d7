"""What else an expression could have been. Nothing here knows what the code is for."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

NP = "__import__('numpy')"  # whatever the student calls it
TINY = "1e-9"
TOLERANCES = ("1e-9", "1e-8", "1e-7", "1e-6", "1e-12")
OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "- *", ast.Sub: "+", ast.Mult: "+ / @", ast.Div: "*", ast.FloorDiv: "/"},
    **{ast.MatMult: "*", ast.Pow: "*", ast.BitAnd: "|", ast.BitOr: "&"},
    **{ast.Lt: "<= > >= !=", ast.LtE: "< >= >", ast.Gt: ">= < <= !=", ast.GtE: "> <= <"},
    **{ast.Eq: "!= >= <=", ast.NotEq: "== > <", ast.Is: "==", ast.IsNot: "!="},
}
FAMILIES = (
    "max min sum mean argmax",
    "argmax argmin max",
    "amax amin",
    "maximum minimum",
    "any all",
    "zeros ones empty eye",
    "zeros_like ones_like empty_like",
    "array asarray",
    "append extend",
    "nansum sum",
    "floor ceil",
    "count_nonzero any",
    "dot multiply",
)
REDUCTIONS = {"max", "min", "amax", "amin", "sum", "mean", "argmax", "argmin", "any", "all"}


class Rank(IntEnum):
    """The order of trying. Of two edits that both pass, the likelier is more often at the fault."""

    LIKELY = 0
    POSSIBLE = 1
    RENAMING = 2
    FAR_FETCHED = 3


class Scope(NamedTuple):
    parameters: Sequence[str]
    names: Sequence[str]  # with the parameters
    entries: Sequence[str]  # of arrays, that are assigned to
    tests: Sequence[str]


Texts = Iterator[str]
Ranked = Iterator[tuple[Rank, str]]


def text(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def called(call: ast.Call) -> str:
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def swaps(items: Sequence[str]) -> Iterator[list[str]]:
    for i, j in itertools.combinations(range(min(len(items), 9)), 2):
        swapped = list(items)
        swapped[i], swapped[j] = items[j], items[i]
        yield swapped


def alternatives(node: ast.expr, scope: Scope) -> Ranked:
    """Source text for this node's place, which is put in brackets."""
    yield from ((Rank.LIKELY, new) for new in _near(node, scope))
    yield from ((Rank.POSSIBLE, new) for new in _parts(node))
    if isinstance(node, ast.Name) and node.id in scope.names:
        yield from ((Rank.RENAMING, name) for name in scope.names if name != node.id)
    elif isinstance(node, ast.Name | ast.Constant):
        yield from ((Rank.POSSIBLE, name) for name in scope.parameters)
        yield from ((Rank.FAR_FETCHED, name) for name in scope.names[len(scope.parameters) :])
    if isinstance(node, ast.Call | ast.Subscript):
        yield from _picks(node, scope)
    if isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.BinOp | ast.Attribute):
        yield from _wrapped(node, scope)


def _near(node: ast.expr, scope: Scope) -> Texts:
    match node:
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            yield from _numbers(value)
        case ast.Constant(str(value)) if "," in value or "->" in value:
            yield from _subscripts(value)
        case ast.UnaryOp(op, operand):
            yield text(operand)
            yield from [f"-{NP}.inf", "0"] if isinstance(op, ast.USub) else ()
        case ast.BinOp():
            yield from _arithmetic(node)
        case ast.BoolOp(op, values):
            yield (" or " if isinstance(op, ast.And) else " and ").join(map(text, values))
        case ast.Compare(left, [op], [right]):
            yield from _comparisons(text(left), op, text(right))
        case ast.Tuple(items) | ast.List(items):
            yield from (", ".join(each) for each in swaps([*map(text, items)]))
        case ast.Subscript(owner, index):
            yield from _indexings(owner, index)
        case ast.Attribute(owner, "T"):
            yield text(owner)
        case ast.Call():
            yield from _calls(node, scope)


def _numbers(value: float) -> Texts:
    if isinstance(value, int):
        yield from (str(other) for other in (value + 1, value - 1, value - 2, float(value)))
    if 0 < value < 0.2:
        yield from TOLERANCES
    if value >= 5:
        yield from ("10**9", f"{NP}.inf")  # a cap
    if value in (0, 1):
        yield from (f"-{NP}.inf", TINY, f"{NP}.inf", "0.0", "1.0")


def _subscripts(value: str) -> Texts:
    """Of `einsum`."""
    letters = sorted(set(filter(str.isalpha, value)))
    places = [at for at, letter in enumerate(value) if letter.isalpha()]
    if len(places) > 14:
        return
    for i, j in itertools.combinations(places, 2):
        if value[i:j].isalpha():
            yield repr(value[:i] + value[j] + value[i + 1 : j] + value[i] + value[j + 1 :])
    yield from (repr(value[:at] + new + value[at + 1 :]) for at in places for new in letters)


def _arithmetic(node: ast.BinOp) -> Texts:
    left, right = text(node.left), text(node.right)
    yield from (f"{left} {op} {right}" for op in OPERATORS.get(type(node.op), "").split())
    if not isinstance(node.op, ast.Add | ast.Mult):
        yield ast.unparse(ast.BinOp(node.right, node.op, node.left))
    # Brackets that are missing, or that reach too far.
    if isinstance(inner := node.left, ast.BinOp):
        yield text(ast.BinOp(inner.left, inner.op, ast.BinOp(inner.right, node.op, node.right)))
        yield text(ast.BinOp(inner.right, node.op, ast.BinOp(inner.left, inner.op, node.right)))
        yield text(ast.BinOp(inner.left, inner.op, ast.BinOp(node.right, node.op, inner.right)))
    if isinstance(inner := node.right, ast.BinOp):
        yield text(ast.BinOp(ast.BinOp(node.left, node.op, inner.left), inner.op, inner.right))
        yield text(ast.BinOp(inner.left, inner.op, ast.BinOp(node.left, node.op, inner.right)))


def _comparisons(left: str, op: ast.cmpop, right: str) -> Texts:
    yield from (f"{left} {new} {right}" for new in OPERATORS.get(type(op), "").split())
    if isinstance(op, ast.Gt | ast.GtE):
        yield from (f"{left} > {right} + {TINY}", f"{left} >= {right} - {TINY}")
        yield f"{NP}.logical_not({left} <= {right})"  # differs for NaN
    elif isinstance(op, ast.Lt | ast.LtE):
        yield from (f"{left} < {right} - {TINY}", f"{left} <= {right} + {TINY}")
        yield f"{NP}.logical_not({left} >= {right})"
    elif isinstance(op, ast.Eq | ast.NotEq):
        near = f"abs({left} - {right}) <= {TINY}"
        yield near if isinstance(op, ast.Eq) else f"{NP}.logical_not({near})"
        if isinstance(op, ast.Eq):
            yield f"{NP}.array_equal({left}, {right})"


def _indexings(owner: ast.expr, index: ast.expr) -> Texts:
    items = [ast.unparse(item) for item in getattr(index, "elts", [index])]
    orders = [*swaps(items), *([[":", *items]] if len(items) < 3 else [])]
    yield from (f"{text(owner)}[{', '.join(each)}]" for each in orders)
    if isinstance(owner, ast.Subscript) and len(items) == 1:
        yield f"{text(owner.value)}[{items[0]}][{ast.unparse(owner.slice)}]"
    if isinstance(index, ast.Slice) or items[-1] == "-1":
        yield from (f"{text(owner)}[{end}]" for end in ("0", "-1"))


def _calls(call: ast.Call, scope: Scope) -> Texts:
    name, given = called(call), [ast.unparse(argument) for argument in call.args]
    named = {k.arg: ast.unparse(k) for k in call.keywords}
    function = ast.unparse(call.func)
    owner = function.removesuffix(name)
    is_method = owner not in ("", "np.", "numpy.", "math.")
    subject, rest = (owner[:-1], given) if is_method else ("".join(given[:1]), given[1:])

    def again(function: str = function, given: list[str] = given, **more: str) -> str:
        keywords = named | {key: f"{key}={value}" for key, value in more.items()}
        return f"{function}({', '.join([*given, *keywords.values()])})"

    for family in (family.split() for family in FAMILIES if name in family.split()):
        yield from (again(owner + other) for other in family if other != name)
    yield from (again(given=each) for each in swaps(given))
    for key in named:
        yield f"{function}({', '.join([*given, *(k for o, k in named.items() if o != key)])})"
    if name in REDUCTIONS:
        yield from (again(axis=axis) for axis in "012")
        yield from (again(keepdims="True"), again(axis="1", keepdims="True"))
    if name in ("abs", "absolute", "fabs") and isinstance(
        inner := [call, *call.args][-1], ast.Call
    ):
        within = inner.args[0] if inner.args else getattr(inner.func, "value", inner)
        yield f"{NP}.{called(inner)}({NP}.abs({text(within)}))"
    if name == "choice":
        yield f"min({''.join(given[:1])})"
    if name.startswith(("zeros", "ones", "empty", "full", "array", "asarray")):
        yield from (again(dtype="float"), again(dtype="int"))
    if name in ("copy", "deepcopy", "array", "asarray", "astype", "list"):
        yield f"{NP}.array({given[0] if owner == 'copy.' and given else subject}, dtype=float)"
    if name == "argmax":
        subject = re.sub(r"np\.a?round\((.*), .*\)|(.*)\.round\(.*\)", r"\1\2", subject)
        axis = "".join([*rest, named.get("axis", "")][:1]) or "None"
        top = f"{NP}.max({subject}, {axis}, keepdims=True)"
        yield f"{NP}.argmax({NP}.asarray({subject}) >= {top} - {TINY}, {axis})"
    if name in ("isclose", "allclose"):
        yield from (again(rtol="0", atol=atol) for atol in (*TOLERANCES, *scope.parameters[-1:]))
    if name == "exp":
        yield f"{NP}.exp({subject} - {NP}.max({subject}))"
    if name == "norm":
        yield again(ord=f"{NP}.inf")
    if name == "reshape":
        yield f"{NP}.transpose({subject})"
    if name == "range":
        yield from (f"range(len({parameter}))" for parameter in scope.parameters)
        yield f"range({''.join(given[1:2])})"


def _picks(node: ast.Call | ast.Subscript, scope: Scope) -> Ranked:
    """One entry, the largest, or a weighted mean, in the place of another of these."""
    if isinstance(node, ast.Subscript):
        rest = [*map(ast.unparse, getattr(node.slice, "elts", [])[:-1])]
        row = f"{text(node.value)}[{', '.join(rest)}]" if rest else text(node.value)
        yield Rank.POSSIBLE, f"{NP}.max({row}, axis=-1)"
    elif called(node) in REDUCTIONS:
        row = text(node.args[0] if node.args else getattr(node.func, "value", node))
    else:
        return
    for name in scope.names:
        yield Rank.RENAMING, f"{row}[{name}]"
        yield Rank.RENAMING, f"{NP}.asarray({row})[range(len({row})), {name}]"
        yield Rank.RENAMING, f"({name} * {row}).sum(axis=-1)"


def conditions(test: ast.expr, scope: Scope) -> Ranked:
    """With one more condition, or another in its place."""
    bounds = (f"{name} < {last}" for name in scope.names for last in scope.parameters[-1:])
    for rank, others in ((Rank.POSSIBLE, scope.tests), (Rank.RENAMING, bounds)):
        for other in others:
            yield from ((rank, f"{text(test)} and {other}"), (rank, other))
    for name in scope.names[len(scope.parameters) :]:
        yield Rank.RENAMING, f"{text(test)} and {name}"
        yield Rank.RENAMING, f"{text(test)} and not {name}"
    yield Rank.POSSIBLE, f"not {text(test)}"


def _parts(node: ast.expr) -> Texts:
    """With something left out."""
    match node:
        case ast.BinOp(left, _, right):
            yield from (text(left), text(right))
        case ast.BoolOp(op, values):
            for kept in itertools.combinations(values, len(values) - 1):
                yield text(ast.BoolOp(op, list(kept)))
        case ast.IfExp(_, body, other):
            yield from (text(body), text(other))
        case ast.Subscript(owner):
            yield text(owner)
        case ast.Call(function, arguments):
            yield from map(text, arguments[:2])
            if isinstance(function, ast.Attribute):
                yield text(function.value)


def _wrapped(node: ast.expr, scope: Scope) -> Ranked:
    """With something added."""
    old = text(node)
    usual = [f"{NP}.array({old}, dtype=float)", f"{NP}.copy({old})", f"abs({old})", f"{old}.T"]
    yield from ((Rank.POSSIBLE, new) for new in usual)
    factors = (f"{name} * {old}" for name in scope.parameters)
    rank = Rank.FAR_FETCHED if isinstance(node, ast.Name) else Rank.RENAMING
    yield from ((rank, new) for new in factors)
    rare = [f"{old} + 1", f"{old} - 1", f"1 - {old}", f"-{old}", f"{old}[:, None]"]
    rare += [f"{NP}.ravel({old})", f"{NP}.max({old})"]
    yield from ((Rank.RENAMING, new) for new in rare)
    yield from ((rank, f"{old} - {entry}") for entry in scope.entries)
    if not isinstance(node, ast.Name):
        yield from ((Rank.RENAMING, f"{NP}.copy({name})") for name in scope.parameters)
    for sign, name in itertools.product("-+/", scope.names):
        yield Rank.FAR_FETCHED, f"{old} {sign} {name}"
