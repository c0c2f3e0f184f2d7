"""The benchmark's classes. They are fixed: one secret, and the styles and mistakes take turns."""

import base64
import io
import itertools
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.common.files import write_tree
from gpikit.course.homework import Homework
from gpikit.course.known_mistakes import first_form
from gpikit.course.lesson import Lesson, notebook_bytes
from gpikit.course.problems import Store
from gpikit.course.settings import load_homework
from gpikit.workflows.demo import MISTAKEN

# In these the student's own loops take longer than all of the grading.
SLOW = ("pure Python with lists", "enough fixed sweeps", "evaluation through q_from_v")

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


def new_course(folder: Path) -> Homework:
    (folder / "course.toml").write_text('format = 2\nsecret = "the secret of the benchmark"\n')
    return load_homework(folder, DEFAULT_ASSIGNMENT)


def write_class(
    homework: Homework,
    name: str,
    size: int,
    mixed: bool = False,
    with_own: bool = False,
    photos: int = 0,
) -> list[Path]:
    """Each has its own variant. A mixed class has all styles, and a mistake in every third.

    `with_own` is for a course with `own_question`. Every other student follows its wrong key.
    """
    chosen = [own for style, own in homework.answers.styles.items() if mixed or style not in SLOW]
    store, styles = Store(homework), itertools.cycle(chosen)
    forms = (first_form(homework.answers, id) for id in MISTAKEN)
    mistakes = itertools.cycle({form.mistake.question: form.source} for form in forms)
    pages = photographs(photos)
    for number in range(1, size + 1):
        own = next(mistakes if mixed and number % 3 == 0 else styles)
        if with_own and number % 2:
            own = own | {"bellman_residual": RIGHT_ANSWER}
        if pages:
            written = homework.of_kind("written")[0].id
            own = own | {written: "\n\n".join(own_photograph(page, number) for page in pages)}
        variant = store.current(f"{number:03}")
        assert variant
        notebook = notebook_bytes(Lesson(homework, variant).solved(own))
        write_tree(homework.folder / name, {f"{number:03}.ipynb": notebook})
    return sorted((homework.folder / name).iterdir())
