"""Which of an attempt's files could be the homework, and what lies beside each when it runs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gpikit_assignments.coursekit.rules import with_room_beside_a_notebook

from ..common.errors import UnreadableError
from ..course.builds.handouts import questions_in
from ..course.builds.wording import Wording, prose_lines
from ..course.homework import Homework
from .notebook import Work, defined_in, imports, is_notebook, is_script, read_work
from .upload import File, Upload
from .written import written_answers

MOST_READ = 30
MOST_GRADED = 6
Fetch = Callable[[str], bytes]  # a stored file, by its digest


class Candidates(NamedTuple):
    """The files of an attempt that are worth grading."""

    works: dict[File, Work]  # the likelier first, which wins a tie
    causes: list[str]  # why other files are not among them
    assignments: set[str]  # the other assignments that files belong to


def is_homework(work: Work, homework: Homework) -> bool:
    """Return whether this answers any question, as a scratch notebook or a helper does not."""
    if defined_in(work.all_code, _names_asked_for(homework)):
        return True
    return not work.is_script and bool(written_answers(work, homework))


def _names_asked_for(homework: Homework) -> list[str]:
    names = list(homework.assignment.functions)
    for question in homework.questions:
        names += question.sets
    return names


def questions_found(work: Work, ids: Sequence[str]) -> int:
    """Return how many of these questions it defines, and how many it has a heading for."""
    defined = defined_in(work.all_code, [re.escape(id) for id in ids])
    return len(defined) + len(set(questions_in(work.cells)).intersection(ids))


def lines_found(work: Work, wordings: Mapping[str, Wording]) -> dict[str, int]:
    """Return, by assignment, how many lines of its handouts' text this work has."""
    texts = [cell["source"] for cell in work.cells if cell.get("cell_type") == "markdown"]
    its_lines = prose_lines(texts)
    return {name: len(wording.lines & its_lines) for name, wording in wordings.items()}


def other_assignment(work: Work, homework: Homework) -> str | None:
    """Return the name of another assignment, if this has clearly more of that one's questions."""
    counts = {name: questions_found(work, ids) for name, ids in homework.all_questions.items()}
    likeliest = max(counts, key=lambda name: counts[name])
    if counts[likeliest] > counts[homework.name] + 1:
        return likeliest
    return _other_by_its_wording(work, homework)


def _other_by_its_wording(work: Work, homework: Homework) -> str | None:
    """Return the assignment whose text it has, as ids such as `q1` are in every homework."""
    wordings = homework.all_wordings
    if not wordings[homework.name].lines:
        return None
    counts = lines_found(work, wordings)
    likeliest = max(counts, key=lambda name: counts[name])
    if counts[likeliest] <= 2 * counts[homework.name]:
        return None
    # A student may have written this homework's answers into the last one's notebook.
    only_ours = set(_names_asked_for(homework)) - wordings[likeliest].names
    answered = defined_in(work.all_code, sorted(only_ours)) & only_ours
    return None if 2 * len(answered) > len(only_ours) else likeliest


def candidates(upload: Upload, fetch: Fetch, homework: Homework) -> Candidates:
    """Return the files to grade, each with what lies beside it, and why others are left out."""
    code = [file for file in upload.files if is_notebook(file.path) or is_script(file.path)]
    code = [file for file in code if PurePosixPath(file.path).name != "__init__.py"]
    code.sort(key=_likelihood, reverse=True)
    readable = _read(code[:MOST_READ], fetch, homework)
    causes = [*upload.refusals, *readable.causes]

    chosen = _likely(readable.works, homework, is_all_there_is=not causes)
    for file in chosen[MOST_GRADED:]:
        causes.append(f"{file.path} is one candidate too many")
    for file in code[MOST_READ:]:
        if is_notebook(file.path):
            causes.append(f"{file.path} is one notebook too many")

    works = {}
    for file in chosen[:MOST_GRADED]:
        works[file] = readable.works[file]
        works[file].files = other_files(file, upload.files, fetch)
    return Candidates(works, causes, readable.assignments)


def _read(files: Sequence[File], fetch: Fetch, homework: Homework) -> Candidates:
    """Return the files that can be read, and are neither copies nor another assignment's."""
    found = Candidates(works={}, causes=[], assignments=set())
    for file in files:
        try:
            work = read_work(file.path, fetch(file.digest))
        except UnreadableError as error:
            found.causes.append(str(error))
            continue
        other = other_assignment(work, homework)
        if other:
            found.causes.append(f"{file.path} is the assignment {other}")
            found.assignments.add(other)
        elif all(work.cells != known.cells for known in found.works.values()):
            found.works[file] = work
    return found


def _likely(works: dict[File, Work], homework: Homework, is_all_there_is: bool) -> list[File]:
    """Return the files that hold answers, and then those that import a module of the student's."""
    modules = [file for file in works if _is_imported(file, works.values())]
    main = [file for file in works if file not in modules]
    if not main:
        main = list(works)
    likely = [file for file in main if is_homework(works[file], homework)]
    for file in main:
        uses_a_module = any(imports(works[file].all_code, module.path) for module in modules)
        if uses_a_module and file not in likely:
            likely.append(file)
    # A scratch file is no substitute for a notebook that cannot be read.
    if not likely and is_all_there_is:
        return main
    return likely


def _is_imported(file: File, works: Iterable[Work]) -> bool:
    return is_script(file.path) and any(imports(work.all_code, file.path) for work in works)


def _likelihood(file: File) -> tuple[bool, int, float, list[int], str]:
    """Return a key that is greatest for the file that is likeliest to be the final homework.

    An export zip is never newer than the notebook beside it, and hw (2) is later than hw.
    """
    zips_around = file.path.lower().count(".zip/")
    numbers = [int(digits) for digits in re.findall(r"\d{1,18}", file.path)]
    return is_notebook(file.path), -zips_around, file.time, numbers, file.path


def other_files(chosen: File, files: Sequence[File], fetch: Fetch) -> dict[str, bytes]:
    """Return the files in and under the chosen one's folder, as far as there is room for them."""
    home = PurePosixPath(chosen.path).parent
    by_name = {}
    for file in files:
        path = PurePosixPath(file.path)
        if file != chosen and not is_notebook(file.path) and path.is_relative_to(home):
            by_name[str(path.relative_to(home))] = file
    names = with_room_beside_a_notebook({name: file.size for name, file in by_name.items()})
    return {name: fetch(by_name[name].digest) for name in names}
