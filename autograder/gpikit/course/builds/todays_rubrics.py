"""A written question's points, model answer and rubric. Today's count, without a build."""

import re
from dataclasses import replace
from pathlib import Path

from ..assignments.file_names import question_files
from ..files.running import complaint
from ..files.written_file import differs_only_in_marking, read_marking
from ..homework import Homework
from ..settings.reading import homework_from
from .records import edition_folder, newest_build

STATES_POINTS = re.compile(rb"(?m)^(?:points:|[A-Z_, ]*\bPOINTS\b).*")


def with_todays_marking(built: Homework, edition: str) -> Homework:
    """Return the homework with today's points, model answers and rubrics for written work.

    Raise KitError if a question that is set has a file in which they cannot be read, or has lost
    its file. The built ones are no substitute, as marks may have been worked out with later ones.
    """
    paths = _written_files(built.folder, built)
    _require_no_lost_file(built, paths)
    if not paths:
        return built
    questions = {question.id: question for question in built.assignment.questions}
    written = dict(built.answers.written)
    for id, path in paths.items():
        marking = read_marking(path, questions[id])
        questions[id] = replace(questions[id], points=marking.points)
        written[id] = marking.written
    assignment = replace(
        built.assignment,
        questions=tuple(questions.values()),
        answers=replace(built.answers, written=written),
    )
    todays = homework_from(built.folder, assignment, built.settings, built.size)
    if all(todays.question(id).points == built.question(id).points for id in paths):
        return todays
    as_built = _points_that_need_a_build(edition_folder(built.release, edition), built)
    in_the_folder = _points_that_need_a_build(built.folder, built)
    return replace(todays, has_mixed_points=in_the_folder != as_built)


def _points_that_need_a_build(folder: Path, homework: Homework) -> dict[str, list[bytes]]:
    """Return the lines that state points, in each question file whose points need a build."""
    counting = _written_files(folder, homework).values()
    lines = {}
    for path in question_files(folder / homework.name):
        if path not in counting:
            lines[path.name] = [line.strip() for line in STATES_POINTS.findall(path.read_bytes())]
    return lines


def files_that_count_in_full(homework: Homework) -> list[Path]:
    """Return the files of written questions in which no edit waits for a build."""
    paths = _written_files(homework.folder, homework)
    found = []
    for question in homework.assignment.questions:
        worked = homework.assignment.worked.get(question.id)
        path = paths.get(question.id)
        if path and differs_only_in_marking(path, question, worked):
            found.append(path)
    return found


def _written_files(folder: Path, homework: Homework) -> dict[str, Path]:
    """Return by id the files of the written questions that are set, in a course or edition."""
    ids = {question.id for question in homework.of_kind("written")}
    paths = {}
    for path in question_files(folder / homework.name):
        if path.suffix.lower() == ".md" and path.stem in ids:
            paths[path.stem] = path
    return paths


def _require_no_lost_file(homework: Homework, todays: dict[str, Path]) -> None:
    """Raise KitError if a file that this folder last built has been renamed or deleted since.

    A question that came with another copy's keys never had a file here, and so has lost none.
    """
    last_build = newest_build(homework.release)
    # autograder.zip holds the build alone, without the assignment's folder.
    if last_build is None or not (homework.folder / homework.name).is_dir():
        return
    edition = edition_folder(homework.release, last_build.edition)
    for id, built_path in _written_files(edition, homework).items():
        if id not in todays:
            why = (
                "it is gone, and it holds the rubric that counts. Put it back, or run "
                f"`gpikit build {homework.name}` to go on without it. A copy as it was last "
                f"built is {built_path.relative_to(homework.folder)}"
            )
            raise complaint(homework.folder / built_path.relative_to(edition), None, why)
