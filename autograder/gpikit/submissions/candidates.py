"""Which of an attempt's files could be the homework, and what lies beside each when it runs."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.files import MB
from ..course.homework import Homework
from ..course.releases import questions_in
from .notebook import Work, defined_in, imports, is_notebook, is_script, read_work
from .upload import File, Upload
from .written import written_answers

MOST_READ, MOST_GRADED = 30, 6
HELPER_FILES, HELPER_BYTES = 200, 20 * MB
Fetch = Callable[[str], bytes]  # a stored file, by its digest


class Candidates(NamedTuple):
    works: dict[File, Work]  # the likelier first, which wins a tie
    causes: list[str]  # why other files are not among them
    assignments: set[str]  # the other assignments that files belong to


def is_homework(work: Work, homework: Homework) -> bool:
    """A scratch notebook or a helper is not."""
    return bool(defined_in(work.all_code, homework.assignment.functions)) or bool(
        not work.is_script and written_answers(work, homework)
    )


def other_assignment(work: Work, homework: Homework) -> str | None:
    headings = set(questions_in(work.cells))
    counts = {
        name: len(defined_in(work.all_code, [*map(re.escape, ids)])) + len(headings & {*ids})
        for name, ids in homework.all_questions.items()
    }
    likeliest = max(counts, key=counts.__getitem__)
    return likeliest if counts[likeliest] > counts[homework.name] + 1 else None


def candidates(upload: Upload, fetch: Fetch, homework: Homework) -> Candidates:
    causes, works, others = list(upload.refusals), dict[File, Work](), set()
    code = [file for file in upload.files if is_notebook(file.path) or is_script(file.path)]
    code.sort(key=_likelihood, reverse=True)
    for file in code[:MOST_READ]:
        try:
            work = read_work(file.path, fetch(file.digest))
        except UnreadableError as error:
            causes.append(str(error))
            continue
        if other := other_assignment(work, homework):
            causes.append(f"{file.path} is the assignment {other}")
            others.add(other)
        elif all(work.cells != known.cells for known in works.values()):
            works[file] = work
    used = {
        f
        for f in works
        if is_script(f.path) and any(imports(w.all_code, f.path) for w in works.values())
    }
    main = {file: work for file, work in works.items() if file not in used} or works
    # A scratch file is no substitute for a notebook that cannot be read.
    likely = {file: work for file, work in main.items() if is_homework(work, homework)}
    importing = {f: w for f, w in main.items() if any(imports(w.all_code, m.path) for m in used)}
    chosen = list((likely | importing or ({} if causes else main)).items())
    causes += [f"{file.path} is one candidate too many" for file, _ in chosen[MOST_GRADED:]]
    causes += [
        f"{f.path} is one notebook too many" for f in code[MOST_READ:] if is_notebook(f.path)
    ]
    for file, work in chosen[:MOST_GRADED]:
        work.files = beside(file, upload.files, fetch)
    return Candidates(dict(chosen[:MOST_GRADED]), causes, others)


def _likelihood(file: File) -> tuple[bool, int, float, list[int], str]:
    """An export zip is never newer than the notebook beside it, and hw (2) is later than hw."""
    numbers = [int(n) for n in re.findall(r"\d{1,18}", file.path)]
    return is_notebook(file.path), -file.path.lower().count(".zip/"), file.time, numbers, file.path


def beside(chosen: File, files: Sequence[File], fetch: Fetch) -> dict[str, bytes]:
    home, found, size = PurePosixPath(chosen.path).parent, dict[str, bytes](), 0
    for file in sorted(files, key=lambda file: not is_script(file.path)):
        path = PurePosixPath(file.path)
        if file == chosen or is_notebook(file.path) or not path.is_relative_to(home):
            continue
        name = str(path.relative_to(home))
        if (
            size + file.size <= HELPER_BYTES
            and len(found) < HELPER_FILES
            and len(name.encode()) < 200
        ):
            found[name], size = fetch(file.digest), size + file.size
    return found
