"""Telling starter code that is as it was handed out. What it gives earns nothing."""

import ast
import copy
import functools

from ..common.code_names import names_in
from ..course.files.python_file import bound_by
from ..course.spec import Question
from ..submissions.notebook import Work
from .repair.definitions import parsed


def is_untouched(question: Question, work: Work) -> bool:
    """Return whether the work surely has this question's starter code, and nothing of its own."""
    if not question.has_starter_code:
        return False
    starter = _starter(question.stub)
    names = set[str]().union(*starter.values())
    if question.kind == "function":
        names.add(question.id)
    found = set()
    for _, source in work.code_cells:
        statements = parsed(source)
        if not statements and any(name in source for name in names) and not _is_comments(source):
            return False  # it cannot be read, so it may hold an answer
        for statement in statements:
            gist = _gist(statement)
            if gist in starter:
                found.add(gist)
            elif gist and _may_change(statement, names, question):
                return False
    return found == set(starter)


def _is_comments(source: str) -> bool:
    return all(line.lstrip().startswith("#") for line in source.splitlines() if line.strip())


@functools.cache
def _starter(stub: str) -> dict[str, set[str]]:
    """Return each statement of the starter code, with the names that it defines."""
    statements = parsed(stub)
    own = [each for each in statements if not isinstance(each, ast.Import | ast.ImportFrom)]
    return {_gist(each): set(bound_by(each)) for each in own if _gist(each)}


def _may_change(statement: ast.stmt, names: set[str], question: Question) -> bool:
    """Return whether another statement could change what these names stand for."""
    mentioned = names_in(statement)
    if "*" in mentioned.imported or not names.isdisjoint(mentioned.imported + mentioned.defined):
        return True
    if question.kind == "function" and isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return False  # it only calls them
    if question.kind == "function" and _only_calls(statement, names):
        return False
    return not names.isdisjoint(mentioned.variables)


def _only_calls(statement: ast.stmt, names: set[str]) -> bool:
    called = {id(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id in names and id(node) not in called:
            return False
    return True


def _gist(statement: ast.stmt) -> str:
    """Return a statement less its placeholders, so that `pass` in place of one is no answer."""
    if _is_a_placeholder(statement):
        return ""
    try:
        tree = copy.deepcopy(statement)
        for node in ast.walk(tree):
            for field in ("body", "orelse", "finalbody"):
                block = getattr(node, field, None)
                if isinstance(block, list):
                    setattr(node, field, [each for each in block if not _is_a_placeholder(each)])
        return ast.dump(tree)
    except RecursionError:
        return "nested too deeply"


def _is_a_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False
