"""What each build handed out, so that a notebook can be read against its own handout."""

import contextlib
import json
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.cells import read_cells

from ..common.errors import KitError
from ..common.files import write_whole

QUESTION = re.compile(r"(?m)^#{1,6} .{0,200}\(`([\w-]+)`")


class Release(NamedTuple):
    shared: str  # the code of its problem
    cells: list[dict[str, Any]]

    @property
    def questions(self) -> list[str]:
        return questions_in(self.cells)


def questions_in(cells: list[dict[str, Any]]) -> list[str]:
    prose = (cell["source"] for cell in cells if cell.get("cell_type") == "markdown")
    return [id for text in prose for id in QUESTION.findall(text)]


def damaged(path: Path) -> KitError:
    return KitError(f"{path} is damaged. Restore it from a backup.")


def read_stored(path: Path, newest: int = 1) -> dict[str, Any]:
    """A JSON file of the release, less its format number."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = (version := stored.pop("format")) > newest
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if is_newer:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    return stored


def _release(shared: str, cells: list[dict[str, Any]]) -> Release:
    return Release(shared, [{key: cell[key] for key in ("cell_type", "source")} for cell in cells])


def releases_in(folder: Path) -> list[Release]:
    """Oldest first. A handout of format 1 was not recorded, and is its own record."""
    stored = map(read_stored, sorted(folder.glob("staff/releases/*.json")))
    if found := [Release(each["shared"], each["cells"]) for each in stored]:
        return found
    with contextlib.suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
        with zipfile.ZipFile(folder / "handout.zip") as archive:
            cells = read_cells(archive.read(f"{folder.name}.ipynb"))
        codes = (
            code for cell in cells for code in re.findall(r'VARIANT = "(\w+)"', cell["source"])
        )
        return [_release(next(codes, ""), cells)]
    return []


def record(folder: Path, shared: str, cells: list[dict[str, Any]]) -> None:
    releases, new = releases_in(folder), _release(shared, cells)
    numbers = [int(path.stem) for path in folder.glob("staff/releases/[0-9]*.json")]
    unrecorded = ([] if numbers else releases) + ([] if releases[-1:] == [new] else [new])
    for number, release in enumerate(unrecorded, start=max(numbers, default=0) + 1):
        text = json.dumps({"format": 1, **release._asdict()}, indent=1)
        write_whole(folder / f"staff/releases/{number:04}.json", text.encode())
