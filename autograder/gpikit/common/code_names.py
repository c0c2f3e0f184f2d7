"""The names that a piece of Python mentions, and what it does with each."""

import ast
import re
import warnings
from dataclasses import dataclass, field

MOST_SOURCE = 300_000  # characters of a cell or file; larger code is not searched
MAGIC = re.compile(r"(?m)^([ \t]*)[%!].*")
ALTERING_METHODS = ("append", "extend", "insert", "update", "add")


@dataclass
class CodeNames:
    """Each list is in the order of `ast.walk`, with repeats. Scopes are not told apart."""

    variables: list[str] = field(default_factory=list)  # every mention, read or assigned
    read: list[str] = field(default_factory=list)
    assigned: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    defined: list[str] = field(default_factory=list)  # by `def` or `class`
    imported: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)  # the `b` of `a.b`
    altered: list[str] = field(default_factory=list)  # in place, as in `a[0] = 1` and `a += 1`

    @property
    def from_outside(self) -> list[str]:
        """Those that it reads, and neither assigns nor has as parameters."""
        own = {*self.assigned, *self.parameters}
        return [name for name in self.read if name not in own]


def names_in(tree: ast.AST) -> CodeNames:
    """Return the names in a statement or an expression, and in all that is nested in it."""
    names = CodeNames()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, context):
                names.variables.append(name)
                if isinstance(context, ast.Store):
                    names.assigned.append(name)
                else:
                    names.read.append(name)
            case ast.arg(name):
                names.parameters.append(name)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                names.defined.append(name)
            case ast.alias(name, alias):
                names.imported.append(alias or name.partition(".")[0])
            case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.AugAssign(ast.Name(name)):
                names.altered.append(name)
            case ast.Attribute(owner, attribute):
                names.attributes.append(attribute)
                if isinstance(owner, ast.Name) and attribute in ALTERING_METHODS:
                    names.altered.append(owner.id)
    return names


def may_alter(tree: ast.AST) -> set[str]:
    """Return the names whose values it may change, as in `a[0] = 1` or `a.sort()`."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(owner, _, ast.Store()) | ast.Attribute(owner, _, ast.Store()):
                names.add(root_of(owner))
            case ast.Call(ast.Name("next"), [owner, *_]) | ast.Call(ast.Attribute(owner, "pop")):
                names.add(root_of(owner))
            case ast.Expr(ast.Call(ast.Attribute(owner, method))):
                if not method.startswith("assert"):
                    names.add(root_of(owner))
    return names


def root_of(node: ast.expr) -> str:
    """Return the name with which an expression such as `a.b[0].c` begins, if any."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def single_import(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.stmt:
    """Return the import of just one of the names that a statement imports."""
    if isinstance(statement, ast.Import):
        return ast.Import([alias])
    return ast.ImportFrom(statement.module, [alias], statement.level)


def as_python(cell: str) -> str:
    """Return a cell with `pass` for each of IPython's magics and shell lines. No line moves."""
    if _tree_of(cell):
        return cell
    return MAGIC.sub(r"\1pass", cell)


def parsed(source: str) -> list[ast.stmt]:
    """Return the statements of a cell or file, or none if it is too long or is not Python."""
    if len(source) >= MOST_SOURCE:
        return []
    tree = _tree_of(source) or _tree_of(MAGIC.sub(r"\1pass", source))
    return tree.body if tree else []


def without_words(source: str) -> str:
    """Return a text that two pieces of code share if only their comments and docstrings differ."""
    tree = _tree_of(source)
    if not tree:
        return source
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant(str()) as docstring):
                docstring.value = ""
    return ast.dump(tree)


def _tree_of(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
