"""Which question each statement of a notebook stands under."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

from .written import Cell, sections

Position = tuple[int, int]  # a cell, from 1, and a line in it
END: Position = (10**9, 0)
# A cell from another tool's handout may list the questions whose tests stood just before it.
TESTED_BEFORE = "\0tested before"
COMMENT_SIGN = re.compile(r'(?m)^(# MAGIC (%md )?|# (?=#)|r?""")')  # before Markdown in a script


def spans_of(
    cells: Sequence[Cell], heading: re.Pattern[str], is_script: bool = False
) -> dict[str, tuple[Position, Position]]:
    """Return where each question's section begins, and where the next one does."""
    starts = _starts_in_a_script(cells[0], heading) if is_script else _starts(cells, heading)
    spans: dict[str, tuple[Position, Position]] = {}
    for (id, start), (_, end) in itertools.pairwise([*starts, ("", END)]):
        spans.setdefault(id, (start, end))
    return spans


def _starts(cells: Sequence[Cell], heading: re.Pattern[str]) -> list[tuple[str, Position]]:
    starts = []
    for id, piece in sections(cells, heading):
        if piece["follows_heading"]:
            starts.append((id, (piece["number"], 0)))
    return starts


def _starts_in_a_script(script: Cell, heading: re.Pattern[str]) -> list[tuple[str, Position]]:
    """Take each line for a cell, so that a cell's number is a line's in the script's one cell."""
    lines = []
    for line in COMMENT_SIGN.sub("", script["source"]).split("\n"):
        lines.append({"source": line if line.lstrip().startswith("#") else ""})
    return [(id, (1, number)) for id, (number, _) in _starts(lines, heading)]


def places_of(
    questions: Iterable[str], cells: Sequence[Cell], spans: Mapping[str, tuple[Position, Position]]
) -> dict[str, Position]:
    """Return where these experiments' tests are run: each where its `grader.check` stands.

    Of several such lines in its section, the last counts. With none, the tests are run where the
    section ends.
    """
    places = {}
    for id in questions:
        checks = _checks_of(id, cells)
        in_its_section = [place for place in checks if is_within(place, spans.get(id))]
        if in_its_section:
            places[id] = in_its_section[-1]
        elif id in spans:
            places[id] = spans[id][1]
        else:
            places[id] = checks[0] if checks else END
    return places


def _checks_of(question: str, cells: Sequence[Cell]) -> list[Position]:
    call = re.compile(rf"""[^#]*\bgrader\.check\(\s*["']{question}["']""")
    found = []
    for number, cell in enumerate(cells, start=1):
        if question in cell.get(TESTED_BEFORE, ()):
            found.append((number, 0))
        elif cell.get("cell_type") == "code" and question in cell["source"]:
            for line, text in enumerate(cell["source"].split("\n"), start=1):
                if call.match(text):
                    found.append((number, line))
    return found


def is_within(position: Position, span: tuple[Position, Position] | None) -> bool:
    """Return whether a statement stands in a section."""
    return span is not None and span[0] <= position < span[1]


def is_mentioned_after(name: str, end: Position, cells: Sequence[Cell]) -> bool:
    """Return whether later code could change this variable."""
    word = re.compile(rf"\b{name}\b")
    last_cell, last_line = end
    for number, cell in enumerate(cells, start=1):
        if cell.get("cell_type") == "code" and number >= last_cell:
            lines = cell["source"].split("\n")
            if number == last_cell:
                lines = lines[last_line:]
            if word.search("\n".join(lines)):
                return True
    return False
