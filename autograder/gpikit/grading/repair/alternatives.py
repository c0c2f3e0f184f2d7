"""What else an expression could have been. Nothing here knows what the code is for.

Among alternatives of one rank, the search tries them in the order in which they are yielded.
"""

import ast
import itertools

from .calls import REDUCTIONS, other_calls
from .expressions import (
    NP,
    TINY,
    TOLERANCES,
    Rank,
    Ranked,
    Scope,
    Texts,
    called,
    operand_of,
    ranked,
    swaps,
    text,
)

# What may have been meant in place of each operator.
OPERATORS: dict[type[ast.AST], list[str]] = {
    ast.Add: ["-", "*"],
    ast.Sub: ["+"],
    ast.Mult: ["+", "/", "@"],
    ast.Div: ["*"],
    ast.FloorDiv: ["/"],
    ast.MatMult: ["*"],
    ast.Pow: ["*"],
    ast.BitAnd: ["|"],
    ast.BitOr: ["&"],
    ast.Lt: ["<=", ">", ">=", "!="],
    ast.LtE: ["<", ">=", ">"],
    ast.Gt: [">=", "<", "<=", "!="],
    ast.GtE: [">", "<=", "<"],
    ast.Eq: ["!=", ">=", "<="],
    ast.NotEq: ["==", ">", "<"],
    ast.Is: ["=="],
    ast.IsNot: ["!="],
}
MOST_EINSUM_LETTERS = 14


def alternatives(node: ast.expr, scope: Scope) -> Ranked:
    """Yield source text for this node's place. The caller puts it in brackets."""
    yield from ranked(Rank.LIKELY, _near_misses(node, scope))
    yield from ranked(Rank.POSSIBLE, _with_less(node))
    if isinstance(node, ast.Name) and node.id in scope.names:
        other_names = [name for name in scope.names if name != node.id]
        yield from ranked(Rank.RENAMING, other_names)
    elif isinstance(node, ast.Name | ast.Constant):
        yield from ranked(Rank.POSSIBLE, scope.parameters)
        yield from ranked(Rank.FAR_FETCHED, scope.variables)
    if isinstance(node, ast.Call | ast.Subscript):
        yield from _other_picks(node, scope)
    if isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.BinOp | ast.Attribute):
        yield from _with_more(node, scope)


def conditions(test: ast.expr, scope: Scope) -> Ranked:
    """Yield the test of an `if` or `while` with one more condition, or another in its place."""
    old = text(test)
    for other in scope.tests:
        yield Rank.POSSIBLE, f"{old} and {other}"
        yield Rank.POSSIBLE, other
    if scope.parameters:
        bound = scope.parameters[-1]  # a tolerance or a cap usually comes last
        for name in scope.names:
            yield Rank.RENAMING, f"{old} and {name} < {bound}"
            yield Rank.RENAMING, f"{name} < {bound}"
    for name in scope.variables:
        yield Rank.RENAMING, f"{old} and {name}"
        yield Rank.RENAMING, f"{old} and not {name}"
    yield Rank.POSSIBLE, f"not {old}"


def _near_misses(node: ast.expr, scope: Scope) -> Texts:
    """Yield the expressions that differ from this one by a slip."""
    match node:
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            yield from _other_numbers(value)
        case ast.Constant(str(value)) if "," in value or "->" in value:
            yield from _other_einsum_subscripts(value)
        case ast.UnaryOp(operator, operand):
            yield text(operand)
            if isinstance(operator, ast.USub):
                yield f"-{NP}.inf"
                yield "0"
        case ast.BinOp():
            yield from _other_arithmetic(node)
        case ast.BoolOp(ast.And(), values):
            yield " or ".join(map(text, values))
        case ast.BoolOp(ast.Or(), values):
            yield " and ".join(map(text, values))
        case ast.Compare(left, [comparison], [right]):
            yield from _other_comparisons(text(left), comparison, text(right))
        case ast.Tuple(items) | ast.List(items):
            for swapped in swaps([text(item) for item in items]):
                yield ", ".join(swapped)
        case ast.Subscript(owner, index):
            yield from _other_indices(owner, index)
        case ast.Attribute(owner, "T"):
            yield text(owner)
        case ast.Call():
            yield from other_calls(node, scope)


def _other_numbers(value: float) -> Texts:
    if isinstance(value, int):
        for other in (value + 1, value - 1, value - 2, float(value)):
            yield str(other)
    if 0 < value < 0.2:  # it may be a tolerance
        yield from TOLERANCES
    if value >= 5:  # it may be a cap
        yield from ("10**9", f"{NP}.inf")
    if value in (0, 1):  # it may be a starting value
        yield from (f"-{NP}.inf", TINY, f"{NP}.inf", "0.0", "1.0")


def _other_einsum_subscripts(value: str) -> Texts:
    """Yield subscripts with two letters of one operand swapped, or with one letter replaced."""
    places = [at for at, letter in enumerate(value) if letter.isalpha()]
    if len(places) > MOST_EINSUM_LETTERS:
        return
    for i, j in itertools.combinations(places, 2):
        if value[i:j].isalpha():
            yield repr(value[:i] + value[j] + value[i + 1 : j] + value[i] + value[j + 1 :])
    letters = sorted({value[at] for at in places})
    for at in places:
        for letter in letters:
            yield repr(value[:at] + letter + value[at + 1 :])


def _other_arithmetic(node: ast.BinOp) -> Texts:
    left, right = text(node.left), text(node.right)
    for operator in OPERATORS.get(type(node.op), []):
        yield f"{left} {operator} {right}"
    if not isinstance(node.op, ast.Add | ast.Mult):
        yield ast.unparse(ast.BinOp(node.right, node.op, node.left))
    yield from _other_brackets(node)


