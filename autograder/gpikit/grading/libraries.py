"""Which libraries a submission may use, among those that are slow to import."""

import re
from collections.abc import Mapping

# A library that the fork server imports in advance, and the text that calls for it.
HEAVY = {
    "matplotlib.pyplot": re.compile(r"matplotlib|pylab|seaborn|\bplt\b|\.plot\b|\.hist\b"),
    "pandas": re.compile(r"pandas|seaborn"),
    "scipy.linalg": re.compile(r"scipy"),
    "ipywidgets": re.compile(r"ipywidgets"),
    "asyncio": re.compile(r"asyncio"),
    "IPython.core.inputtransformer2": re.compile(r"IPython|^[ \t]*[%!?]", re.MULTILINE),
}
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
