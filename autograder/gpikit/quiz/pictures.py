"""The pictures of an item. Each is carried inside the papers and the banks, or refused by name."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from ..common.markup import data_uri, rendered

KINDS = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".svg": "image/svg+xml",
}
MOST_KILOBYTES = 200  # since each paper and each variant has a copy
NOTE = re.compile(r"<mark>\[(.*?)\]</mark>", re.DOTALL)  # in the place of what cannot be shown


def pictures_in(texts: Iterable[str], folders: Sequence[Path]) -> dict[str, str]:
    """Return the data of the pictures in some Markdown, by name. Raises ValueError for a loss."""
    pictures = {}

    def fetched(name: str) -> str:
        pictures[name] = name if name.startswith("data:image/") else _read(name, folders)
        return pictures[name]

    for text in texts:
        for note in NOTE.finditer(rendered(text, fetched)):
            if note[0] not in text:
                raise ValueError(f"a part cannot be put on paper. {html.unescape(note[1])}")
    return pictures


def _read(name: str, folders: Sequence[Path]) -> str:
    if not folders:
        raise LookupError(f"A mistake's hint cannot have a picture, and one has {name}")
    paths = [folder / unquote(name) for folder in folders]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        raise LookupError(f"The picture {name} is no file beside the item's, or in given/")
    if path.suffix.lower() not in KINDS:
        raise LookupError(f"The picture {name} must be one of {', '.join(KINDS)}")
    if path.stat().st_size > 1000 * MOST_KILOBYTES:
        raise LookupError(f"The picture {name} must be smaller than {MOST_KILOBYTES} kB")
    return data_uri(KINDS[path.suffix.lower()], path.read_bytes())
