"""What a test takes from earlier tests, and how it gets that without them.

Here each test runs on its own. In the master, it may go on with a value that an earlier test made.
Nobody can tell from the code which of the steps since then have changed that value: the solution's
`factor()` may change nothing, and a student's may. So every step that touched it is done again.
"""

import ast
import itertools
from collections.abc import Iterable, Sequence

from ..common.code_names import parsed
from .flow import Flow, Step
from .master import Piece, Role, Test
from .scopes import needed_by
from .text import indented

Value = tuple[str, Step]  # a name, with the step that gave it its value
IN_A_CONSTANT = ast.Constant | ast.Tuple | ast.UnaryOp | ast.unaryop | ast.Load
REPLAY = "with contextlib.suppress(Exception):  # an earlier test, which has its own points"


def steps_to_replay(flow: Flow, names: Iterable[str], piece: Piece, given: set[str]) -> list[Step]:
    """Return the steps of earlier tests that have made or touched what these names hold.

    `given` is the data of which the test has its own copy. On that, only the steps of its own
    question are done again, so that one answer's fault costs no other.
    """
    names = list(names)
    place = flow.starts[piece]
    values = _changeable(flow, [(name, flow.origin(name, place)) for name in names], place)
    steps: set[Step] = set()
    count = -1
    while count != len(steps):
        count = len(steps)
        for step in flow.steps[:place]:
            if step.piece.role is not Role.TEST or step.is_an_import or step in steps:
                continue
            touched = _changeable(flow, _values_in(flow, step, place), place)
            is_on_given = step.piece.question is piece.question and given.intersection(step.needs)
            if (touched & values or is_on_given) and not _is_overwritten(flow, step, names, place):
                steps.add(step)
                values |= touched
    return sorted(steps, key=lambda step: step.index)


def given_data(flow: Flow, names: Iterable[str], place: int) -> set[str]:
    """Return the names that hold given data, which an answer could change in place."""
    found = set()
    for name in names:
        origin = flow.origin(name, place)
        if origin and isinstance(origin.tree, ast.Assign) and flow.is_fixed(origin):
            if _can_change(flow, origin, place):
                found.add(name)
    return found


def otters_tests_to_replay(piece: Piece, test: Test, given: set[str]) -> list[str]:
    """Return the code that does the question's earlier tests of this given data again.

    Otter's tests share the notebook's values, but not their own names. So each is a function.
    """
    parts = []
    for earlier in piece.tests[: piece.tests.index(test)]:
        statements = parsed(earlier.source)
        may_see_it = test.is_hidden or not earlier.is_hidden
        if may_see_it and not earlier.shares_names and given.intersection(needed_by(statements)):
            code = "\n".join(map(ast.unparse, statements))
            parts.append(f"def earlier_test():\n{indented(code)}\n{REPLAY}\n    earlier_test()")
    return parts


def _values_in(flow: Flow, step: Step, place: int) -> list[tuple[str, Step | None]]:
    read = [(name, flow.origin_for(step, name, place)) for name in step.needs]
    return [*read, *((name, step) for name in step.writes)]


def _changeable(flow: Flow, values: Iterable[tuple[str, Step | None]], place: int) -> set[Value]:
    """Return those of the values that a test has made, and that a later step could change."""
    found = set()
    for name, origin in values:
        if origin and origin.piece.role is Role.TEST and _can_change(flow, origin, place):
            found.add((name, origin))
    return found


def _can_change(flow: Flow, step: Step, place: int, seen: Sequence[Step] = ()) -> bool:
    """Return whether what a step makes is more than an import, a constant or a plain function."""
    if step.is_an_import or step in seen:
        return False
    if isinstance(step.tree, ast.Assign):
        parts = ast.walk(step.tree.value)
        is_constant = all(isinstance(part, IN_A_CONSTANT) for part in parts)
        return not is_constant or not step.writes.isdisjoint(flow.declared_global)
    if isinstance(step.tree, ast.FunctionDef) and not step.tree.decorator_list:
        origins = [flow.origin(name, place) for name in step.needs]
        of_tests = [each for each in origins if each and each.piece.role is Role.TEST]
        return any(_can_change(flow, each, place, [*seen, step]) for each in of_tests)
    return True


def _is_overwritten(flow: Flow, step: Step, names: list[str], place: int) -> bool:
    """Return whether it sets a name that the test must take from a later cell of the notebook."""
    for name in step.writes.intersection(names):
        origin = flow.origin(name, place)
        if origin and origin.piece.role is not Role.TEST:
            return True
    return False


def as_setup(steps: Sequence[Step], replayed: Sequence[Step]) -> list[str]:
    """Return the code of some steps. A failure ends only its own cell, as it does in a notebook."""
    parts = []
    for _, in_a_cell in itertools.groupby(steps, key=lambda step: step.piece):
        cell = list(in_a_cell)
        # What cannot fail stands first, on its own, so that a failure does not leave it undefined.
        plain = list(itertools.takewhile(lambda step: step not in replayed, cell))
        parts += [step.source for step in plain]
        if cell[len(plain) :]:
            code = "\n".join(step.source for step in cell[len(plain) :])
            parts.append(f"{REPLAY}\n{indented(code)}")
    return parts
