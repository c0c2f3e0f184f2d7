"""What an instructor is told after a build that has succeeded."""

import json
from collections.abc import Iterator

from gpikit_assignments.coursekit.cases import Check

from ..common.files import Files
from ..course.assignments.file_names import unused_files
from ..course.builds.records import Build
from ..course.homework import Homework
from ..course.variants.store import Store, draw_variant
from .starters import outdated_copies
from .variants import stale_handouts


def on_wrong_keys(build: Build) -> Iterator[str]:
    """Yield a note if an earlier handout leads to other results than this build's keys."""
    ids: set[str] = set()
    for wrong in build.wrong_keys:
        ids.update(wrong.questions)
    if ids:
        questions = sorted(ids)
        yield (
            "An earlier handout's text, public checks or given files may lead to other results in "
            f"{', '.join(questions)}. Students who have that handout keep the better of the two "
            f"results. To count the new key alone, set new_key_only = {json.dumps(questions)} in "
            "course.toml, and build again."
        )


def on_the_course_folder(homework: Homework, store: Store, handout: Files) -> Iterator[str]:
    """Yield a note on each thing in the course folder that looks stale or unintended."""
    stale = stale_handouts(homework, store, handout)
    if stale:
        command = f"gpikit variants {homework.name} --refresh"
        yield f"{stale} of the separate zips in variants/ are stale. Run `{command}`."
    for path in unused_files(homework.folder / homework.name):
        yield f"{path.relative_to(homework.folder)} is not used. Is it misnamed?"
    if _has_outdated_problems(homework, store):
        # Students may have begun on their problems, so those are replaced only on request.
        yield (
            "problem.py has changed, but students with a variant KEEP THEIR OLD PROBLEM. "
            f"To replace it, run `gpikit variants {homework.name} --roster FILE --replace`."
        )
    yield from outdated_copies(homework)
    for question in homework.of_kind("function"):
        if question.file and not _has_other_hidden_cases(homework, question.id):
            yield f"The hidden cases of {question.id} are the public ones. Draw them from rng."


def _has_outdated_problems(homework: Homework, store: Store) -> bool:
    """Return whether the first or the last student's problem would be drawn otherwise now."""
    paths = store.variant_files()
    if len(paths) > 2:
        paths = [paths[0], paths[-1]]
    for path in paths:
        old = store.read(path)
        if old.problem.about or homework.assignment.own_problem:
            new = draw_variant(homework, old.student, old.issue)
            if new.problem.code != old.problem.code:
                return True
    return False


def _has_other_hidden_cases(homework: Homework, question: str) -> bool:
    for check in homework.function_checks:
        if check.question == question and check.hidden and check.test:
            return True
    for public, hidden in homework.siblings.items():
        if public.question == question and _arguments_of(public) != _arguments_of(hidden):
            return True
    return False


def _arguments_of(check: Check) -> str:
    return repr([case.arguments for case in check.cases])
