"""What each build froze. Grading reads this, and not the files that an instructor is editing.

Under release/ASSIGNMENT/staff/, builds/ has a numbered record of each build. keys/ has a folder
for each edition of the questions: the instructor's files, the settings that decide a result, and
the cases with their expected outcomes. These are stored formats.
"""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...common.errors import KitError
from ...common.files import MB, Files, write_tree, write_whole
from ...common.names import digest_of_bytes, name_of
from ..files.given import GIVEN
from .handouts import damaged, read_stored

FORMAT = 1
SETTINGS_FILE, CHECKS_FILE = "settings.json", "checks.json"
QUIZ_FILE = "quiz.py"  # decides no result, so it is not frozen
MOST_BYTES = 50 * MB


# A question's earlier tests were not wrong. Today's count, with the files that were handed out.
ONLY_ITS_FILES = ""


@dataclass(frozen=True)
class WrongKey:
    """An earlier handout whose public checks expected what the model answer no longer gives."""

    edition: str
    stamp: str
    questions: dict[str, str]  # each with the key that it had then, or with ONLY_ITS_FILES


@dataclass(frozen=True)
class Build:
    """One build of an assignment."""

    id: str
    edition: str  # the name of its folder under keys/
    kit: str  # the version of gpikit that judges
    keys: dict[str, str]  # by question: a name for all that decides its result
    stamp: str = ""  # printed in the handout, where that has questions of the instructor's
    follows: tuple[str, ...] = ()  # all earlier builds of this release folder
    earlier_stamps: tuple[str, ...] = ()  # of their handouts
    wrong_keys: tuple[WrongKey, ...] = ()
    variants: dict[str, str] = field(default_factory=dict)  # a problem's code, by any student id
    inherited: bool = False  # it was made by a gpikit that froze nothing, and frozen afterwards
    asked: dict[str, str] = field(default_factory=dict)  # see `Homework.asked`

    @property
    def editions(self) -> list[str]:
        """Return all the folders under keys/ that grading with this build needs."""
        return [self.edition, *(wrong.edition for wrong in self.wrong_keys)]


_BUILD = TypeAdapter(Build)


def record_paths(release: Path) -> list[Path]:
    """Return the files that record this release's builds, the oldest first."""
    return sorted(release.glob("staff/builds/[0-9][0-9][0-9][0-9].json"))


def read_build(path: Path) -> Build:
    """Return the build that one record describes."""
    try:
        return _BUILD.validate_python(read_stored(path, FORMAT))
    except ValidationError:
        raise damaged(path) from None


def builds_in(release: Path) -> list[Build]:
    """Return this release's builds, the oldest first."""
    return [read_build(path) for path in record_paths(release)]


def newest_build(release: Path) -> Build | None:
    """Return this release's last build, if it has one."""
    paths = record_paths(release)
    return read_build(paths[-1]) if paths else None


def record_build(release: Path, build: Build) -> None:
    """Make this the release's newest build."""
    paths = record_paths(release)
    number = int(paths[-1].stem) + 1 if paths else 1
    stored = {"format": FORMAT, **_BUILD.dump_python(build, mode="json")}
    write_whole(release / f"staff/builds/{number:04}.json", json.dumps(stored, indent=1).encode())


def edition_folder(release: Path, edition: str) -> Path:
    """Return where an edition's files lie."""
    return release / "staff" / "keys" / edition


def edition_name(files: Files) -> str:
    """Return the name of the edition that has these files.

    The checks themselves are left out, since their last digits differ between machines. The
    settings file holds a digest of them, rounded.
    """
    digests = {}
    for name, data in files.items():
        if name != CHECKS_FILE:
            digests[name] = digest_of_bytes(data)
    return name_of(digests)


def edition_files(release: Path, edition: str) -> Files | None:
    """Return an edition's files, or None if any is missing or has been changed."""
    folder = edition_folder(release, edition)
    files = {}
    for path in files_under(folder):
        files[path.relative_to(folder).as_posix()] = path.read_bytes()
    if CHECKS_FILE in files and edition_name(files) == edition:
        return files
    return None


def keep_edition(release: Path, files: Files) -> str:
    """Store an edition, unless it is there already and whole, and return its name."""
    edition = edition_name(files)
    if edition_files(release, edition) is None:
        folder = edition_folder(release, edition)
        draft = folder.with_name(f".{edition}.part")
        shutil.rmtree(draft, ignore_errors=True)
        write_tree(draft, files)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    return edition


def instructors_files(course_folder: Path, assignment: str) -> dict[str, bytes]:
    """Return the instructor's files for an assignment, by their paths in the course folder."""
    home = course_folder / assignment
    paths = [path for path in files_under(home) if path != home / QUIZ_FILE]
    if sum(path.stat().st_size for path in paths) > MOST_BYTES:
        raise KitError(
            f"{home} goes into autograder.zip, and may hold {MOST_BYTES // MB} MB at most."
        )
    return {path.relative_to(course_folder).as_posix(): path.read_bytes() for path in paths}


def files_under(folder: Path) -> Iterator[Path]:
    """Yield the files that can matter, which leaves out what editors and Python put there."""
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith(".") for part in parts)
        is_an_archive = path.suffix == ".zip" and GIVEN not in parts
        is_litter = is_an_archive or path.suffix == ".pyc" or path.name.endswith("~")
        if path.is_file() and not is_hidden and not is_litter:
            yield path
