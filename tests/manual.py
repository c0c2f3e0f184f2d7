"""The manual's example files, by the names that it gives them."""

import re
from pathlib import Path

from gpikit.common.files import write_tree
from gpikit.course.lessons.notebook import Lesson, notebook_bytes
from gpikit.course.variants.store import Store
from helpers import new_course

DOCS = Path(__file__).parent.parent / "docs"
TEXT = (DOCS / "own-homework.md").read_text() + (DOCS / "extending.md").read_text()


def examples_in(text):
    """Return each code block that follows a line ending in a file's name, by that name."""
    found = re.findall(r"(?ms)`([\w/.]+)`:\n\n(`{3,4})\w+\n(.*?)^\2$", text)
    return {name: example for name, _, example in found}


EXAMPLES = examples_in(TEXT)


def course_with(folder, files, more="", name="policy-iteration"):
    """Write an instructor's files for an assignment, and return the homework."""
    write_tree(folder / name, {path: text.encode() for path, text in files.items()})
    return new_course(folder, more=more, name=name)


def cells_of(homework):
    """Return the lesson with the shared problem, drawn afresh since problem.py may have changed."""
    return Lesson(homework, Store(homework).shared)


def solved(homework, **replaced):
    """Return the model notebook's bytes, with these answers replaced."""
    assert replaced.keys() <= {question.id for question in homework.questions}
    return notebook_bytes(cells_of(homework).solved(replaced))
