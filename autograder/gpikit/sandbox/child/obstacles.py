"""Following what could not be run here, such as a missing import, to the answers that need it."""

import ast

from gpikit_assignments.coursekit.outcome import Outcome

EVERYTHING = "*"  # as in `from absent import *`


class Obstacles:
    def __init__(self) -> None:
        self.by_name: dict[str, str] = {}  # the obstacle that spoilt each global name

    def note(self, statement: ast.stmt, outcome: Outcome) -> None:
        if not outcome.obstacle and not self.by_name:
            return
        read, bound, altered = _names(statement)
        inherited = (self.by_name[name] for name in sorted(read & self.by_name.keys()))
        if obstacle := outcome.obstacle or next(inherited, ""):
            self.by_name |= dict.fromkeys(bound | altered, obstacle)
        elif outcome.returned:
            for name in bound:
                self.by_name.pop(name, None)

    def traced(self, name: str, outcome: Outcome) -> Outcome:
        """The outcome of calling or reading `name`, with any obstacle that lies behind it."""
        if not self.by_name or outcome.obstacle or outcome.error == "NotImplementedError":
            return outcome
        suspects = [name]
        if outcome.error == "NameError":
            suspects += [*outcome.message.split("'")[1:2], EVERYTHING]
        elif outcome.is_unwritten and not outcome.message:
            suspects.append(EVERYTHING)
        return outcome._replace(obstacle=next(filter(None, map(self.by_name.get, suspects)), ""))


def _names(statement: ast.stmt) -> tuple[set[str], set[str], set[str]]:
    """The global names that a statement reads, that it binds, and whose values it may alter."""
    read, bound, altered = set[str](), set[str](), set[str]()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Load()):
                read.add(name)
            case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.AugAssign(ast.Name(name)):
                altered.add(name)
                read.add(name)
            case ast.Attribute(ast.Name(name), "append" | "extend" | "insert" | "update" | "add"):
                altered.add(name)
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return read - bound, {statement.name}, set()
    return read, bound, altered
