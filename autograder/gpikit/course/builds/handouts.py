"""What each build handed out, so that a notebook can be read against its own handout."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.cells import read_cells

from ...common.errors import KitError
from ...common.files import write_whole

# The heading of a question. Its group is the question's id.
QUESTION = re.compile(r"(?m)^#{1,6} .{0,200}\(`([\w-]+)`")


class Release(NamedTuple):
    """The blank notebook that one build handed out."""

    shared: str  # the code of its problem
    cells: list[dict[str, Any]]

    @property
    def questions(self) -> list[str]:
        """Return the ids of the questions that it had."""
        return questions_in(self.cells)


def questions_in(cells: list[dict[str, Any]]) -> list[str]:
    """Return the ids of the questions whose headings are in these cells."""
    ids = []
    for cell in cells:
        if cell.get("cell_type") == "markdown" and "`" in cell["source"]:  # pictures have none
            ids += QUESTION.findall(cell["source"])
    return ids


def damaged(path: Path) -> KitError:
    """Return the error for a stored file that cannot be understood."""
    return KitError(f"{path} is damaged. Restore it from a backup.")


def read_stored(path: Path, newest: int = 1) -> dict[str, Any]:
    """Return a JSON file of the release, less its format number, which may be `newest` at most."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        version = stored.pop("format")
        is_newer = version > newest
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if is_newer:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    return stored


def _release(shared: str, cells: list[dict[str, Any]]) -> Release:
    bare_cells = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in cells]
    return Release(shared, bare_cells)


def releases_in(folder: Path) -> list[Release]:
    """Return what was handed out from this release folder, the oldest first."""
    releases = []
    for path in sorted(folder.glob("staff/releases/*.json")):
        stored = read_stored(path)
        releases.append(Release(stored["shared"], stored["cells"]))
    if releases:
        return releases
    # A handout of format 1 was not recorded, and is its own record.
    try:
        return [_release_in_the_zip(folder)]
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return []


def _release_in_the_zip(folder: Path) -> Release:
    with zipfile.ZipFile(folder / "handout.zip") as archive:
        cells = read_cells(archive.read(f"{folder.name}.ipynb"))
    for cell in cells:
        variant = re.search(r'VARIANT = "(\w+)"', cell["source"])
        if variant:
            return _release(variant[1], cells)
    return _release("", cells)


def record(folder: Path, shared: str, cells: list[dict[str, Any]]) -> None:
    """Record a handout, unless it is the same as the last one."""
    releases = releases_in(folder)
    new = _release(shared, cells)
    numbers = [int(path.stem) for path in folder.glob("staff/releases/[0-9]*.json")]
    unrecorded = []
    if not numbers:
        unrecorded += releases  # a handout of format 1, whose zip is about to be replaced
    if not releases or releases[-1] != new:
        unrecorded.append(new)
    for number, release in enumerate(unrecorded, start=max(numbers, default=0) + 1):
        text = json.dumps({"format": 1, **release._asdict()}, indent=1)
        write_whole(folder / f"staff/releases/{number:04}.json", text.encode())
