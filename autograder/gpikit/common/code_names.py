"""The names that a piece of Python mentions, and what it does with each."""

import ast
from dataclasses import dataclass, field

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
