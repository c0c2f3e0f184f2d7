"""The pictures in written answers. Each is a file of the ledger, which pages name by its digest.

A class's photographs would not fit into one page, or into memory.
"""

import contextlib
import io
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from ...common.files import MB, write_whole
from ...common.markup import data_uri
from ...common.names import digest_of_bytes
from ...submissions.candidates import Fetch

FOLDER = "pictures"
ENDINGS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
LARGE = MB // 2  # a picture of more bytes is scaled down
# Pixels on the longer side of one that is scaled down. A phone's photograph fits at half its size,
# which JPEG decodes directly.
WIDEST = 2048
MAX_PIXELS = 60_000_000  # a picture of more is not decoded
MOST_IN_A_PAGE = 10 * MB  # more than this lie beside the page, in FOLDER
# Its size lets a page decide where the pictures go without reading them. A quote that a student
# has typed can stand only in text, where no `<` is left.
NAMED = re.compile(r'(<img [^<>]*?src=")picture:(\w+\.\w+):(\d+)"')
Addressing = Callable[[str], str]  # from a picture's file name to what an <img> loads


def name_for(kind: str, data: bytes) -> str:
    """Return what an <img> says in place of this picture, until a page is made."""
    return f"picture:{digest_of_bytes(data)}.{ENDINGS[kind]}:{len(data)}"


def pictures_in(texts: Iterable[str]) -> dict[str, int]:
    """Return the size of each picture that this HTML names, by its file name."""
    sizes = {}
    for text in texts:
        for _, name, size in NAMED.findall(text):
            sizes[name] = int(size)
    return sizes


def with_addresses(html: str, addressing: Addressing) -> str:
    """Return the HTML with an address in place of each picture's name."""
    return NAMED.sub(lambda match: f'{match[1]}{addressing(match[2])}"', html)


def fetched(name: str, fetch: Fetch) -> bytes:
    """Return the picture of this file name."""
    return fetch(name.partition(".")[0])


def embedding(fetch: Fetch) -> Addressing:
    """Return the addressing of a page that is whole by itself."""
    kinds = {ending: kind for kind, ending in ENDINGS.items()}
    return lambda name: data_uri(kinds[name.partition(".")[2]], fetched(name, fetch))


def linking(way_up: str = "") -> Addressing:
    """Return the addressing of a page that has FOLDER beside it, or further up."""
    return lambda name: f"{way_up}{FOLDER}/{name}"


def fit_in_a_page(sizes: dict[str, int]) -> bool:
    """Return whether a page that holds all of these still opens at once."""
    return sum(sizes.values()) <= MOST_IN_A_PAGE


def write_pictures(sizes: dict[str, int], fetch: Fetch, folder: Path) -> None:
    """Make FOLDER hold just these pictures. One that is there already is not read again."""
    for path in (folder / FOLDER).glob("*.*"):
        if path.name not in sizes and re.fullmatch(r"[0-9a-f]{16,}\.\w+", path.name):
            path.unlink()
    for name, size in sizes.items():
        path = folder / FOLDER / name
        if not path.is_file() or path.stat().st_size != size:
            write_whole(path, fetched(name, fetch))


def smaller(kind: str, data: bytes) -> tuple[str, bytes]:
    """Return a large picture scaled down, or as it is if it cannot be read here."""
    if len(data) <= LARGE:
        return kind, data
    from PIL import Image, ImageOps

    # Pillow can raise nearly anything on a damaged file, and a browser may still show that file.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        image: Image.Image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
        if image.width * image.height <= MAX_PIXELS:
            scale = min(1, 0.9 * WIDEST / max(image.size))
            image.draft("RGB", (round(image.width * scale), round(image.height * scale)))
            image.thumbnail((WIDEST, WIDEST))
            with contextlib.suppress(Exception):  # it is turned before its tags are written back
                ImageOps.exif_transpose(image, in_place=True)
            paper = image
            if image.mode != "RGB":  # it may be transparent
                upright = image.convert("RGBA")
                paper = Image.new("RGB", upright.size, "white")
                paper.paste(upright, mask=upright)
            buffer = io.BytesIO()
            paper.save(buffer, "JPEG", quality=75, comment=b"")
            return "image/jpeg", buffer.getvalue()
    return kind, data
