"""`gpikit build`: the handout and the staff's files, written only once they have been proved."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from gpikit_assignments.coursekit.cases import Check

from ..common.files import Files, locked, write_whole, zipped
from ..course.assignments.file_names import require_no_clashes
from ..course.builds.handouts import record
from ..course.builds.keys import freeze
from ..course.builds.records import instructors_files
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson, notebook_bytes
from ..course.variants.class_table import current_table, id_to_ask_for
from ..course.variants.drawing import objections, refuse_unfair
from ..course.variants.store import SHARED, Store, Variant, draw_variant
from ..grading.judge import Judge
from ..submissions.notebook import Work
from .bundle import write_bundle
from .completeness import (
    require_hidden_keys,
    require_linked_files,
    require_no_missing_file,
    require_no_winning_constant,
    require_own_variables,
)
from .handout import in_a_folder, own_files, support_files, write_handout
from .inherited import inherit_last_build
from .leaks import LeakSearch
from .libraries import require_libraries
from .notes import on_the_course_folder, on_wrong_keys
from .outputs import digest_of_sources, with_outputs
from .proof import BLANK_FAILS, MODEL_PASSES, prove, prove_any_draws

SOLUTION_FILE = "solution.ipynb"


def build(homework: Homework, say: Callable[[str], None] = lambda _: None) -> list[str]:
    """Build the release, and return notes for the instructor. `say` is told of each step."""
    with locked(homework.folder):
        require_no_clashes(homework.folder / homework.name)
        say("Making the problem and the checks")
        sources = instructors_files(homework.folder, homework.name)
        lesson, store = _shared_lesson(homework)
        files = support_files(lesson) | own_files(lesson, store)
        blank = lesson.filled({})
        solution = notebook_bytes(lesson.solved())
        require_libraries(homework, lesson)
        require_linked_files(homework, blank, files)

        say("Grading the model answer and the blank, and running the solution")
        solution, notes = _prove_and_run(store, files, solution, notebook_bytes(blank))

        say("Writing the release")
        store.keep(store.shared)
        inherit_last_build(homework)
        record(homework.release, store.shared.code, blank)
        frozen = freeze(store, sources, solution_fails=partial(_solution_fails, store))
        notes += on_wrong_keys(frozen)
        write_whole(store.staff / SOLUTION_FILE, solution)
        write_bundle(homework)
        archive = zipped(in_a_folder(homework, files))
        aside = store.staff / "set-aside"
        moved = write_handout(homework.release / "handout", files, archive, aside)
        if moved:
            notes.append(f"Someone had worked in the old handout folder. It is now {moved}.")
        notes += on_the_course_folder(homework, store, files)
        return notes


def _solution_fails(store: Store, test: Check) -> bool:
    """Return whether today's solution fails a public test of an earlier handout's."""
    with Judge(store.homework, confined=False) as judge:
        judge.store = store
        return judge.fails(Work(Lesson(store.homework, store.shared).solved()), test)


def _shared_lesson(homework: Homework) -> tuple[Lesson, Store]:
    """Return the lesson of the ordinary handout, and the store of the problems that it may load."""
    shared = draw_variant(homework, SHARED)
    store = _store_with(homework, shared)
    _require_fair_variants(homework, store)
    require_hidden_keys(homework)
    require_no_winning_constant(homework, shared.problem)
    require_own_variables(homework, shared.problem)
    lesson = Lesson(homework, shared)
    table = current_table(store) if lesson.has_problem else ""
    if not table:
        return lesson, store
    lesson = Lesson(homework, shared, table, asked=id_to_ask_for(store))
    return lesson, _store_with(homework, shared)  # read again, as it may now hold spare problems


def _store_with(homework: Homework, shared: Variant) -> Store:
    """Return the store with this build's shared problem in place of the last build's."""
    store = Store(homework)
    store.shared = shared
    return store


def _require_fair_variants(homework: Homework, store: Store) -> None:
    """Raise KitError if a question does not work on a problem that a student has already.

    A problem was certified only for the experiments that were set when it was drawn.
    """
    added = homework.added_experiments
    with_own_worked = []
    for question in homework.questions:
        if question.file and question.id in homework.assignment.worked:
            with_own_worked.append(question.id)
    if not (added or with_own_worked or homework.assignment.own_problem):
        return  # the kit's problems suit all of the kit's questions
    for path in store.variant_files():
        variant = store.read(path)
        experiments = homework.experiments if variant.problem.about else added
        unfair = objections(homework, variant.problem, experiments)
        refuse_unfair(homework, unfair, variant.student)
        for id in with_own_worked:
            homework.worked(id, variant.problem)


def _prove_and_run(
    store: Store, files: Files, solution: bytes, blank: bytes
) -> tuple[bytes, list[str]]:
    """Prove the handout while Jupyter runs the solution. Return that with outputs, and notes."""
    homework = store.homework
    # This parses code, which Python 3.11 cannot safely do in two threads at once.
    digest = digest_of_sources(solution, files)
    # Only the staff's own code runs here, so building needs no confinement.
    with ThreadPoolExecutor(1) as pool, Judge(homework, confined=False) as judge:
        running = pool.submit(with_outputs, solution, files, digest, store.staff / SOLUTION_FILE)
        judge.store = store
        prove(judge, MODEL_PASSES, solution)
        prove(judge, BLANK_FAILS, blank)
        prove_any_draws(judge)
        LeakSearch(homework).refuse_leaks(files)
    try:
        solution, errors = running.result()
    except (RuntimeError, OSError) as error:
        return solution, [f"The solution has no outputs, as Jupyter could not run it: {error}"]
    require_no_missing_file(homework, errors)
    return solution, [f"In the solution's {error}" for error in errors]
