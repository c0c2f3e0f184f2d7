"""Freezing the keys of a course that was last built by a gpikit that froze none.

Its autograder.zip is the only record of what the questions were at that build.
"""

import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_tree
from ..course.builds.as_built import frozen_settings
from ..course.builds.keys import freeze
from ..course.builds.records import Build, instructors_files, newest_build
from ..course.homework import Homework
from ..course.settings.reading import load_homework
from ..course.variants.store import Store
from .bundle import BUNDLE


def inherit_last_build(homework: Homework) -> None:
    """Record the build that autograder.zip came from, if no build is recorded yet."""
    if newest_build(homework.release):
        return
    with tempfile.TemporaryDirectory() as folder:
        old = _in_the_zip(homework, Path(folder))
        if old:
            files = instructors_files(Path(folder), homework.name)
            freeze(Store(replace(old, folder=homework.folder)), files, inherited=True)


def first_build(homework: Homework) -> Build:
    """Freeze the course folder as it is, for the first grading of a course with no build."""
    files = instructors_files(homework.folder, homework.name)
    with tempfile.TemporaryDirectory() as folder:
        old = _in_the_zip(homework, Path(folder))
        if old and not _is_unchanged(old, homework, files):
            raise KitError(
                "The questions or their settings have changed since the last build, so it is not "
                f"clear which should count. Run `gpikit build {homework.name}` first."
            )
    return freeze(Store(homework), files, inherited=True)


def _is_unchanged(old: Homework, homework: Homework, files: dict[str, bytes]) -> bool:
    name = homework.name
    same_settings = frozen_settings(old.settings, name) == frozen_settings(homework.settings, name)
    return same_settings and instructors_files(old.folder, name) == files


def _in_the_zip(homework: Homework, folder: Path) -> Homework | None:
    """Unpack the zip's course into `folder`, and return its assignment if that can be read."""
    top = f"{BUNDLE}/course/"
    files = {}
    try:
        with zipfile.ZipFile(homework.release / "staff" / "autograder.zip") as archive:
            for name in archive.namelist():
                if name.startswith(top) and ".." not in name.split("/"):
                    files[name.removeprefix(top).lstrip("/")] = archive.read(name)
        write_tree(folder, files)
        return load_homework(folder, homework.name)
    except (FileNotFoundError, zipfile.BadZipFile, KitError):
        return None
