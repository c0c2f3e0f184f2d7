"""Following what could not be run here, such as a missing import, to the answers that need it."""

import ast

from gpikit_assignments.coursekit.outcome import Outcome

from ...common.code_names import names_in

EVERYTHING = "*"  # as in `from absent import *`


class Obstacles:
    """Remembers which global names depend on something that could not be run."""

    def __init__(self) -> None:
        self.by_name: dict[str, str] = {}  # the obstacle that spoilt each global name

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

    def traced(self, name: str, outcome: Outcome) -> Outcome:
        """Return the outcome of calling or reading `name`, with any obstacle behind it."""
        if not self.by_name or outcome.obstacle or outcome.error == "NotImplementedError":
            return outcome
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
    return read, bound, altered
