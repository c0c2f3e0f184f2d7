"""Finding written answers by the lesson's headings, which outlast ids and metadata."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

PLACEHOLDER = "*Write your answer here.*"
TELLING = 12  # characters
Cell = dict[str, Any]


def heading_pattern(ids: Iterable[str]) -> re.Pattern[str]:
    """Matches a heading of the lesson, also one that a student has added words to."""
    either = "|".join(map(re.escape, ids))
    return re.compile(rf"(?m)^ {{0,3}}#{{1,6}} .{{0,200}}?(?:\(`({either})`|Handing in\b).*$")


def sections(cells: Iterable[Cell], heading: re.Pattern[str]) -> Iterator[tuple[str, Cell]]:
    """Each cell, or piece of one, with the question that it stands under."""
    current = ""
    for cell in cells:
        # Some students type into the question's own cell, or merge cells.
        is_text = cell.get("cell_type") != "code"
        pieces = heading.split(cell["source"]) if is_text else [cell["source"]]
        for id, piece in zip([current, *pieces[1::2]], pieces[::2], strict=True):
            current = id or ""
            yield current, {**cell, "source": piece}


def answers_in(
    cells: Iterable[Cell], heading: re.Pattern[str], given: Mapping[str, Collection[str]]
) -> dict[str, list[Cell]]:
    """By question, all but the lines that were `given`. Blank answers are left out."""
    answers: dict[str, list[Cell]] = {}
    for id, cell in sections(cells, heading):
        if id in given:
            lines = cell["source"].splitlines()
            text = "\n".join(_own_lines(lines, given[id])).replace(PLACEHOLDER, "").strip()
            if text:
                answers.setdefault(id, []).append({**cell, "source": text})
    return answers


def _own_lines(lines: list[str], given: Collection[str]) -> list[str]:
    """A line such as `$$` is the handout's only where it stands among the handout's others."""
    theirs = [not line.strip() or line.strip() in given for line in lines]
    runs = itertools.groupby(zip(theirs, lines, strict=True), key=lambda pair: pair[0])
    kept: list[str] = []
    for is_given, pairs in runs:
        run = [line for _, line in pairs]
        is_prompt = is_given and (all(theirs) or any(len(line) >= TELLING for line in run))
        kept += [""] if is_prompt else run
    return kept
