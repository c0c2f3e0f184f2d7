"""Following what could not be run here, such as a missing import, to the answers that need it."""

import ast
import re

from gpikit_assignments.coursekit.outcome import Outcome

from ...common.code_names import names_in

EVERYTHING = "*"  # as in `from absent import *`, or `%run absent.py`
RUNS_A_FILE = re.compile(r"run_line_magic\('run'|\bexec\(")


class Obstacles:
    """Remembers which global names depend on something that could not be run."""

    def __init__(self) -> None:
        self.by_name: dict[str, str] = {}  # the obstacle that spoilt each global name
        # Of those, the ones that a failed statement would have defined, perhaps in place of a stub.
        self.not_defined: dict[str, str] = {}
        self.defined_since: set[str] = set()  # the last statement that might have defined any name

    def note(self, statement: ast.stmt, outcome: Outcome) -> None:
        """Mark the names that a statement has spoilt, or clear those that it has bound anew."""
        if not outcome.obstacle and not self.by_name:
            return
        read, bound, altered = _names(statement)
        obstacle = outcome.obstacle or self._behind(sorted(read))
        if obstacle:
            self.by_name |= dict.fromkeys(bound | altered, obstacle)
        elif outcome.returned:
            for name in bound:
                self.by_name.pop(name, None)

        if outcome.returned:
            self.defined_since |= bound
            for name in bound:
                self.not_defined.pop(name, None)
        elif obstacle:
            self.not_defined |= dict.fromkeys(bound, obstacle)
            if EVERYTHING in bound:
                self.defined_since = set()

    def traced(self, name: str, outcome: Outcome) -> Outcome:
        """Return the outcome of calling or reading `name`, with any obstacle behind it."""
        if not self.by_name or outcome.obstacle:
            return outcome
        if name in self.not_defined:
            return outcome._replace(obstacle=self.not_defined[name])
        if outcome.is_unwritten and EVERYTHING in self.not_defined:
            if name not in self.defined_since:
                return outcome._replace(obstacle=self.not_defined[EVERYTHING])
        if outcome.error == "NotImplementedError":
            return outcome  # a stub that nobody has filled in would fail on any machine
        suspects = [name]
        if outcome.error == "NameError":
            quoted_name = outcome.message.split("'")[1:2]  # as in "name 'x' is not defined"
            suspects += [*quoted_name, EVERYTHING]
        elif outcome.is_unwritten and not outcome.message:
            suspects.append(EVERYTHING)
        return outcome._replace(obstacle=self._behind(suspects))

    def _behind(self, names: list[str]) -> str:
        """Return the obstacle of the first of these names that has one."""
        for name in names:
            if name in self.by_name:
                return self.by_name[name]
        return ""


def _names(statement: ast.stmt) -> tuple[set[str], set[str], set[str]]:
    """Return the global names that a statement reads, binds, and may alter the values of."""
    names = names_in(statement)
    altered = set(names.altered)
    read = {*names.read, *altered}
    bound = set(names.assigned + names.parameters + names.defined + names.imported)
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return read - bound, {statement.name}, set()
    if RUNS_A_FILE.search(ast.unparse(statement)):
        bound.add(EVERYTHING)
    return read, bound, altered
