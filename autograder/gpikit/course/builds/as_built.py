"""Loading an assignment as it was built, and noticing edits that have not been built."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.codec import decoded

from ...common.errors import KitError
from ...common.files import Files
from ..assignments.assignment import Assignment
from ..assignments.loading import load_assignment, question_ids
from ..assignments.question import Size
from ..homework import Homework
from ..settings.reading import homework_from, load_homework, read_settings
from ..settings.schema import COURSE_FILE, Settings
from .records import (
    CHECKS_FILE,
    SETTINGS_FILE,
    Build,
    edition_files,
    edition_folder,
    instructors_files,
    newest_build,
)
from .todays_rubrics import files_that_count_in_full, with_todays_marking

# The settings that decide what a notebook earns, and so take effect only with a build. The others,
# such as points and the late rule, are applied to results afterwards.
FROZEN_FOR_ALL = ("format", "secret", "limits")
FROZEN_FOR_EACH = ("track", "functions", "experiments", "written", "new_key_only", "limits")


def built_homework(course_folder: Path, name: str) -> Homework:
    """Return the assignment as it was last built. One that has no build is read as it is."""
    build = newest_build(course_folder / "release" / name)
    if build is None:
        return load_homework(course_folder, name)
    return homework_of(course_folder, name, build)


def homework_of(course_folder: Path, name: str, build: Build, size: Size | None = None) -> Homework:
    """Return the assignment of one build, with today's points, rubrics and late rule."""
    built = homework_of_edition(course_folder, name, build.edition, size)
    homework = with_todays_marking(built, build.edition)
    return replace(homework, build=build, reload=partial(homework_of, course_folder, name, build))


def homework_of_edition(
    course_folder: Path, name: str, edition: str, size: Size | None = None
) -> Homework:
    """Return the assignment whose questions, rubrics included, are those of one edition."""
    present = read_settings(course_folder)
    files = _require_edition(course_folder, name, edition)
    home = edition_folder(course_folder / "release" / name, edition)
    assignment = load_assignment(home, name)
    assignment = replace(assignment, frozen=stored_checks(files[CHECKS_FILE]))
    settings = _overlaid(present, _stored_settings(files), name)
    _forget_unbuilt_questions(settings[name], assignment, question_ids(course_folder, name))
    return homework_from(course_folder, assignment, settings, size)


def frozen_settings(settings: Settings, name: str) -> Settings:
    """Return the part of course.toml that a build freezes."""
    frozen = {key: settings[key] for key in FROZEN_FOR_ALL if key in settings}
    own = settings.get(name)
    if not isinstance(own, dict):
        own = {}
    frozen[name] = {key: value for key, value in own.items() if _is_frozen(key, value)}
    return frozen


def _is_frozen(key: str, value: Any) -> bool:
    """Return whether a build freezes this setting of an assignment. A bare number is a size."""
    return key in FROZEN_FOR_EACH or isinstance(value, int)


def unbuilt_edits(homework: Homework, build: Build) -> list[str]:
    """Return the files with changes that count only after another build."""
    course_folder, name = homework.folder, homework.name
    counting_already = files_that_count_in_full(homework)

    changed = []
    frozen = dict(_require_edition(course_folder, name, build.edition))
    if frozen_settings(read_settings(course_folder), name) != _stored_settings(frozen):
        changed.append(COURSE_FILE)

    del frozen[SETTINGS_FILE], frozen[CHECKS_FILE]  # what is left are the instructor's files
    present = instructors_files(course_folder, name)
    for path in sorted(present.keys() | frozen.keys()):
        differs = present.get(path) != frozen.get(path)
        if differs and course_folder / path not in counting_already:
            changed.append(path)
    return changed


def stored_checks(data: bytes) -> dict[str, list[Check]]:
    """Return the checks in an edition's file, by the name of their tier."""
    return dict(decoded(json.loads(data)))


def _require_edition(course_folder: Path, name: str, edition: str) -> Files:
    release = course_folder / "release" / name
    files = edition_files(release, edition)
    if files is None:
        raise KitError(
            f"{edition_folder(release, edition)} is missing or was changed, and it holds the keys "
            f"that were built. Restore it from a backup, or run `gpikit build {name}`."
        )
    return files


def _stored_settings(files: Files) -> Settings:
    return dict(json.loads(files[SETTINGS_FILE])["settings"])


def _overlaid(present: Settings, frozen: Settings, name: str) -> Settings:
    """Return today's settings, with the frozen ones in place of their counterparts."""
    own = present.get(name, {})
    if not isinstance(own, dict):
        raise KitError(f"{COURSE_FILE}: {name} must be a table, not {own!r}.")
    settings = {key: value for key, value in present.items() if key not in FROZEN_FOR_ALL}
    own = {key: value for key, value in own.items() if not _is_frozen(key, value)}
    return settings | frozen | {name: own | frozen[name]}


def _forget_unbuilt_questions(own: Settings, built: Assignment, present_ids: list[str]) -> None:
    """Leave out points and deductions for questions and mistakes that only a later build has."""
    known = {question.id for question in built.questions}
    known |= {mistake.id for mistake in built.answers.mistakes}
    for table in ("points", "deductions"):
        if not isinstance(own.get(table), dict):
            continue
        for key in list(own[table]):
            # The id of an instructor's mistake begins with that of its question.
            is_present = key in present_ids or key.partition("-")[0] in present_ids
            if is_present and key not in known:
                del own[table][key]
