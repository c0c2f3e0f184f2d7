"""Grading in Gradescope's folder layout, which `otter grade` shares."""

import json
import os
import pickle
from pathlib import Path
from typing import Any

from ..course import COURSE_FILE, load_homework
from ..errors import KitError
from ..files import write_whole
from ..homework import Homework
from ..judge.judge import Judge
from ..judge.selftest import prove_guards
from ..record import GRADER_ERROR, UNREADABLE, Record
from ..release.bundle import ASSIGNMENT_FILE, BUNDLE
from ..reports.results import results
from ..submissions.choose import one_student
from ..worker.confine import Mode


def bundled_homework(source: Path) -> Homework:
    course = source / BUNDLE / "course"
    return load_homework(course, (course / ASSIGNMENT_FILE).read_text())


def grade_upload(homework: Homework, upload: Path, names: list[str], mode: Mode) -> Record:
    """Raises KitError if the guards do not hold in this mode."""
    submission = one_student(upload)
    submission.student, *submission.aliases = names or [""]
    with Judge(homework, mode, [upload]) as judge:
        judge.prepare()
        doors = prove_guards(judge.nursery, [homework.folder / COURSE_FILE])
        record = judge.grade_submission(submission)[0]
    record.flags += [f"on this machine student code could {', '.join(doors)}"] * bool(doors)
    return record


def run(root: Path) -> None:
    homework, metadata = bundled_homework(root / "source"), _metadata(root)
    names = [
        str(user[key])
        for user in metadata.get("users") or []
        for key in ("sid", "email", "name")
        if user.get(key)
    ]
    for private in ("source", "results"):
        (root / private).chmod(0o700)
    record = Record("", homework.name, GRADER_ERROR)
    modes: list[Mode] = ["sandbox", "user"] if os.geteuid() == 0 else ["sandbox"]
    for mode in modes:
        try:
            record = grade_upload(homework, root / "submission", names, mode)
            print(f"Confinement: {mode}. Problem: {record.variant or 'shared'}.")
            break
        except KitError as error:
            record.cause = str(error).partition("\n")[0]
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
