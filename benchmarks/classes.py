"""The benchmark's classes. They are fixed: one secret, and the styles and mistakes take turns."""

import base64
import io
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.common.files import write_tree
from gpikit.course.assignments.known_mistakes import first_form
from gpikit.course.homework import Homework
from gpikit.course.lessons.notebook import Cell, Lesson, notebook_bytes
from gpikit.course.settings.reading import load_homework
from gpikit.course.variants.store import Store

# In these the student's own loops take longer than all of the grading.
SLOW = ("pure Python with lists", "enough fixed sweeps", "evaluation through q_from_v")
MISTAKEN = [
    *["improve-no-tolerance"] * 3,
    "check-nan",
    *["modified-stops-on-policy"] * 2,
    "iteration-gamma-not-passed",
    "evaluate-transposed",
    "q-no-discount",  # with it, an experiment never ends
    "iteration-history-length",
    "iteration-capped",
]

OWN_QUESTION = '''"""Return the Bellman residual of V."""
import numpy as np

TITLE, POINTS = "The Bellman residual", 6


def bellman_residual(P, r, gamma, V):
    return float({}(q_from_v(P, r, gamma, V).max(axis=1) - V).max())


def cases(rng):
    for S, A, gamma in ((1, 1, 0.9), (3, 2, 0.5), (6, 4, 0.8), (4, 3, 0.0)):
        P, r = rng.dirichlet(np.ones(S), (A, S)), rng.normal(size=(S, A))
        yield P, r, gamma, rng.normal(size=S) - 20
        yield P, r, gamma, rng.normal(size=S) + 20
'''
RIGHT_ANSWER = """def bellman_residual(P, r, gamma, V):
    return np.abs(np.max(q_from_v(P, r, gamma, V), axis=1) - V).max()"""
ANOTHER_LOOKAHEAD = """def q_from_v(P, r, gamma, V):
    return r + gamma * np.einsum("ast,t->sa", P, V)"""


def own_question(corrected: bool) -> bytes:
    """Return an instructor's question, whose model answer at first lacks the absolute value."""
    return OWN_QUESTION.format("np.abs" if corrected else "").encode()


def photographs(count: int) -> list[bytes]:
    """Return a phone's pictures of so many pages, at 12 megapixels."""
    found = []
    for number in range(count):
        rng = np.random.default_rng(number)
        paper = Image.fromarray(rng.normal(215, 5, (4000, 3000)).astype(np.uint8)).convert("RGB")
        for line in range(30):
            points = [(x, 150 + 120 * line + rng.integers(60)) for x in range(200, 2800, 14)]
            ImageDraw.Draw(paper).line(points, "navy", 6)
        paper.save(buffer := io.BytesIO(), "JPEG", quality=60)
        found.append(buffer.getvalue())
    return found


def own_photograph(photograph: bytes, student: int) -> str:
    """Return Markdown with a copy that differs from every other student's, even when scaled."""
    image = Image.open(io.BytesIO(photograph))
    ImageDraw.Draw(image).text((100, 20), str(student), "black", font_size=100)
    image.save(buffer := io.BytesIO(), "JPEG", quality=60)
    return f"![](data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()})"


def new_course(folder: Path, assignment: str = DEFAULT_ASSIGNMENT) -> Homework:
    """Write the benchmark's course.toml, and return one of its homeworks."""
    (folder / "course.toml").write_text('format = 2\nsecret = "the secret of the benchmark"\n')
    return load_homework(folder, assignment)


def answers_in_turn(homework: Homework, mixed: bool) -> Iterator[dict[str, str]]:
    """Yield each student's own functions. A mixed class has all styles, and some mistakes."""
    styles = []
    for style, functions in homework.answers.styles.items():
        if mixed or style not in SLOW:
            styles.append(functions)
    forms = [first_form(homework.answers, id) for id in MISTAKEN] if mixed else []
    right, wrong = itertools.cycle(styles), itertools.cycle(forms)
    for number in itertools.count(1):
        if mixed and number % 3 == 0:
            form = next(wrong)
            yield {form.mistake.question: form.source}
        else:
            yield next(right)


def solved(homework: Homework, store: Store, number: int, answers: dict[str, str]) -> list[Cell]:
    """Return the cells of one student's notebook, on their own variant."""
    variant = store.current(f"{number:03}")
    assert variant
    return Lesson(homework, variant).solved(answers)


def write_class(homework: Homework, name: str, size: int, mixed: bool = False) -> list[Path]:
    """Write a folder of notebooks without outputs, and return their paths."""
    store, answers = Store(homework), answers_in_turn(homework, mixed)
    for number in range(1, size + 1):
        notebook = notebook_bytes(solved(homework, store, number, next(answers)))
        write_tree(homework.folder / name, {f"{number:03}.ipynb": notebook})
    return sorted((homework.folder / name).iterdir())


def write_a_week(homework: Homework, size: int) -> list[str]:
    """Write the folders `first` and `later`, and return the names of the files that differ.

    It is the mixed class, in a course with `own_question`, and every other student has followed
    that question's wrong key. All have saved figures, and every fourth has two photographs. In the
    later download every tenth has changed a function and a written answer.
    """
    solution = json.loads((homework.release / "staff/solution.ipynb").read_bytes())
    outputs = {cell["id"]: cell["outputs"] for cell in solution["cells"] if "outputs" in cell}
    store, in_turn, pages = Store(homework), answers_in_turn(homework, True), photographs(2)
    written = [question.id for question in homework.of_kind("written")]

    def notebook(number: int, answers: dict[str, str]) -> bytes:
        cells = solved(homework, store, number, answers)
        for cell in cells:
            if cell["cell_type"] == "code":
                cell["outputs"] = outputs.get(cell["id"], [])
        return notebook_bytes(cells)

    changed = []
    for number in range(1, size + 1):
        name, answers = f"{number:03}.ipynb", dict(next(in_turn))
        if number % 2:
            answers["bellman_residual"] = RIGHT_ANSWER
        if number % 4 == 0:
            answers[written[0]] = "\n\n".join(own_photograph(page, number) for page in pages)
        first = later = notebook(number, answers)
        if number % 10 == 0:
            answers["q_from_v"] = ANOTHER_LOOKAHEAD
            later = notebook(number, answers | {written[1]: "On second thoughts, it is not so."})
            changed.append(name)
        write_tree(homework.folder, {f"first/{name}": first, f"later/{name}": later})
    return changed
