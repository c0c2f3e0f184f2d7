"""staff/autograder.zip: the kit itself, the course's settings and the problems handed out."""

import json
from pathlib import Path

from ..common.errors import KitError
from ..common.files import MB, write_whole, zipped
from ..course.homework import Homework
from ..course.problems import Store
from ..course.settings import COURSE_FILE
from ..sandbox.readable import kit_folders

BUNDLE = "files/gpikit_bundle"  # `otter grade` copies little but files/
ASSIGNMENT_FILE = "assignment.txt"
MOST_BYTES = 50 * MB


def _own_files(homework: Homework) -> list[Path]:
    """The instructor's, with any data that those read."""
    home = homework.folder / homework.name
    paths = [p for p in sorted(home.rglob("*")) if p.is_file() and p.suffix not in (".pyc", ".zip")]
    paths = [p for p in paths if not any(part[0] == "." for part in p.relative_to(home).parts)]
    if sum(path.stat().st_size for path in paths) > MOST_BYTES:
        raise KitError(
            f"{home} goes into autograder.zip, and may hold {MOST_BYTES // MB} MB at most."
        )
    return paths


def write_bundle(homework: Homework) -> None:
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
            if path.suffix in (".py", ".md"):
                files[f"{BUNDLE}/{path.relative_to(package.parent).as_posix()}"] = path.read_bytes()
    for path in (homework.folder / COURSE_FILE, *Store(homework).files(), *_own_files(homework)):
        files[f"{BUNDLE}/course/{path.relative_to(homework.folder).as_posix()}"] = path.read_bytes()
    files[f"{BUNDLE}/course/{ASSIGNMENT_FILE}"] = homework.name.encode()
    write_whole(homework.release / "staff" / "autograder.zip", zipped(files))
