"""The words of an assignment's handouts. They tell it from another whose questions have its ids."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...common.errors import KitError
from ..assignments.imported import read_original
from .handouts import questions_in, releases_in

SHORTEST_LINE = 12  # characters


class Wording(NamedTuple):
    """What any of an assignment's handouts said. The kit's own cells are left out."""

    lines: frozenset[str]  # of its text
    names: frozenset[str]  # each word of its code


def wording_of(course_folder: Path, name: str) -> Wording:
    """Return what the kit's handouts said of the questions, and all that another tool's said."""
    texts = []
    code = []
    # A damaged file of one assignment must not stop the grading of another.
    with contextlib.suppress(KitError):
        for release in releases_in(course_folder / "release" / name):
            for cell in release.cells:
                if cell["cell_type"] == "code":
                    code.append(cell["source"])
                elif questions_in([cell]):
                    texts.append(cell["source"])
        original = read_original(course_folder / name)
        for handout in original.handouts if original else ():
            texts += [cell.source for cell in handout if cell.kind == "markdown"]
            code += [cell.source for cell in handout if cell.kind == "code"]
    return Wording(prose_lines(texts), frozenset(re.findall(r"\w+", "\n".join(code))))


def prose_lines(texts: Iterable[str]) -> frozenset[str]:
    """Return the lines of prose. Headings and comments are much alike in all homeworks."""
    lines = set()
    for text in texts:
        for line in map(str.strip, text.splitlines()):
            if len(line) >= SHORTEST_LINE and not line.startswith(("#", "<!--")):
                lines.add(line)
    return frozenset(lines)
