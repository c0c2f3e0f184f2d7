"""Grading in Gradescope's folder layout, which `otter grade` shares."""

import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.built import built_homework
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.verdict import Status, Verdict
from ..release.bundle import ASSIGNMENT_FILE, BUNDLE
from ..reports.results import results
from ..submissions.entries import listing
from ..submissions.upload import Upload


def bundled_homework(source: Path) -> Homework:
    course = source / BUNDLE / "course"
    return built_homework(course, (course / ASSIGNMENT_FILE).read_text())


def grade_upload(
    homework: Homework,
    upload: Path,
    names: list[str],
    confined: bool = True,
    private: Sequence[Path] = (),
) -> Verdict:
    """Raises KitError if the answers cannot be kept from student code."""
    files: dict[str, bytes] = {}

    def keep(data: bytes) -> str:
        files[name := str(len(files))] = data
        return name

    # The folder's own name says nothing to the student.
    entries = [e._replace(parts=e.parts[1:]) if upload.is_dir() else e for e in listing(upload)]
    whole = Upload((), upload.name).holding(entries, keep)
    with Judge(homework, confined, [upload, *private]) as judge:
        # Nobody can mend such a machine on the day, and no classmate's work lies on it.
        doors = judge.prepare(strict=False)
        verdict = judge.grade_upload(whole, files.__getitem__, names)[0]
    blocked = {id: result.obstacle for id, result in verdict.questions.items() if result.obstacle}
    verdict.flags += [f"{id} could not be run here ({why})" for id, why in blocked.items()]
    if doors:
        verdict.flags.append(f"on this machine student code could {', '.join(doors)}")
    return verdict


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
        verdict = grade_upload(homework, root / "submission", names, private=list(root.iterdir()))
    except KitError as error:
        verdict = Verdict(Status.GRADER_ERROR, cause=str(error).partition("\n")[0])
    # Only the staff see what is printed.
    for line in filter(None, [verdict.cause, *verdict.flags]):
        print("For the staff:", line)
    # Without a score Gradescope shows an error of its own in place of ours.
    unreadable = {"score": 0} if verdict.status == Status.UNREADABLE else {}
    text = json.dumps(results(homework, verdict) | unreadable, indent=1)
    write_whole(root / "results" / "results.json", text.encode())
    if not metadata:  # `otter grade`, which reads only this file
        from .otter_results import otter_results

        write_whole(
            root / "results" / "results.pkl", pickle.dumps(otter_results(homework, verdict))
        )


def _metadata(root: Path) -> dict[str, Any]:
    path = root / "submission_metadata.json"
    return dict(json.loads(path.read_bytes() or "{}")) if path.exists() else {}
