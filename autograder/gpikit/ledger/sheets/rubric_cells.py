"""The cells in which the marking page states ticks, added items and a line. A stored format.

`rubric` has each item that the marker saw, as `ID=PERCENT` if it was ticked and else as `ID=no`.
`added` has the items that markers have added, as JSON. `line` is `CELL:LINE:FILE`.
"""

import re
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from ...course.assignments.rubric import Item
from ...grading.verdict import Place
from ..marks.schemes import Scheme
from ..storage.facts import Ticks

TICK = re.compile(r"([A-Za-z][\w-]*)=(no|-?\d{1,3}(?:\.\d+)?)", re.ASCII)
PLACE = re.compile(r"(\d{1,6}):(\d{1,6}):(.*)")
_ITEMS = TypeAdapter(tuple[Item, ...])


def positions_in(cell: str) -> tuple[int, ...]:
    """Return the ticked items of a cell that counts them from 1, as a person may type it."""
    if TICK.search(cell):
        return ()
    return tuple(int(number) for number in re.findall(r"\d{1,3}", cell))


def ticks_in(cell: str, added: tuple[Item, ...], mark: float | None, out_of: float) -> Ticks | None:
    """Return the ticks that a cell states. What the mark has beyond them is their offset."""
    stated = dict(TICK.findall(cell))
    if not stated:
        return None
    added_ids = {item.id for item in added}
    # The cell gives the scheme as its marker saw it, which need not be today's.
    in_rubric = []
    beyond_rubric = []
    ticked = []
    for id, said in stated.items():
        percent: float = 0
        if said != "no":
            percent = float(said)
            ticked.append(id)
        if id in added_ids:
            beyond_rubric.append(Item(id, percent, ""))
        else:
            in_rubric.append(Item(id, percent, ""))
    scheme = Scheme(points=out_of, items=in_rubric, added=beyond_rubric)
    return scheme.ticks_for(ticked, mark)


def added_in(cell: str) -> tuple[Item, ...] | None:
    """Return the items in a cell, or None if it is damaged."""
    try:
        items = _ITEMS.validate_json(cell or "[]")
    except ValidationError:
        return None
    if not all(-100 <= item.percent <= 100 for item in items):
        return None
    return tuple(replace(item, text=" ".join(item.text.split())) for item in items)


def place_in(cell: str) -> Place | None:
    """Return the line of code that a cell names, if it names one."""
    match = PLACE.fullmatch(cell)
    if not match:
        return None
    cell_number, line_number, file = match.groups()
    return Place(int(cell_number), int(line_number), file)
