"""Reading a definition's syntax tree: which nodes can change a result, and what is in scope."""

import ast
from collections.abc import Iterable, Iterator

from ...common.code_names import names_in
from ...common.unique import unique
from .expressions import Scope, called, text

WORKING = (ast.BinOp, ast.Compare, ast.Call, ast.Subscript, ast.AugAssign)


def is_talk(node: ast.AST) -> bool:
    """Return whether a node cannot change a result, as a docstring or a message cannot."""
    match node:
        case ast.Expr(ast.Constant()) | ast.JoinedStr() | ast.arg():
            return True
        case ast.Call():
            name = called(node)
            return name in ("print", "warn") or name.endswith(("Error", "Exception"))
    return False


def without_talk(block: Iterable[ast.stmt]) -> list[ast.stmt]:
    """Return the statements of a block that can change a result."""
    return [statement for statement in block if not is_talk(statement)]


def nodes_that_matter(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and, depth first, all within it but talk, annotations and messages."""
    yield node
    unread = [getattr(node, field, None) for field in ("returns", "annotation", "msg")]
    for child in ast.iter_child_nodes(node):
        if not is_talk(child) and child not in unread:
            yield from nodes_that_matter(child)


def does_work(tree: ast.stmt) -> bool:
    """Return whether it computes anything. A stub, or `return r`, is nothing to mend."""
    return any(isinstance(node, WORKING) for node in nodes_that_matter(tree))


def parameters_of(tree: ast.AST) -> list[str]:
    """Return the names of a function's ordinary parameters. Any other definition has none."""
    if not isinstance(tree, ast.FunctionDef):
        return []
    return [parameter.arg for parameter in tree.args.args]


def scope_of(tree: ast.stmt) -> Scope:
    """Return the names, array elements and comparisons that a definition has."""
    mentioned = names_in(tree)
    parameters = mentioned.parameters
    names = [name for name in parameters + mentioned.assigned if name != "_"]
    elements = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            elements.append(text(node))
    tests = [text(node) for node in nodes_that_matter(tree) if isinstance(node, ast.Compare)]
    return Scope(
        parameters=unique(parameters),
        names=unique(names),
        elements=unique(elements),
        tests=unique(tests),
    )


def next_use(tree: ast.stmt, line: int) -> int | None:
    """Return the first later line that reads a name which this line assigns to."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = {n.id for n in names if n.lineno == line and isinstance(n.ctx, ast.Store)}
    later = [name.lineno for name in names if name.lineno > line and name.id in assigned]
    return min(later, default=None)