def _other_brackets(node: ast.BinOp) -> Texts:
    """Yield the cures for brackets that are missing, or that reach too far.

    In the comments, `*` is the outer operator and `+` the inner one.
    """
    outer = node.op
    if isinstance(node.left, ast.BinOp):  # (a + b) * c
        a, inner, b, c = node.left.left, node.left.op, node.left.right, node.right
        yield text(ast.BinOp(a, inner, ast.BinOp(b, outer, c)))  # a + (b * c)
        yield text(ast.BinOp(b, outer, ast.BinOp(a, inner, c)))  # b * (a + c)
        yield text(ast.BinOp(a, inner, ast.BinOp(c, outer, b)))  # a + (c * b)
    if isinstance(node.right, ast.BinOp):  # a * (b + c)
        a, b, inner, c = node.left, node.right.left, node.right.op, node.right.right
        yield text(ast.BinOp(ast.BinOp(a, outer, b), inner, c))  # (a * b) + c
        yield text(ast.BinOp(b, inner, ast.BinOp(a, outer, c)))  # b + (a * c)


def _other_comparisons(left: str, comparison: ast.cmpop, right: str) -> Texts:
    for operator in OPERATORS.get(type(comparison), []):
        yield f"{left} {operator} {right}"
    are_near = f"abs({left} - {right}) <= {TINY}"
    match comparison:
        case ast.Gt() | ast.GtE():
            yield f"{left} > {right} + {TINY}"
            yield f"{left} >= {right} - {TINY}"
            yield f"{NP}.logical_not({left} <= {right})"  # differs for NaN
        case ast.Lt() | ast.LtE():
            yield f"{left} < {right} - {TINY}"
            yield f"{left} <= {right} + {TINY}"
            yield f"{NP}.logical_not({left} >= {right})"
        case ast.Eq():
            yield are_near
            yield f"{NP}.array_equal({left}, {right})"
        case ast.NotEq():
            yield f"{NP}.logical_not({are_near})"


def _other_indices(owner: ast.expr, index: ast.expr) -> Texts:
    array = text(owner)
    items = [ast.unparse(item) for item in getattr(index, "elts", [index])]
    orders = list(swaps(items))
    if len(items) < 3:
        orders.append([":", *items])
    for order in orders:
        yield f"{array}[{', '.join(order)}]"
    if isinstance(owner, ast.Subscript) and len(items) == 1:  # x[i][j] becomes x[j][i]
        yield f"{text(owner.value)}[{items[0]}][{ast.unparse(owner.slice)}]"
    if isinstance(index, ast.Slice) or items[-1] == "-1":
        yield f"{array}[0]"
        yield f"{array}[-1]"


def _other_picks(node: ast.Call | ast.Subscript, scope: Scope) -> Ranked:
    """Yield a row's largest element, one element or a weighted mean, in place of one of these."""
    if isinstance(node, ast.Subscript):
        row = text(node.value)
        leading_indices = getattr(node.slice, "elts", [])[:-1]
        if leading_indices:
            row += f"[{', '.join(map(ast.unparse, leading_indices))}]"
        yield Rank.POSSIBLE, f"{NP}.max({row}, axis=-1)"
    elif called(node) in REDUCTIONS:
        row = text(operand_of(node))
    else:
        return
    for name in scope.names:
        yield Rank.RENAMING, f"{row}[{name}]"
        yield Rank.RENAMING, f"{NP}.asarray({row})[range(len({row})), {name}]"
        yield Rank.RENAMING, f"({name} * {row}).sum(axis=-1)"


def _with_less(node: ast.expr) -> Texts:
    """Yield the expression with something left out."""
    match node:
        case ast.BinOp(left, _, right):
            yield text(left)
            yield text(right)
        case ast.BoolOp(operator, values):
            for kept in itertools.combinations(values, len(values) - 1):
                yield text(ast.BoolOp(operator, list(kept)))
        case ast.IfExp(_, if_true, if_false):
            yield text(if_true)
            yield text(if_false)
        case ast.Subscript(owner):
            yield text(owner)
        case ast.Call(function, arguments):
            yield from map(text, arguments[:2])
            if isinstance(function, ast.Attribute):
                yield text(function.value)


def _with_more(node: ast.expr, scope: Scope) -> Ranked:
    """Yield the expression with something added."""
    old = text(node)
    is_a_name = isinstance(node, ast.Name)
    rank_of_a_term = Rank.FAR_FETCHED if is_a_name else Rank.RENAMING

    usual = [f"{NP}.array({old}, dtype=float)", f"{NP}.copy({old})", f"abs({old})", f"{old}.T"]
    yield from ranked(Rank.POSSIBLE, usual)
    for parameter in scope.parameters:
        yield rank_of_a_term, f"{parameter} * {old}"

    rare = [
        f"{old} + 1",
        f"{old} - 1",
        f"1 - {old}",
        f"-{old}",
        f"{old}[:, None]",
        f"{NP}.ravel({old})",
        f"{NP}.max({old})",
    ]
    yield from ranked(Rank.RENAMING, rare)
    for element in scope.elements:
        yield rank_of_a_term, f"{old} - {element}"
    if not is_a_name:
        for parameter in scope.parameters:
            yield Rank.RENAMING, f"{NP}.copy({parameter})"
    for sign, name in itertools.product("-+/", scope.names):
        yield Rank.FAR_FETCHED, f"{old} {sign} {name}"
