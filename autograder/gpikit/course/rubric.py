"""A written question's rubric: a Markdown list, each item of which begins with its share."""

import re
from typing import NamedTuple


class Item(NamedTuple):
    percent: float
    text: str


def rubric_items(rubric: str) -> list[Item]:
    parts = re.split(r"(?m)^[ ]{0,3}[-*+] +(\d+(?:\.\d+)?) ?% ?:? *", rubric)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [Item(float(percent), " ".join(text.split())) for percent, text in pairs]
