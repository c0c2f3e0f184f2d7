"""Which of the names in some code are the notebook's, and not a function's own."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Use(NamedTuple):
    """One mention of a global name."""

    name: str
    kind: Literal["read", "write", "delete"]
    node: ast.Name | None  # None where it is bound by `def`, `import` or the like
    is_later: bool  # it lies in a function, so it happens only when that is called


def uses_in(statements: Iterable[ast.AST]) -> list[Use]:
    """Return the mentions of global names, in the order in which they happen."""
    found: list[Use] = []
    for statement in statements:
        found += _uses(statement, frozenset(), is_later=False)
    return found


def written_by(statements: Iterable[ast.AST]) -> set[str]:
    """Return the global names to which running the code gives values."""
    return {use.name for use in uses_in(statements) if use.kind == "write" and not use.is_later}


def needed_by(statements: Iterable[ast.AST]) -> list[str]:
    """Return the global names that must have a value before the code runs."""
    uses = uses_in(statements)
    ever_written = {use.name for use in uses if use.kind == "write"}
    written: set[str] = set()
    needed = []
    for use in uses:
        if use.kind == "write":
            written.add(use.name)
        elif use.name not in (ever_written if use.is_later else written) and use.name not in needed:
            needed.append(use.name)
    return needed


def _uses(node: ast.AST, local: frozenset[str], is_later: bool) -> Iterator[Use]:
    if isinstance(node, ast.Name):
        if node.id not in local:
            kinds: dict[type, Literal["write", "delete"]] = {ast.Store: "write", ast.Del: "delete"}
            yield Use(node.id, kinds.get(type(node.ctx), "read"), node, is_later)
        return
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        if node.target.id not in local:
            yield Use(node.target.id, "read", None, is_later)

    outer, inner = _parts_of(node)
    if isinstance(node, ast.ExceptHandler) and node.name and node.name not in local:
        yield Use(node.name, "write", None, is_later)
    for part in outer:
        yield from _uses(part, local, is_later)
    name = _name_bound_by(node)
    if name and name not in local:
        yield Use(name, "write", None, is_later)
    if inner:
        own = local | _locals_of(node, inner)
        for part in inner:
            yield from _uses(part, own, is_later or isinstance(node, Function))


def _parts_of(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """Return the parts that are worked out in the scope around a node, and those in its own."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, Function | ast.ClassDef):
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        return [child for child in children if child not in body], body
    if isinstance(node, Comprehension):
        first, *others = node.generators
        rest = [child for child in children if child not in node.generators]
        return [first.iter], [first.target, *first.ifs, *others, *rest]
    # A value is worked out before the name that gets it.
    if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.NamedExpr) and node.value:
        return [node.value, *(child for child in children if child is not node.value)], []
    if isinstance(node, ast.For | ast.comprehension):
        return [node.iter, *(child for child in children if child is not node.iter)], []
    return children, []


def _name_bound_by(node: ast.AST) -> str:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return ""


def _locals_of(node: ast.AST, body: list[ast.AST]) -> set[str]:
    names = written_by(body)
    if isinstance(node, Function):
        names.update(each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg))
        for inner in ast.walk(node):
            if isinstance(inner, ast.Global):
                names.difference_update(inner.names)
    return names
