"""Which libraries a submission may use, among those that are slow to import."""

import functools
import re
import sys
from collections.abc import Mapping

from gpikit_assignments.coursekit.cells import INERT_MODULES

from ..common.code_names import parsed
from ..common.unique import unique
from ..course.assignments.requirements import imports_in
from ..course.homework import Homework
from ..course.lessons.text import FENCE, lesson_text

# A library that the fork server imports in advance, and the text that calls for it.
HEAVY = {
    "matplotlib.pyplot": re.compile(r"matplotlib|pylab|seaborn|\bplt\b|\.plot\b|\.hist\b"),
    "pandas": re.compile(r"pandas|seaborn"),
    "scipy.linalg": re.compile(r"scipy"),
    "ipywidgets": re.compile(r"ipywidgets"),
    "asyncio": re.compile(r"asyncio"),
    "IPython.core.inputtransformer2": re.compile(r"IPython|^[ \t]*[%!?]", re.MULTILINE),
}
ON_DEMAND = ("google", "matplotlib", "numpy")  # which every handout imports
# The handout's own import, which is worth half a second only if something goes on to use it.
PYPLOT = re.compile(r"^import matplotlib\.pyplot as plt$", re.MULTILINE)


def without_pyplot(source: str) -> str:
    """Return the source without the handout's own import of pyplot."""
    return PYPLOT.sub("", source)


def heavy_libraries(code: str, files: Mapping[str, bytes]) -> list[str]:
    """Return the heavy libraries that a notebook's code, or a module beside it, may use."""
    sources = [without_pyplot(code)]
    for name, data in files.items():
        if name.endswith(".py"):
            sources.append(data.decode("latin-1"))
    text = "\n".join(sources)
    return [library for library, sign in HEAVY.items() if sign.search(text)]


@functools.lru_cache(maxsize=8)
def listed_libraries(homework: Homework) -> list[str]:
    """Return the modules that are loaded before any notebook runs, as the assignment needs them.

    So neither their time nor their memory counts against a student.
    """
    if not homework.own_libraries:
        return []
    assignment = homework.assignment
    sources = [source for _, _, source in FENCE.findall(lesson_text(homework))]
    sources += [homework.answers.code(question.id) for question in homework.questions]
    for name, data in assignment.given.files.items():
        if name.endswith(".py"):
            sources.append(data.decode(errors="replace"))

    modules = [name.replace("-", "_") for name in homework.own_libraries]
    for source in sources:
        modules += [module for module, _ in imports_in(parsed(source))]
    others = set(sys.stdlib_module_names)
    others.update(assignment.given.packages, INERT_MODULES, ON_DEMAND)
    return [module for module in unique(modules) if module.partition(".")[0] not in others]
