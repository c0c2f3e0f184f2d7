"""Carrying a build's keys between the release folder and the ledger.

The ledger keeps each build that it has graded with, so a copy that is merged brings its keys along.
"""

import io
import zipfile
from pathlib import Path

from .. import __version__
from ..common.errors import KitError
from ..common.files import zipped
from ..course.builds.as_built import homework_of
from ..course.builds.keys import after_all, for_this_kit
from ..course.builds.records import (
    Build,
    builds_in,
    edition_files,
    edition_name,
    keep_edition,
    record_build,
)
from ..course.homework import Homework
from ..ledger.attempts.keys import KeysInForce
from ..ledger.grades import Grades
from ..ledger.storage.database import Ledger
from ..ledger.storage.facts import Keys
from ..ledger.storage.log import Log, Step
from ..release.inherited import first_build
from ..reports.staff.commands import Commands


def homework_for(build: Build, homework: Homework) -> Homework:
    """Return the homework of this build."""
    if homework.build and homework.build.id == build.id:
        return homework
    return homework_of(homework.folder, homework.name, build)


def unpack_keys(build: Build, homework: Homework, ledger: Ledger) -> None:
    """Write those files of a build under release/ that the ledger has and the folder lacks."""
    if homework.build and homework.build.id == build.id:
        return
    for keys in ledger.log.ever(Keys):
        for edition, digest in keys.archives.items():
            if edition in build.editions and edition_files(homework.release, edition) is None:
                _unpack(ledger, digest, edition, homework.release)


def _unpack(ledger: Ledger, digest: str, edition: str, release: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(ledger.fetch(digest))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    leaves_its_folder = any(name.startswith("/") or ".." in name.split("/") for name in files)
    if leaves_its_folder or edition_name(files) != edition:
        raise KitError(f"The keys in {ledger.path} are damaged. Restore it from a backup.")
    keep_edition(release, files)


def build_to_grade_with(
    keys: KeysInForce, homework: Homework, ledger: Ledger, these_keys: bool
) -> Build:
    """Return the build whose keys all results are to have, made for this version of the judge.

    With `these_keys`, this folder's last build takes the place of all that the ledger holds.
    """
    build = keys.build
    if keys.assumed is not None or these_keys:
        released = builds_in(homework.release)
        newest = released[-1] if released else first_build(homework)
        if keys.assumed is not None:
            build = newest  # nothing has a key yet, so no other build is in force
        elif keys.are_disputed or (build and build.edition != newest.edition):
            build = after_all(newest, [held.build for held in ledger.log.ever(Keys)])
            record_build(homework.release, build)  # so that later builds here follow it
    assert build
    if build.kit != __version__:
        build = for_this_kit(homework_for(build, homework), build)
    return build


def keys_fact(build: Build, homework: Homework, ledger: Ledger) -> Keys:
    """Return the fact that this build is graded with, and store its files in the ledger."""
    archives = {}
    for edition in build.editions:
        files = edition_files(homework.release, edition)
        if files is None:
            raise KitError(
                f"{homework.release} lacks the keys {edition}, which its last build needs. "
                f"Restore them from a backup, or run `gpikit build {homework.name}`."
            )
        archives[edition] = ledger.keep(zipped(files))
    return Keys(id=build.id, build=build, archives=archives)


def _step_that_undid(build: Build, log: Log) -> Step | None:
    """Return the step in force that took back the grading with this build, if there is one."""
    if not any(keys.id == build.id for keys in log.ever(Keys)):
        return None
    graded = log.step_with(build.id)
    for step in log.in_force:
        if graded.id in step.undoes:
            return step
    return None


def notes_on_keys(
    grades: Grades, released: list[Build], edits: list[str], commands: Commands
) -> list[str]:
    """Return how the keys that count differ from what the instructor may think that they are."""
    homework = grades.homework
    build = homework.build
    name = homework.name
    if not build or not released:
        return []
    notes = []
    newest = released[-1]
    if edits:
        notes.append(
            f"Edits that are not built, and so do not count: {', '.join(edits)}. Only a written "
            "question's rubric, model answer and points do. To use the rest, run "
            f"`gpikit build {name}` and then `{commands.line('grade')}`."
        )
    if newest.edition == build.edition or grades.keys.are_disputed:
        return notes
    undo = _step_that_undid(newest, grades.log)
    if undo:
        notes.append(
            "Grading with the last build was undone, so the keys before it count. Correct the "
            "questions and build again, or restore it with "
            f"`{commands.line('undo', str(grades.log.numbers[undo.id]))}`."
        )
    else:
        notes.append(
            "The keys that count were built in another copy of this course. Before you build here, "
            f"take its questions from release/{name}/staff/keys/{build.edition}/."
        )
    return notes
