"""`gpikit build`: the handout and the staff's files, written only once they have been proved."""

import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ..common.errors import KitError
from ..common.files import locked, write_whole, zipped
from ..course.builds import Build, instructors_files
from ..course.class_table import current_table, id_to_ask_for
from ..course.drawing import objections, refuse_unfair
from ..course.homework import Homework
from ..course.keys import freeze
from ..course.lesson import Lesson, notebook_bytes
from ..course.loading import unused_files
from ..course.problems import SHARED, Store, Variant, draw_variant
from ..course.releases import record
from ..grading.judge import Judge
from ..submissions.notebook import read_work
from .bundle import write_bundle
from .completeness import (
    require_hidden_keys,
    require_linked_files,
    require_no_missing_file,
    require_own_variables,
)
from .handout import in_a_folder, own_files, support_files, write_handout
from .inherited import inherit_last_build
from .leaks import LeakSearch
from .libraries import require_libraries
from .outputs import with_outputs
from .starters import outdated_copies
from .variants import stale_handouts


def build(homework: Homework, say: Callable[[str], None] = lambda _: None) -> list[str]:
    """Returns notes for the instructor. `say` is told of each step."""
    with locked(homework.folder):
        say("Making the problem and the checks")
        sources = instructors_files(homework.folder, homework.name)
        shared, staff = draw_variant(homework, SHARED), homework.release / "staff"
        store = _store(homework, shared)
        _require_fair_variants(homework, store)
        require_hidden_keys(homework)
        require_own_variables(homework, shared.problem)
        lesson = Lesson(homework, shared)
        if lesson.has_problem and (table := current_table(store)):
            # Read again, as it may now hold spare problems.
            store, lesson = (
                _store(homework, shared),
                Lesson(homework, shared, table, id_to_ask_for(store)),
            )
        files = support_files(lesson) | own_files(lesson, store)
        blank, solution = lesson.filled({}), notebook_bytes(lesson.solved())
        require_libraries(homework, lesson)
        require_linked_files(homework, blank, files)
        say("Grading the model answer and the blank, and running the solution")
        # Only the staff's own code runs here, so building needs no confinement.
        with ThreadPoolExecutor(1) as pool, Judge(homework, confined=False) as judge:
            running = pool.submit(with_outputs, solution, files, staff / "solution.ipynb")
            judge.store = store
            _prove(judge, "model answer", solution, passes=True)
            _prove(judge, "blank handout", notebook_bytes(blank), passes=False)
            LeakSearch(homework).refuse_leaks(files)
        try:
            solution, errors = running.result()
            require_no_missing_file(homework, errors)
            notes = [f"In the solution's {error}" for error in errors]
        except (RuntimeError, OSError) as error:
            notes = [f"The solution has no outputs, as Jupyter could not run it: {error}"]
        say("Writing the release")
        store.keep(store.shared)
        inherit_last_build(homework)
        record(homework.release, store.shared.code, blank)
        notes += _on_wrong_keys(freeze(store, sources))
        write_whole(staff / "solution.ipynb", solution)
        write_bundle(homework)
        archive = zipped(in_a_folder(homework, files))
        if moved := write_handout(
            homework.release / "handout", files, archive, staff / "set-aside"
        ):
            notes.append(f"Someone had worked in the old handout folder. It is now {moved}.")
        if stale := stale_handouts(homework, store, files):
            command = f"gpikit variants {homework.name} --refresh"
            notes.append(f"{stale} of the separate zips in variants/ are stale. Run `{command}`.")
        for path in unused_files(homework.folder / homework.name):
            notes.append(f"{path.relative_to(homework.folder)} is not used. Is it misnamed?")
        notes += _outdated_problems(homework, store)
        return [*notes, *outdated_copies(homework), *_unvaried(homework)]


def _on_wrong_keys(build: Build) -> list[str]:
    questions = sorted({id for wrong in build.wrong_keys for id in wrong.questions})
    if not questions:
        return []
    return [
        f"An earlier handout's public checks or given files lead to other results in "
        f"{', '.join(questions)}. Students who have that handout keep the better of the two "
        f"results. To count the new key alone, set new_key_only = {json.dumps(questions)} in "
        "course.toml, and build again."
    ]


def _store(homework: Homework, shared: Variant) -> Store:
    store = Store(homework)
    store.shared = shared
    return store


def _require_fair_variants(homework: Homework, store: Store) -> None:
    """An instructor's own problems were certified only for the experiments that were set then."""
    own = [question.id for question in homework.of_kind("experiment") if question.is_added]
    quoting = [q for q in homework.questions if q.file and q.id in homework.assignment.worked]
    has_own_parts = own or quoting or homework.assignment.own_problem
    for path in store.variant_files() if has_own_parts else ():
        variant = store.read(path)
        ids = homework.experiments if variant.problem.about else own
        unfair = objections(homework, variant.problem, ids)
        refuse_unfair(homework, unfair, variant.student)
        for question in quoting:
            homework.worked(question.id, variant.problem)


def _outdated_problems(homework: Homework, store: Store) -> Iterator[str]:
    """Students may have begun on their problems, so those are replaced only on request."""
    paths = store.variant_files()
    for old in map(store.read, dict.fromkeys(paths[:1] + paths[-1:])):
        if old.problem.about or homework.assignment.own_problem:
            new = draw_variant(homework, old.student, old.issue)
            if new.problem.code != old.problem.code:
                yield (
                    "problem.py has changed, but students with a variant KEEP THEIR OLD PROBLEM. "
                    f"To replace it, run `gpikit variants {homework.name} --roster FILE --replace`."
                )
                return


def _unvaried(homework: Homework) -> Iterator[str]:
    for question in (q for q in homework.of_kind("function") if q.file):
        pairs = [pair for pair in homework.siblings.items() if pair[0].question == question.id]
        texts = [
            [repr([case.arguments for case in check.cases]) for check in pair] for pair in pairs
        ]
        if all(public == hidden for public, hidden in texts):
            yield f"The hidden cases of {question.id} are the public ones. Draw them from rng."


def _prove(judge: Judge, what: str, notebook: bytes, passes: bool) -> None:
    verdict = judge.grade(read_work(f"{what}.ipynb", notebook), repair=False)
    for id, question in verdict.questions.items():
        for check in question.checks:
            if check.passed != passes:
                file = judge.homework.question(id).file
                hint = "Is its result the same on every call?" if file else ""
                if re.search("ran out of", check.text + "".join(verdict.remarks)):
                    hint = "Are the limits in course.toml too tight?"
                require_no_missing_file(judge.homework, verdict.remarks)
                raise KitError(
                    f"{file + ': the' if file else 'The'} {what} "
                    f"{'passes' if check.passed else 'fails'} a check of {id} ({check.title}), "
                    f"so nothing was written. {hint}\n"
                    + "\n".join([check.text, *verdict.remarks[:2]]).strip()
                )
