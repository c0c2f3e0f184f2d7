"""staff/autograder.zip: the kit itself, the course's settings and the problems handed out."""

import json
from pathlib import Path

from ..common.files import write_whole, zipped
from ..course.builds.records import edition_folder, read_build, record_paths
from ..course.files.given import GIVEN
from ..course.homework import Homework
from ..course.settings.schema import COURSE_FILE
from ..course.variants.store import Store
from ..sandbox.readable import kit_folders

BUNDLE = "files/gpikit_bundle"  # `otter grade` copies little but files/
ASSIGNMENT_FILE = "assignment.txt"


def write_bundle(homework: Homework) -> None:
    """Write staff/autograder.zip, with the keys of the newest build."""
    files = _otters_files(homework) | _kits_files() | _course_files(homework)
    write_whole(homework.release / "staff" / "autograder.zip", zipped(files))


def _otters_files(homework: Homework) -> dict[str, bytes]:
    """Return the files that Otter and Gradescope look for at the top of the zip."""
    scripts = (Path(__file__).parent / "bundle_files").glob("*.in")
    files = {path.stem: path.read_bytes() for path in scripts}
    config = {
        "plugins": ["gpikit.platforms.otter_plugin.Plugin"],
        "show_hidden": homework.hidden_visibility != "hidden",
    }
    files["otter_config.json"] = json.dumps(config, indent=1).encode()
    own = homework.assignment.file("requirements.txt")
    files["requirements.txt"] = own.read_bytes() if own else b"# See environment.yml.\n"
    files["tests/README.txt"] = b"Otter needs this folder. The checks are made by gpikit's judge.\n"
    return files


def _kits_files() -> dict[str, bytes]:
    """Return the kit's code and its assignments."""
    files = {}
    for package in kit_folders():
        for path in package.rglob("*"):
            is_needed = path.suffix in (".py", ".md", ".toml") or path.parent.name == GIVEN
            if is_needed and path.is_file():
                name = path.relative_to(package.parent).as_posix()
                files[f"{BUNDLE}/{name}"] = path.read_bytes()
    return files


def _course_files(homework: Homework) -> dict[str, bytes]:
    """Return as much of the course folder as grading this assignment needs."""
    paths = [homework.folder / COURSE_FILE, *Store(homework).files(), *_frozen_files(homework)]
    files = {}
    for path in paths:
        name = path.relative_to(homework.folder).as_posix()
        files[f"{BUNDLE}/course/{name}"] = path.read_bytes()
    files[f"{BUNDLE}/course/{ASSIGNMENT_FILE}"] = homework.name.encode()
    return files


def _frozen_files(homework: Homework) -> list[Path]:
    """Return the newest build's record, and the editions that it grades with."""
    records = record_paths(homework.release)
    if not records:
        return []
    newest = records[-1]
    paths = [newest]
    for edition in read_build(newest).editions:
        folder = edition_folder(homework.release, edition)
        paths += [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return paths
