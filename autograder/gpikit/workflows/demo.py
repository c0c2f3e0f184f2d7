"""A synthetic class, made from the model answers and the catalogue of mistakes."""

import itertools
import random
from collections.abc import Iterator

from ..course.homework import Homework
from ..course.known_mistakes import first_form
from ..course.lesson import Cell, Lesson, notebook_bytes
from ..course.problems import Store

MISTAKEN = (
    *("improve-no-tolerance", "improve-no-tolerance", "improve-no-tolerance", "check-nan"),
    *("modified-stops-on-policy", "modified-stops-on-policy", "iteration-gamma-not-passed"),
    *("evaluate-transposed", "q-no-discount", "iteration-history-length", "iteration-capped"),
)
RIGHT = 6
SIZE = RIGHT + len(MISTAKEN) + 3


def student_id(number: int) -> str:
    return f"sample-{number:02}"


def sample_class(homework: Homework) -> Iterator[tuple[str, bytes]]:
    """File names and contents. Each student works on their own variant."""
    store, answers = Store(homework), homework.answers
    made = (first_form(answers, id) for id in MISTAKEN)
    wrong = [{form.mistake.question: form.source} for form in made]
    # Two students make a second mistake, which is charged on its own.
    wrong[0], wrong[4] = wrong[0] | wrong[3], wrong[4] | wrong[8]
    styles = random.Random(0).sample(list(answers.styles.values())[5:], RIGHT - 1)
    numbers = itertools.count(1)

    def lesson() -> tuple[str, Lesson]:
        student = student_id(next(numbers))
        return f"{student}.ipynb", Lesson(homework, store.current(student) or store.shared)

    for own in [{}, *styles, *wrong]:
        name, theirs = lesson()
        yield name, notebook_bytes(theirs.solved(own))
    name, theirs = lesson()
    scratch: Cell = {"cell_type": "code", "id": "scratch", "metadata": {}, "execution_count": None}
    scratch |= {"outputs": [], "source": "while True:\n    pass"}
    yield name, notebook_bytes([*theirs.solved(), scratch])
    name, theirs = lesson()
    yield name, notebook_bytes(theirs.filled({}))
    yield lesson()[0], b"%PDF-1.7 stands for a PDF that was renamed"
