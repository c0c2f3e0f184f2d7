"""The cells in which the marking page states ticks, added items and a line. A stored format.

`rubric` has each item that the marker saw, as `ID=PERCENT` if it was ticked and else as `ID=no`.
`added` has the items that markers have added, as JSON. `line` is `CELL:LINE:FILE`.
"""

import re
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from ...course.rubric import Item
from ...grading.verdict import Place
from ..facts import Ticks
from ..schemes import Scheme

TICK = re.compile(r"([A-Za-z][\w-]*)=(no|-?\d{1,3}(?:\.\d+)?)", re.ASCII)
PLACE = re.compile(r"(\d{1,6}):(\d{1,6}):(.*)")
_ITEMS = TypeAdapter(tuple[Item, ...])


def positions_in(cell: str) -> tuple[int, ...]:
    """Return the ticked items of a cell that counts them from 1, as a person may type it."""
    return () if TICK.search(cell) else tuple(int(item) for item in re.findall(r"\d{1,3}", cell))


def ticks_in(cell: str, added: tuple[Item, ...], mark: float, out_of: float) -> Ticks | None:
    """Return the ticks that a cell states. What the mark has beyond them is their offset."""
    stated = dict(TICK.findall(cell))
    if not stated:
        return None
    added_ids = {item.id for item in added}
    as_seen = [Item(id, 0 if said == "no" else float(said), "") for id, said in stated.items()]
    scheme = Scheme(
        points=out_of,
        items=[item for item in as_seen if item.id not in added_ids],
        added=[item for item in as_seen if item.id in added_ids],
    )
    return scheme.ticks_for([id for id, said in stated.items() if said != "no"], mark)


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
    return Place(int(match[1]), int(match[2]), match[3]) if match else None
