"""Finding written answers by the lesson's headings, which outlast ids and metadata."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

PLACEHOLDER = "*Write your answer here.*"
TELLING = 12  # characters
WHOLE = re.compile(r"`, [\d.]+ points?\)|^ *## Handing in *$")  # a heading as the lesson has it
OPENS = "\0opens"
Cell = dict[str, Any]


def heading_pattern(ids: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for a heading of the lesson, also one that a student has added words to."""
    either = "|".join(map(re.escape, ids))
    return re.compile(rf"(?m)^ {{0,3}}#{{1,6}} .{{0,200}}?(?:\(`({either})`|Handing in\b).*$")


def sections(cells: Iterable[Cell], heading: re.Pattern[str]) -> Iterator[tuple[str, Cell]]:
    """Yield each cell, or piece of one, with the question that it stands under.

    A piece says which `number` its cell has, and whether it `follows_heading` within that cell.
    A cell from another tool's handout has no heading, and may say which question it OPENS.
    """
    cells = list(cells)
    headings = _headings(cells, heading)
    current = ""
    for number, (cell, own) in enumerate(zip(cells, headings, strict=True), start=1):
        # Some students type into the question's own cell, or merge cells.
        start = 0
        if OPENS in cell:
            current = cell[OPENS]
            yield current, {**_piece(cell, number, 0, None), "follows_heading": True}
            continue
        for match in own:
            yield current, _piece(cell, number, start, match.start())
            current, start = match[1] or "", match.end()
        yield current, _piece(cell, number, start, None)


def _piece(cell: Cell, number: int, start: int, end: int | None) -> Cell:
    source = cell["source"][start:end]
    return {**cell, "source": source, "number": number, "follows_heading": start > 0}


def _headings(cells: list[Cell], heading: re.Pattern[str]) -> list[list[re.Match[str]]]:
    """Return each cell's headings of the lesson.

    A student may cite a question in a heading, or paste its heading into an answer. So of several
    for one question, only those count that are most like the lesson's.
    """
    found = []
    for cell in cells:
        # The second test spares the pattern a search through megabytes of pictures.
        is_text = cell.get("cell_type") != "code" and "#" in cell["source"]
        found.append(list(heading.finditer(cell["source"])) if is_text else [])
    best: dict[str, tuple[bool, bool]] = {}
    for match in itertools.chain(*found):
        best[match[1]] = max(best.get(match[1], (False, False)), _likeness(match))
    counting = []
    for matches in found:
        counting.append([match for match in matches if _likeness(match) == best[match[1]]])
    return counting


def _likeness(match: re.Match[str]) -> tuple[bool, bool]:
    """Return whether a heading is whole, and whether it begins its cell."""
    return bool(WHOLE.search(match[0])), not match.string[: match.start()].strip()


def answers_in(
    cells: Iterable[Cell], heading: re.Pattern[str], given: Mapping[str, Collection[str]]
) -> dict[str, list[Cell]]:
    """Return, by question, all but the prompt that was `given`. Blank answers are left out.

    A cell's `source` keeps what it quotes from the prompt, and its `own_words` do not.
    """
    answers: dict[str, list[Cell]] = {}
    for id, cell in sections(cells, heading):
        if id not in given:
            continue
        lines = cell["source"].splitlines()
        own_words = _joined(_own_lines(lines, given[id]))
        if not own_words:
            continue
        if cell["follows_heading"]:
            lines = _without_the_prompt(lines, given[id])
        answers.setdefault(id, []).append(
            {**cell, "source": _joined(lines), "own_words": own_words}
        )
    return answers


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).replace(PLACEHOLDER, "").strip()


def _without_the_prompt(lines: list[str], given: Collection[str]) -> list[str]:
    """Return what was typed into the question's own cell.

    The prompt ends with the last of its lines that is new there. Any that come later are quoted.
    """
    end, seen = 0, set()
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line in given and line not in seen and len(line) >= TELLING:
            end = number
        seen.add(line)
    # Its last lines may be short, as where it ends in a formula.
    while 0 < end < len(lines) and lines[end].strip() and lines[end].strip() in given:
        end += 1
    return [*_own_lines(lines[:end], given), *lines[end:]]


def _own_lines(lines: list[str], given: Collection[str]) -> list[str]:
    """Return the student's lines. One such as `$$` is the handout's only among others that are."""
    theirs = [not line.strip() or line.strip() in given for line in lines]
    runs = itertools.groupby(zip(theirs, lines, strict=True), key=lambda pair: pair[0])
    kept: list[str] = []
    for is_given, pairs in runs:
        run = [line for _, line in pairs]
        is_prompt = is_given and (all(theirs) or any(len(line) >= TELLING for line in run))
        kept += [""] if is_prompt else run
    return kept
