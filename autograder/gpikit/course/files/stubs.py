"""What students get of a model answer: its starter code, or else its signatures and docstrings."""

import ast
import copy
import re
import textwrap

from ...common.errors import KitError
from .python_file import NUMPY, Definition, PythonFile, bound_by, is_the_kits
from .running import complaint
from .starter import UNWRITTEN, Hole, holes_in, without

WIDTH = 92
INDENT = "    "


def stub_of(file: PythonFile, model: Definition) -> str:
    """Return the cell that students fill in."""
    head = _without_bodies(model)
    for statement in file.needed_by(head):
        if any(_is_code(node) for node in ast.walk(statement)):
            why = "students get all that the signature names, so it may name no function"
            raise complaint(file.path, model.lineno, why)
    if any(isinstance(node, ast.Lambda) for node in ast.walk(head)):
        raise complaint(file.path, model.lineno, "a signature may name no function")
    if isinstance(model, ast.FunctionDef):
        return file.standing_alone(head, _function(file, model, WIDTH))
    return file.standing_alone(head, _class(file, model))


def starter_of(file: PythonFile, model: Definition) -> str:
    """Return the model answer less its marked parts, or nothing if it is not given in part."""
    statements = [*file.needed_by(model), model]
    holes = holes_in(file.text, file.path)
    if not any(_overlaps(hole, statement) for hole in holes for statement in statements):
        return ""
    try:
        starter = PythonFile(file.path, without(file.text, holes))
    except KitError:
        why = "without its marked parts it is not valid Python. Mark whole statements"
        raise complaint(file.path, holes[0].first, why) from None
    if model.name not in starter.definitions:
        return ""
    needed = set[str]().union(*map(bound_by, statements))
    kept = []
    for statement in starter.tree.body:
        text = starter.segment(statement)
        is_ours = bound_by(statement) & needed and not is_the_kits(statement)
        if is_ours and text != NUMPY and text not in kept:
            kept.append(text)
    return "\n\n\n".join(kept)


def _overlaps(hole: Hole, statement: ast.stmt) -> bool:
    return statement.lineno <= hole.last and hole.first <= (statement.end_lineno or 0)


def _is_code(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.Lambda)


def _is_public(member: ast.stmt) -> bool:
    """Return whether a member of a class is one that students must write too."""
    if isinstance(member, ast.FunctionDef):
        return not member.name.startswith("_") or member.name.endswith("__")
    return isinstance(member, ast.AnnAssign)  # a field of a dataclass


def _without_bodies(definition: Definition) -> Definition:
    """Return a copy with only what students get, to find out what that needs."""
    head = copy.copy(definition)
    if isinstance(head, ast.FunctionDef):
        head.body = [ast.Pass()]
        head.decorator_list = []
        return head
    head.body = []
    for member in filter(_is_public, definition.body):
        if isinstance(member, ast.FunctionDef):
            member = copy.copy(member)
            member.body = [ast.Pass()]
        head.body.append(member)
    return head


def _docstring(file: PythonFile, definition: Definition) -> list[str]:
    """Return the docstring as it was written, indented once, or an empty list."""
    if not ast.get_docstring(definition):
        return []
    text = ast.get_source_segment(file.text, definition.body[0]) or ""
    margin = " " * definition.body[0].col_offset
    return [textwrap.indent(text.replace(f"\n{margin}", "\n"), INDENT)]


def _function(file: PythonFile, function: ast.FunctionDef, width: int) -> str:
    lines = [_signature(function, width), *_docstring(file, function), INDENT + UNWRITTEN]
    return "\n".join(lines)


def _signature(function: ast.FunctionDef, width: int) -> str:
    """Return its signature, written anew, since a comment among its parameters is the staff's."""
    parameters = _parameters(function.args)
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    on_one_line = f"def {function.name}({parameters}){returns}:"
    if len(on_one_line) <= width:
        return on_one_line
    if len(INDENT + parameters) > width:
        # A line may break only after a comma between two parameters.
        names = "|".join(argument.arg for argument in function.args.args)
        pieces = re.split(rf", (?=(?:{names})\b)", parameters)
        parameters = f",\n{INDENT}".join(pieces) + ","
    return f"def {function.name}(\n{INDENT}{parameters}\n){returns}:"


def _parameters(arguments: ast.arguments) -> str:
    """Return the parameters on one line, with spaces around a default after an annotation."""
    text = ast.unparse(arguments)
    for argument in arguments.args + arguments.kwonlyargs:
        if argument.annotation:
            annotated = f"{argument.arg}: {ast.unparse(argument.annotation)}"
            text = text.replace(f"{annotated}=", f"{annotated} = ")
    return text


def _class(file: PythonFile, model: ast.ClassDef) -> str:
    head = copy.copy(model)
    head.body = [ast.Pass()]
    top = "\n".join([ast.unparse(head).removesuffix("\n    pass"), *_docstring(file, model)])
    members = []
    for member in filter(_is_public, model.body):
        if isinstance(member, ast.FunctionDef):
            decorators = [f"@{ast.unparse(decorator)}" for decorator in member.decorator_list]
            text = "\n".join([*decorators, _function(file, member, WIDTH - len(INDENT))])
        else:
            text = ast.unparse(member)
        members.append(textwrap.indent(text, INDENT))
    if not members:
        members.append(INDENT + "pass")
    between = "\n\n" if ast.get_docstring(model) else "\n"
    return top + between + "\n\n".join(members)
