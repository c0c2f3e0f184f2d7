"""A synthetic class, made from the model answers and the catalogue of mistakes."""

import random
from collections.abc import Iterator, Mapping

from ..course.assignments.known_mistakes import first_form
from ..course.homework import Homework
from ..course.lessons.notebook import Cell, Lesson, notebook_bytes
from ..course.variants.store import Store

# The mistakes of each student who makes any. A second one is charged on its own.
MISTAKEN = (
    ["improve-no-tolerance", "check-nan"],
    ["improve-no-tolerance"],
    ["improve-no-tolerance"],
    ["check-nan"],
    ["modified-stops-on-policy", "q-no-discount"],
    ["modified-stops-on-policy"],
    ["iteration-gamma-not-passed"],
    ["evaluate-transposed"],
    ["q-no-discount"],
    ["iteration-history-length"],
    ["iteration-capped"],
)
RIGHT = 6  # students whose code is right
ODD = 3  # one has an endless loop, one a blank notebook, and one no notebook at all
SIZE = RIGHT + len(MISTAKEN) + ODD
ENDLESS_CELL: Cell = {
    "cell_type": "code",
    "id": "scratch",
    "metadata": {},
    "execution_count": None,
    "outputs": [],
    "source": "while True:\n    pass",
}


def student_id(number: int) -> str:
    """Return the id of a synthetic student. They are numbered from 1."""
    return f"sample-{number:02}"


def sample_class(homework: Homework) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the contents of each student's file. Each works on their own variant."""
    store = Store(homework)
    students = [student_id(number) for number in range(1, SIZE + 1)]
    *solvers, looping, blank, unreadable = students

    def lesson_of(student: str) -> Lesson:
        return Lesson(homework, store.current(student) or store.shared)

    for student, code in zip(solvers, _code_of_solvers(homework), strict=True):
        yield f"{student}.ipynb", notebook_bytes(lesson_of(student).solved(code))
    yield f"{looping}.ipynb", notebook_bytes([*lesson_of(looping).solved(), ENDLESS_CELL])
    yield f"{blank}.ipynb", notebook_bytes(lesson_of(blank).filled({}))
    yield f"{unreadable}.ipynb", b"%PDF-1.7 stands for a PDF that was renamed"


def _code_of_solvers(homework: Homework) -> Iterator[Mapping[str, str]]:
    """Yield what each student has in place of model answers: nothing, a style, or mistakes."""
    answers = homework.answers
    yield {}
    styles = list(answers.styles.values())[5:]
    yield from random.Random(0).sample(styles, RIGHT - 1)
    for ids in MISTAKEN:
        forms = [first_form(answers, id) for id in ids]
        yield {form.mistake.question: form.source for form in forms}
