"""The lines that a key may blame for a student's real fault: those whose change mends it."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Case

from ..common.code_names import parsed
from ..grading.repair.expressions import NP
from ..grading.repair.patches import Patcher
from ..grading.verdict import Place
from .bench import Bench
from .listing import Code, Printed, lines_of, replaced

MOST_PATCHES = 600  # that are tried at one place


class Mend(NamedTuple):
    """A change to one printed line, after which the code is right."""

    line: int  # from 1
    text: str  # what its statement becomes
    code: Code


def mend_at(
    place: Place, is_script: bool, code: Code, cases: Sequence[Case], bench: Bench
) -> Mend | None:
    """Return a change to one line, at a place that the grader found, that passes all the cases."""
    for holder in code:
        home = (0 if is_script else holder.definition.cell, holder.definition.file)
        if home == (place.cell, place.file) and place.line in holder.original_lines:
            return _mend_in(holder, holder.original_lines.index(place.line) + 1, code, cases, bench)
    return None


def _mend_in(
    holder: Printed, line: int, code: Code, cases: Sequence[Case], bench: Bench
) -> Mend | None:
    source = holder.definition.source
    patcher = Patcher(source, holder.definition.tree)
    patches = [patch for patch in patcher.patches() if patch.line == line]
    for patch in sorted(patches, key=lambda patch: patch.rank)[:MOST_PATCHES]:
        mended = replaced(code, holder, patch.applied(source))
        mend = _as_a_mend(code, mended)
        if mend and not any(bench.observe(mended, case).mismatch for case in cases):
            return mend
    return None


def _as_a_mend(code: Code, mended: Code) -> Mend | None:
    """Return the change, if it is to one line. No line is wrong for one that is missing."""
    line = _only_difference(lines_of(code), lines_of(mended))
    statements = _as_python_writes_it(mended)
    statement = _only_difference(_as_python_writes_it(code), statements)
    if line is None or statement is None:
        return None
    text = statements[statement].strip().replace(NP, "np")
    return Mend(line + 1, "(left out)" if text == "pass" else text, mended)


def _only_difference(before: list[str], after: list[str]) -> int | None:
    """Return the index of the line that differs, if there is just one."""
    if len(before) != len(after):
        return None
    differing = [index for index in range(len(before)) if before[index] != after[index]]
    return differing[0] if len(differing) == 1 else None


def _as_python_writes_it(code: Code) -> list[str]:
    """Return a line for each statement, without the brackets that a patch comes in."""
    statements = parsed("\n".join(lines_of(code)))
    return ast.unparse(ast.Module(statements, [])).split("\n")
