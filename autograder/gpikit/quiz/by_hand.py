"""Whether a case can be followed through a student's code by hand.

The code is run once more, with all its arithmetic passed through a `Pencil`. If that run ends
differently, the case is too long, has long numbers, or is decided by a computer's rounding.
"""

import ast
import inspect
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from gpikit_assignments.coursekit.cases import Case

from ..common.code_names import parsed
from . import pencil

NUMBER = re.compile(r"\d+(?:\.\d+)?")
NEW_PENCIL = f"""
_pencil = {{}}
exec({inspect.getsource(pencil)!r}, _pencil)
_pencil = _pencil["Pencil"]()
"""


def has_short_numbers(lines: Iterable[str]) -> bool:
    """Return whether a person could calculate with each number that is printed in these lines."""
    numbers = NUMBER.findall("\n".join(lines))
    return all(pencil.is_short(float(number), slack=0) for number in numbers)


def as_printed(case: Case) -> Case:
    """Return the case with the arguments that a reader sees, who knows of no rounding."""
    arguments = {name: pencil.exact(value) for name, value in (case.arguments or {}).items()}
    return replace(case, arguments=arguments)


def with_a_pencil(source: str, graded: Collection[str], case: Case) -> str:
    """Return a definition's source with its arithmetic passed through a new pencil."""
    module = _ThroughThePencil(graded, case.size).visit(ast.Module(parsed(source), []))
    return NEW_PENCIL + ast.unparse(ast.fix_missing_locations(module))


class _ThroughThePencil(ast.NodeTransformer):
    """Turns `a + b` into `_pencil.calculated(a + b)`, and likewise any other step."""

    def __init__(self, graded: Collection[str], size: int) -> None:
        self.graded, self.size = graded, size

    def visit_BinOp(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return _pencils("calculated", node)

    def visit_Compare(self, node: ast.expr) -> ast.expr:
        return self.visit_BinOp(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        # A graded function is not printed. To do its work, one must use each number of the case.
        is_graded = isinstance(node.func, ast.Name) and node.func.id in self.graded
        self.generic_visit(node)
        return _pencils("called", node, ast.Constant(self.size if is_graded else 0))

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target = ast.unparse(node.target)
        self.generic_visit(node)
        return [node, *parsed(f"{target} = _pencil.calculated({target})")]


def _pencils(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name("_pencil"), method), list(arguments), [])
