"""What students get of a model answer: its signatures and its docstrings."""

import ast
import copy
import re
import textwrap

from .python_file import Definition, PythonFile
from .running import complaint

WIDTH = 92
INDENT = "    "
UNWRITTEN = "raise NotImplementedError"


def stub_of(file: PythonFile, model: Definition) -> str:
    """Return the cell that students fill in."""
    head = _without_bodies(model)
    for given in (head, *file.needed_by(head)):
        if given is not head and any(_is_code(node) for node in ast.walk(given)):
            why = "students get all that the signature names, so it may name no function"
            raise complaint(file.path, model.lineno, why)
    if any(isinstance(node, ast.Lambda) for node in ast.walk(head)):
        raise complaint(file.path, model.lineno, "a signature may name no function")
    if isinstance(model, ast.FunctionDef):
        return file.standing_alone(head, _function(file, model, WIDTH))
    return file.standing_alone(head, _class(file, model))


def _is_code(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.Lambda)


def _is_public(member: ast.stmt) -> bool:
    """Return whether a member of a class is one that students must write too."""
    if isinstance(member, ast.FunctionDef):
        return not member.name.startswith("_") or member.name.endswith("__")
    return isinstance(member, ast.AnnAssign)  # a field of a dataclass


def _without_bodies(definition: Definition) -> Definition:
    head = copy.copy(definition)
    if isinstance(head, ast.FunctionDef):
        head.body, head.decorator_list = [ast.Pass()], []
        return head
    head.body = []
    for member in filter(_is_public, definition.body):
        if isinstance(member, ast.FunctionDef):
            member = copy.copy(member)
            member.body = [ast.Pass()]
        head.body.append(member)
    return head


def _docstring(file: PythonFile, definition: Definition) -> list[str]:
    if not ast.get_docstring(definition):
        return []
    text = ast.get_source_segment(file.text, definition.body[0]) or ""
    margin = " " * definition.body[0].col_offset
    return [textwrap.indent(text.replace(f"\n{margin}", "\n"), INDENT)]


def _function(file: PythonFile, function: ast.FunctionDef, width: int) -> str:
    """Return its stub, written anew, since a comment among its parameters is the staff's."""
    parameters = ast.unparse(function.args)
    for argument in (*function.args.args, *function.args.kwonlyargs):
        if argument.annotation:
            annotated = f"{argument.arg}: {ast.unparse(argument.annotation)}"
            parameters = parameters.replace(f"{annotated}=", f"{annotated} = ")
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    signature = f"def {function.name}({parameters}){returns}:"
    if len(signature) > width:
        # A line may break only after a comma between two parameters.
        names = "|".join(argument.arg for argument in function.args.args)
        pieces = re.split(rf", (?=(?:{names})\b)", parameters)
        one_line = len(parameters) + len(INDENT) <= width
        listed = parameters if one_line else f",\n{INDENT}".join(pieces) + ","
        signature = f"def {function.name}(\n{INDENT}{listed}\n){returns}:"
    return "\n".join([signature, *_docstring(file, function), INDENT + UNWRITTEN])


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
    between = "\n\n" if ast.get_docstring(model) else "\n"
    return top + between + "\n\n".join(members or [INDENT + "pass"])
