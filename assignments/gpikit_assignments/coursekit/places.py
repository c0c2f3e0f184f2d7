"""Which question each statement of a notebook stands under."""

import re
from collections.abc import Sequence

from .written import Cell, sections

Position = tuple[int, int]  # a cell, from 1, and a line in it
END: Position = (10**9, 0)
COMMENT_SIGN = re.compile(r'(?m)^(# MAGIC (%md )?|# (?=#)|r?""")')  # before Markdown in a script


def spans_of(
    cells: Sequence[Cell], heading: re.Pattern[str], is_script: bool = False
) -> dict[str, tuple[Position, Position]]:
    """Return where each question's section begins, and where the next one does."""
    starts: list[tuple[str, Position]] = []
    if is_script:
        lines = COMMENT_SIGN.sub("", cells[0]["source"]).split("\n")
        cells = [{"source": line if line.lstrip().startswith("#") else ""} for line in lines]
    for id, piece in sections(cells, heading):
        if piece["follows_heading"]:
            starts.append((id, (1, piece["number"]) if is_script else (piece["number"], 0)))
    spans: dict[str, tuple[Position, Position]] = {}
    for (id, start), (_, end) in zip(starts, [*starts[1:], ("", END)], strict=False):
        spans.setdefault(id, (start, end))
    return spans


def is_within(position: Position, span: tuple[Position, Position] | None) -> bool:
    """Return whether a statement stands in a section."""
    return span is not None and span[0] <= position < span[1]


def is_mentioned_after(name: str, end: Position, cells: Sequence[Cell]) -> bool:
    """Return whether later code could change this variable."""
    word = re.compile(rf"\b{name}\b")
    for number, cell in enumerate(cells, start=1):
        if cell.get("cell_type") == "code" and number >= end[0]:
            lines = cell["source"].split("\n")[end[1] if number == end[0] else 0 :]
            if word.search("\n".join(lines)):
                return True
    return False
