"""Choosing among the files of one upload, and what to say of those that are not chosen."""

import re

from ..common.unique import unique
from ..course.homework import Homework
from ..submissions.candidates import is_homework
from ..submissions.notebook import Work
from .verdict import Status, Verdict

DOCUMENT = re.compile(r"\.(pdf|html|docx)$", re.IGNORECASE)


def worth(verdict: Verdict, work: Work, homework: Homework) -> tuple[bool, float]:
    """Return whether a file was graded, and the most that it could earn once a person looks.

    A file that only imports others gives a person nothing to look at.
    """
    questions = homework.questions
    open_to_people = set(verdict.answered)
    for id, result in verdict.questions.items():
        if result.needs_a_person and is_homework(work, homework):
            open_to_people.add(id)
    most = sum(question.points for question in questions if question.id in open_to_people)
    settled = [question for question in questions if question.id not in open_to_people]
    return verdict.status is Status.GRADED, round(most + verdict.score(settled), 2)


def unreadable(causes: list[str], paths: list[str]) -> Verdict:
    """Return the verdict on an upload with no file to grade. `causes` say why files failed."""
    if causes:
        return Verdict(Status.UNREADABLE, causes[0])
    found = _few(paths) or "nothing"
    return Verdict(Status.UNREADABLE, f"no notebook or script was found, only {found}")


def flag_other_files(
    verdict: Verdict, worse: list[str], causes: list[str], paths: list[str]
) -> None:
    """Add flags on the files of an upload, other than the one that this verdict is on."""
    if worse:
        best = verdict.source
        verdict.flags.append(f"graded {best}, the best of its files, and not {_few(worse)}")
    if causes:
        verdict.flag_work_elsewhere([f"not graded: {_few(causes)}"])
    documents = [path for path in paths if DOCUMENT.search(path)]
    if documents:
        verdict.flag_work_elsewhere([f"also handed in {_few(documents)}"])
    verdict.flags = unique(verdict.flags)


def _few(texts: list[str]) -> str:
    """Return the first four of the texts, and how many more there are."""
    listed = ", ".join(texts[:4])
    if len(texts) > 4:
        return f"{listed} and {len(texts) - 4} more"
    return listed
