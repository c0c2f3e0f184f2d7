"""Writing a course's first course.toml, and adding each homework's table as it comes into use."""

import secrets
from pathlib import Path

from ...common.errors import KitError
from ...common.files import write_whole
from ...common.pages import filled
from ...sandbox.limits import EXPLAINED, Limits
from ..assignments.loading import built_in, built_in_names
from ..assignments.question import DEDUCTIONS
from ..builds.records import record_paths
from .chosen_questions import PICKED
from .reading import read_settings
from .schema import COURSE_FILE, FORMAT, VISIBILITIES

# A file without this line is the instructor's own writing, and is never added to.
INVITATION = "# gpikit adds a table below for each homework that you start or build."


def create_course(course_folder: Path) -> bool:
    """Write a course.toml unless there is one, and return whether it was written."""
    path = course_folder / COURSE_FILE
    if path.exists():
        return False
    release = course_folder / "release"
    if release.exists():
        raise KitError(
            f"{release} was made with a {COURSE_FILE} that is gone. A new secret would "
            "not match what was handed out. Restore the file (each staff/autograder.zip holds a "
            "copy), or move release/ away to start afresh."
        )
    text = filled(
        "course.toml.in",
        format=FORMAT,
        secret=secrets.token_hex(16),
        limits=Limits()._asdict(),
        explained=EXPLAINED,
        visibilities=VISIBILITIES,
        invitation=INVITATION,
    )
    write_whole(path, text.encode(), mode=0o600)
    return True


def add_table(course_folder: Path, name: str) -> None:
    """Add the table of a homework that has none yet. It says only what holds without it."""
    settings = read_settings(course_folder)
    path = (course_folder / COURSE_FILE).resolve()
    data = path.read_bytes()
    is_invited = INVITATION.encode() in data and settings.get("format") == FORMAT
    if not is_invited or name in settings or record_paths(course_folder / "release" / name):
        return
    table = filled(
        "assignment.toml.in",
        name=name,
        format=FORMAT,
        assignment=built_in(name) if name in built_in_names() else None,
        # The instructor's copy of a question may set other points than the kit's.
        has_own_files=(course_folder / name / "questions").exists(),
        picked=PICKED,
        deductions=DEDUCTIONS,
    )
    write_whole(path, data.rstrip() + f"\n\n{table.strip()}\n".encode(), mode=0o600)
