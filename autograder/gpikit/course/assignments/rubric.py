"""A written question's rubric: a Markdown list, each item of which begins with its share."""

import re
import zlib
from dataclasses import dataclass

ITEM_START = re.compile(r"(?m)^[ ]{0,3}[-*+] +(\d+(?:\.\d+)?) ?% ?:? *")
OWN_ID = re.compile(r" *\{#([A-Za-z][\w-]{0,39})\}$", re.ASCII)


@dataclass(frozen=True)
class Item:
    """One thing that a marker can tick."""

    id: str
    percent: float
    text: str
    at: str = ""  # when a marker added or last changed it, if it is not the instructor's

    @property
    def is_typed(self) -> bool:
        """Return whether it stands for a number that a marker typed, before ticking their own."""
        return self.id.startswith("typed-")


def rubric_items(rubric: str) -> tuple[Item, ...]:
    """Return the items. An id comes from the item's words, unless these end in `{#id}`.

    So an item keeps its ticks when it moves, or gets another weight.
    """
    parts = ITEM_START.split(rubric)  # any text before the list, then each share and its words
    items: dict[str, Item] = {}
    for percent, words in zip(parts[1::2], parts[2::2], strict=True):
        text = " ".join(words.split())
        stated = OWN_ID.search(text)
        id = stated[1] if stated else _id_from(text)
        while id in items:
            id += "b"
        items[id] = Item(id, float(percent), OWN_ID.sub("", text))
    return tuple(items.values())


def _id_from(text: str) -> str:
    same_words = text.casefold().rstrip(".")
    return f"i{zlib.crc32(same_words.encode(errors='replace')):08x}"[:7]
