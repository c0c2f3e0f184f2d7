"""Grading in Gradescope's folder layout, which `otter grade` shares."""

import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.homework import Homework
from ..course.settings import load_homework
from ..grading.judge import Judge
from ..grading.record import GRADER_ERROR, UNREADABLE, Record
from ..release.bundle import ASSIGNMENT_FILE, BUNDLE
from ..reports.results import results
from ..submissions.choose import one_student


def bundled_homework(source: Path) -> Homework:
    course = source / BUNDLE / "course"
    return load_homework(course, (course / ASSIGNMENT_FILE).read_text())


def grade_upload(
    homework: Homework,
    upload: Path,
    names: list[str],
    confined: bool = True,
    private: Sequence[Path] = (),
) -> Record:
    """Raises KitError if the answers cannot be kept from student code."""
    submission = one_student(upload)
    submission.student, *submission.aliases = names or [""]
    with Judge(homework, confined, [upload, *private]) as judge:
        # Nobody can mend such a machine on the day, and no classmate's work lies on it.
        doors = judge.prepare(strict=False)
        record = judge.grade_submission(submission)[0]
    if doors:
        record.flags.append(f"on this machine student code could {', '.join(doors)}")
    return record


def run(root: Path) -> None:
    homework, metadata = bundled_homework(root / "source"), _metadata(root)
    names = [
        str(user[key])
        for user in metadata.get("users") or []
        for key in ("sid", "email", "name")
        if user.get(key)
    ]
    # All of it is closed: the metadata, for one, holds the last upload's hidden results.
    root.chmod(0o700)
    try:
        record = grade_upload(homework, root / "submission", names, private=list(root.iterdir()))
    except KitError as error:
        record = Record("", homework.name, GRADER_ERROR, cause=str(error).partition("\n")[0])
    # Only the staff see what is printed.
    for line in filter(None, [record.cause, *record.flags]):
        print("For the staff:", line)
    # Without a score Gradescope shows an error of its own in place of ours.
    unreadable = {"score": 0} if record.status == UNREADABLE else {}
    text = json.dumps(results(homework, record) | unreadable, indent=1)
    write_whole(root / "results" / "results.json", text.encode())
    if not metadata:  # `otter grade`, which reads only this file
        from .otter_results import otter_results

        write_whole(root / "results" / "results.pkl", pickle.dumps(otter_results(homework, record)))


def _metadata(root: Path) -> dict[str, Any]:
    path = root / "submission_metadata.json"
    return dict(json.loads(path.read_bytes() or "{}")) if path.exists() else {}
