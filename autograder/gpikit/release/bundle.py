"""staff/autograder.zip: the kit itself, the course's settings and the problems handed out."""

import json
from pathlib import Path

from ..common.files import write_whole, zipped
from ..course.builds import edition_folder, read_build, record_paths
from ..course.files.given import GIVEN
from ..course.homework import Homework
from ..course.problems import Store
from ..course.settings import COURSE_FILE
from ..sandbox.readable import kit_folders

BUNDLE = "files/gpikit_bundle"  # `otter grade` copies little but files/
ASSIGNMENT_FILE = "assignment.txt"


def _frozen_files(homework: Homework) -> list[Path]:
    """Return the newest build's record, and the editions that it grades with."""
    paths = record_paths(homework.release)[-1:]
    for record in list(paths):
        for edition in read_build(record).editions:
            folder = edition_folder(homework.release, edition)
            paths += [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return paths


def _is_given(path: Path) -> bool:
    return path.parent.name == GIVEN


def write_bundle(homework: Homework) -> None:
    """Write staff/autograder.zip, with the keys of the newest build."""
    scripts = (Path(__file__).parent / "bundle_files").glob("*.in")
    files = {path.stem: path.read_bytes() for path in scripts}
    config = {
        "plugins": ["gpikit.platforms.otter_plugin.Plugin"],
        "show_hidden": homework.hidden_visibility != "hidden",
    }
    files["otter_config.json"] = json.dumps(config, indent=1).encode()
    more = homework.assignment.file("requirements.txt")
    files["requirements.txt"] = more.read_bytes() if more else b"# See environment.yml.\n"
    files["tests/README.txt"] = b"Otter needs this folder. The checks are made by gpikit's judge.\n"
    for package in kit_folders():
        for path in package.rglob("*"):
            if path.is_file() and (path.suffix in (".py", ".md", ".toml") or _is_given(path)):
                files[f"{BUNDLE}/{path.relative_to(package.parent).as_posix()}"] = path.read_bytes()
    for path in (homework.folder / COURSE_FILE, *Store(homework).files(), *_frozen_files(homework)):
        files[f"{BUNDLE}/course/{path.relative_to(homework.folder).as_posix()}"] = path.read_bytes()
    files[f"{BUNDLE}/course/{ASSIGNMENT_FILE}"] = homework.name.encode()
    write_whole(homework.release / "staff" / "autograder.zip", zipped(files))
