"""What has been run in this kernel. That may differ from what the notebook holds by now."""

import contextlib
import itertools
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import local
from .cells import read_cells
from .handout import HANDOUT, all_notebooks, code_of
from .imported import ImportedFiles
from .outcome import Outcome, observe
from .rules import unshadow
from .written import Cell, sections


@dataclass
class CellRun:
    """The last run of one cell."""

    source: str
    id: str  # empty, unless the editor sends it
    began: float
    seconds: float = 0  # that it computed for
    answers: dict[str, Outcome] = field(default_factory=dict)  # that it mentions, as it left them

    def defines(self, name: str) -> bool:
        """Return whether it gives this name a meaning."""
        return defines(self.source, name)


def defines(source: str, name: str) -> bool:
    """Return whether code defines or assigns to a name at its left margin."""
    return bool(re.search(rf"(?m)^((def|class) {name}\b|[\w, ]*\b{name}\b[\w, ]*=(?!=))", source))


class Session:
    """Watches which cells are run."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.runs: list[CellRun] = []  # the last one last
        self.deleted: set[str] = set()  # the ids of cells, as JupyterLab reports them
        self.imported = ImportedFiles()
        self._functions: dict[str, Any] = {}  # what each graded function last was
        self._clock = 0.0  # when the present cell began to compute
        self._depth = 0  # a magic such as %%capture runs its body as a cell within the cell
        self._shell = namespace.get("get_ipython", lambda: None)()
        if self._shell:
            self._shell.events.register("pre_run_cell", self._note_start)
            self._shell.events.register("post_run_cell", self._note_end)

    def _note_start(self, cell: Any) -> None:
        self._depth += 1
        if self._depth > 1:
            return
        run = CellRun(cell.raw_cell.strip(), getattr(cell, "cell_id", None) or "", time.time())
        self.runs = [each for each in self.runs if (each.source, each.id) != (run.source, run.id)]
        self.runs.append(run)
        request = getattr(self._shell, "parent_header", None) or {}
        self.deleted.update(request.get("metadata", {}).get("deletedCells") or ())
        self.deleted.discard(run.id)  # a deletion can be undone
        self._clock = time.thread_time()

    def _note_end(self, _: object) -> None:
        if self._depth == 1:
            run = self.runs[-1]
            run.seconds = time.thread_time() - self._clock
            self.imported.note_new_ones()
            for question in local.public_data():
                if callable(self.namespace.get(question)):
                    self._functions[question] = self.namespace[question]
                for name in local.variables_of(question):
                    if name in run.source:
                        run.answers[name] = observe(self.namespace, name, None)
        # The cell that made this session ends without having begun.
        self._depth = max(0, self._depth - 1)

    @property
    def editors_file(self) -> str:
        """The file that VS Code or Jupyter says is open. It may have been renamed since."""
        vs_code: str = self.namespace.get("__vsc_ipynb_file__", "")
        return vs_code or os.environ.get("JPY_SESSION_NAME", "")

    def last_to_define(self, name: str) -> CellRun | None:
        """Return the run that last gave this name a meaning, if any did."""
        return next((run for run in reversed(self.runs) if run.defines(name)), None)

    @contextlib.contextmanager
    def with_its_functions(self) -> Iterator[None]:
        """Bring back, for a while, each graded function whose name was given to a mere value."""
        before = {name: self.namespace[name] for name in self._functions if name in self.namespace}
        unshadow(self.namespace, self._functions, self._functions)
        try:
            yield
        finally:
            self.namespace.update(before)

    def runs_under(self, question: str) -> list[CellRun]:
        """Return the runs of cells that are known to stand under this question's heading."""
        cells = self._saved_cells_under(question)
        ids = {cell.get("id") for cell in cells} | {f"answer-{question}"}
        sources = {cell["source"].strip() for cell in cells}
        return [run for run in self.runs if run.id in ids or run.source in sources]

    def _saved_cells_under(self, question: str) -> list[Cell]:
        notebook = self._saved_notebook()
        if notebook is None:
            return []
        found = sections(read_cells(notebook.read_bytes()), local.headings())
        return [cell for id, cell in found if id == question]

    def _saved_notebook(self) -> Path | None:
        """Return the file of this notebook, if the editor names it or there is no other."""
        path = HANDOUT / Path(self.editors_file).name
        if not path.is_file() and len(all_notebooks()) == 1:
            path = all_notebooks()[0]
        return path if path.is_file() and code_of(path) else None

    def no_longer_held(self, names: list[str]) -> list[str]:
        """Return those of the names whose cells were deleted or changed after they ran."""
        notebook = self._saved_notebook()
        saved_at = notebook.stat().st_mtime if notebook else 0
        saved_code = code_of(notebook) if notebook else []
        gone = []
        for name in names:
            run = self.last_to_define(name)
            if run is None:
                continue
            was_saved_without = run.began < saved_at and run.source not in saved_code
            if was_saved_without or run.id in self.deleted or self._has_run_again_without(run):
                gone.append(name)
        return gone

    def _has_run_again_without(self, last: CellRun) -> bool:
        """Return whether the last cell to define a name has run since, with other code."""
        later = itertools.dropwhile(lambda run: run is not last, self.runs)
        return bool(last.id) and any(run.id == last.id and run is not last for run in later)
