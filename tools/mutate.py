"""Make small changes to the model answers, and list those that no case catches.

python tools/mutate.py [ASSIGNMENT]
"""

import ast
import copy
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.course.known_mistakes import Program
from gpikit.course.settings import create_course, load_homework

OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Or: [ast.And],
    ast.And: [ast.Or],
}
METHODS = {
    **{"max": ["min", "mean", "sum"], "sum": ["mean", "max"], "argmax": ["argmin"]},
    **{"any": ["all"], "all": ["any"], "zeros": ["ones"], "array": ["asarray"]},
}


def changes(node: ast.AST, names: list[str]) -> Iterator[ast.AST]:
    yield from (kind() for kind in OPERATORS.get(type(node), []))
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + step) for step in (1, -1))
        case ast.Constant(float(value)):
            yield from (ast.Constant(value * factor) for factor in (0, 1e-4, 1e4))
        case ast.Name(name, ast.Load()) if name in names:
            yield from (ast.Name(other, ast.Load()) for other in names if other != name)
        case ast.Attribute(owner, "T") | ast.UnaryOp(operand=owner) | ast.Call(args=[owner]):
            yield owner
        case ast.Attribute(owner, method):
            yield from (
                ast.Attribute(owner, other, ast.Load()) for other in METHODS.get(method, [])
            )
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.Expr() | ast.Assign() | ast.AugAssign() | ast.Raise() | ast.Break() | ast.If():
            yield ast.Pass()


class Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def mutants(source: str) -> dict[str, str]:
    """Each mutant's source, by its first line that differs."""
    tree = ast.parse(source)
    original = ast.unparse(tree).splitlines()
    stored = [
        n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    ]
    names = sorted({*stored, *(n.arg for n in ast.walk(tree) if isinstance(n, ast.arg))} - {"_"})
    found = {}
    for node in ast.walk(tree):
        for new in changes(node, names):
            copies: dict[int, ast.AST] = {}
            twin = copy.deepcopy(tree, copies)
            text = ast.unparse(Replace(copies[id(node)], new).visit(twin))
            for was, now in zip(original, text.splitlines(), strict=False):
                if was != now:
                    found[f"{was.strip()}  =>  {now.strip()}".replace(": np.ndarray", "")] = text
                    break
    return found


def main(name: str = DEFAULT_ASSIGNMENT) -> None:
    with tempfile.TemporaryDirectory() as folder:
        create_course(Path(folder))
        homework = load_homework(Path(folder), name)
    reviewed = tomllib.loads(Path(__file__).with_name("equivalent_mutants.toml").read_text())
    equivalent = [change for group in reviewed[name] for change in group["changes"]]
    tried, survivors = 0, []
    for function, source in homework.answers.functions.items():
        cases = [c for k in homework.function_checks if k.question == function for c in k.cases]
        for change, text in mutants(source).items():
            program, tried = Program(homework.answers, text), tried + 1
            if not any(program.observe(case).mismatch for case in cases):
                survivors.append((function, change))
    new = [
        f"{function}: {change}"
        for function, change in survivors
        if change.split("=>  ")[1] not in equivalent
    ]
    print(
        f"{tried} mutants, {len(survivors)} survive, {len(new)} of them not known to be equivalent."
    )
    sys.exit("\n".join(new) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
