"""Changes to a written question that change only how it is marked. They count without a build."""

import ast
import contextlib
from dataclasses import replace
from pathlib import Path

from ..common.errors import KitError
from .assignment import Assignment
from .files.written_file import WrittenFile, read_written


def remarked_files(course_folder: Path, built: Assignment) -> dict[Path, WrittenFile]:
    """Return today's files that ask just what was built, whatever their rubric and points."""
    found = {}
    for question in built.questions:
        path = course_folder / built.name / "questions" / f"{question.id}.md"
        if question.kind != "written" or not path.is_file():
            continue
        # One that cannot be read is reported as a change that is not built.
        with contextlib.suppress(KitError):
            file = read_written(
                path,
                question,
                replaces_the_kits=not question.is_added,
                graded={},
                given=built.given,
            )
            if replace(file.question, points=question.points) == question:
                found[path] = file
    return found


def works_alike(file: WrittenFile, built: Assignment) -> bool:
    """Return whether it works out the same model answer for each student as was built."""
    theirs = built.worked.get(file.question.id)
    if not file.worked or not theirs:
        return not file.worked and not theirs
    return ast.dump(file.worked.tree) == ast.dump(theirs.tree)


def with_todays_rubrics(course_folder: Path, built: Assignment) -> Assignment:
    """Return the assignment with today's model answers, rubrics and points for written work."""
    files = remarked_files(course_folder, built).values()
    if not files:
        return built
    questions = {question.id: question for question in built.questions}
    written = dict(built.answers.written)
    for file in files:
        questions[file.question.id] = file.question
        written[file.question.id] = file.written
    answers = replace(built.answers, written=written)
    return replace(built, questions=tuple(questions.values()), answers=answers)
