"""Finding the student's own files in the handout folder."""

import sys
from pathlib import Path

HANDOUT = Path(__file__).parent.parent


def on_colab() -> bool:
    return "google.colab" in sys.modules


def saved_notebook() -> str:
    """The assignment's notebook under whatever name it has now: the copy saved last."""
    notebooks = [path for path in HANDOUT.iterdir() if path.suffix.lower() == ".ipynb"]
    if not notebooks:
        raise FileNotFoundError(f"There is no notebook in {HANDOUT}. Save yours there.")
    return max(notebooks, key=lambda p: (b"coursekit" in p.read_bytes(), p.stat().st_mtime)).name


def helper_files() -> list[str]:
    """Modules that the student put beside the notebook, which must be handed in with it."""
    return sorted(path.name for path in HANDOUT.glob("*.py") if path.name != "test_notebook.py")
