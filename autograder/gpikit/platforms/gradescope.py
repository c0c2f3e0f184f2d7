"""Grading in Gradescope's folder layout, which `otter grade` shares."""

import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..common.errors import KitError
from ..common.files import harmless, write_whole
from ..course.builds.as_built import built_homework
from ..course.homework import Homework
from ..course.settings.late_rule import late_by
from ..grading.judge import Judge
from ..grading.verdict import Status, Verdict
from ..ledger.flags.on_results import why_it_is_blocked
from ..ledger.lateness.days import days_at
from ..lms.gradescope import Submitted, submitted_in
from ..release.bundle import ASSIGNMENT_FILE, BUNDLE
from ..reports.feedback.gradescope_results import results
from ..submissions.entries import listing
from ..submissions.upload import Upload


def bundled_homework(source: Path) -> Homework:
    """Return the homework in an unpacked autograder.zip."""
    folder = source / BUNDLE / "course"
    return built_homework(folder, (folder / ASSIGNMENT_FILE).read_text())


def grade_upload(
    homework: Homework,
    upload: Path,
    names: list[str],
    confined: bool = True,
    private: Sequence[Path] = (),
) -> Verdict:
    """Return the verdict on one file or folder, with flags for what the staff should look at.

    Raises KitError if the answers cannot be kept from student code.
    """
    files: dict[str, bytes] = {}

    def keep(data: bytes) -> str:
        name = str(len(files))
        files[name] = data
        return name

    entries = list(listing(upload))
    if upload.is_dir():
        # The folder's own name says nothing to the student.
        entries = [entry._replace(parts=entry.parts[1:]) for entry in entries]
    whole = Upload((), upload.name).holding(entries, keep)
    with Judge(homework, confined, [upload, *private]) as judge:
        # Nobody can mend such a machine on the day, and no classmate's work lies on it.
        unguarded = judge.prepare(strict=False)  # what student code could still do here
        verdict, _ = judge.grade_upload(whole, files.__getitem__, names)
    for id, result in verdict.questions.items():
        if result.needs_a_person:
            verdict.flags.append(f"{id} {why_it_is_blocked(result)}")
    if unguarded:
        verdict.flags.append(f"on this machine student code could {', '.join(unguarded)}")
    return verdict


def run(root: Path) -> None:
    """Grade the submission under `root`, which is Gradescope's /autograder, and write results."""
    homework = bundled_homework(root / "source")
    metadata = _metadata(root)
    submitted = submitted_in(metadata)
    names = submitted.names
    # All of it is closed: the metadata, for one, holds the last upload's hidden results.
    root.chmod(0o700)
    try:
        verdict = grade_upload(homework, root / "submission", names, private=list(root.iterdir()))
    except KitError as error:
        verdict = Verdict(Status.GRADER_ERROR, cause=str(error).partition("\n")[0])
    penalty = _penalty(homework, verdict, submitted)
    # The reason is shown at once. Its cost could give away what the hidden checks came to.
    verdict.remarks += [f"This submission is {why}." for _, why in penalty]
    # Only the staff see what is printed.
    for line in filter(None, [verdict.cause, *verdict.flags]):
        print("For the staff:", harmless(line))

    outcome = results(homework, verdict, added=sum(points for points, _ in penalty))
    if verdict.status == Status.UNREADABLE:
        outcome["score"] = 0  # without one, Gradescope shows an error of its own in place of ours
    write_whole(root / "results" / "results.json", json.dumps(outcome, indent=1).encode())
    if not metadata:  # `otter grade`, which reads only this file
        from .otter_results import otter_results

        pickled = pickle.dumps(otter_results(homework, verdict))
        write_whole(root / "results" / "results.pkl", pickled)


def _penalty(homework: Homework, verdict: Verdict, submitted: Submitted) -> list[tuple[float, str]]:
    """Return what the late rule takes off. Where it cannot be applied, the verdict is flagged."""
    rule = homework.late
    if rule is None or verdict.status is not Status.GRADED:
        return []
    if submitted.time is None:
        verdict.flags.append("the late rule is not applied, as no time is given")
        return []
    known_as = {name.casefold() for name in submitted.names}
    extensions = [due for name, due in rule.extensions.items() if name.casefold() in known_as]
    days = days_at(submitted.time, rule, extensions, stated=submitted.dues)
    if not rule.is_sure(days):
        verdict.flags.append("the late rule is not applied, as it needs a `zone`")
        return []
    if days.as_stated:
        verdict.flags.append(late_by(days.as_stated))
    if days.as_stated and rule.free_days:
        # Gradescope runs each homework by itself, so it cannot know what the others have spent.
        verdict.remarks.append(
            f"This submission is {late_by(days.as_stated)}. Nothing is deducted here, as the staff "
            "count the free late days."
        )
        return []
    return rule.penalty(days.as_stated, verdict.score(homework.autograded), homework.points)


def _metadata(root: Path) -> dict[str, Any]:
    path = root / "submission_metadata.json"
    if not path.exists():
        return {}
    return dict(json.loads(path.read_bytes() or "{}"))
