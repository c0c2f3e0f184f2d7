"""Running the staff's solution in a real kernel, so that it comes with its outputs and figures."""

import contextlib
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.code_names import without_words
from ..common.files import Files, write_tree
from ..common.names import digest_of_bytes, name_of
from ..course.lessons.notebook import METADATA, Cell, notebook_bytes
from .public_data import PUBLIC_DATA_FILE, digest_of_public_checks

CELL_SECONDS = 120
WIDGET = "application/vnd.jupyter.widget-view+json"


@dataclass(frozen=True)
class CellError:
    """An exception that a cell of the solution raised."""

    cell: int
    name: str  # of its class
    message: str

    def __str__(self) -> str:
        return f"cell {self.cell}: {self.name}: {self.message}"


def with_outputs(
    solution: bytes, handout: Files, digest: str, earlier: Path
) -> tuple[bytes, list[CellError]]:
    """Return the solution with its outputs, and the errors that its cells raise.

    The outputs of the `earlier` one serve if it has the same `digest_of_sources`.
    """
    if earlier.is_file():
        data = earlier.read_bytes()
        if digest.encode() in data:
            with contextlib.suppress(ValueError):  # someone has added cells to it
                return _with_outputs_of(data, solution, digest), []

    cells = _executed_cells(solution, handout)
    errors = []
    for number, cell in enumerate(cells, start=1):
        cell.metadata = {}
        if cell.cell_type != "code":
            continue
        # A control is dead without its kernel.
        cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
        for output in cell.outputs:
            if output.output_type == "error":
                errors.append(CellError(number, output.ename, output.evalue))
    made_from = "" if errors else digest  # one with errors is run again, so that they are told
    return notebook_bytes(cells, {**METADATA, "made_from": made_from}), errors


def _with_outputs_of(earlier: bytes, solution: bytes, digest: str) -> bytes:
    """Return the solution with the outputs of an earlier one that has the same code."""
    cells = json.loads(solution)["cells"]
    earlier_cells = json.loads(earlier)["cells"]
    for cell, ran in zip(_code_cells(cells), _code_cells(earlier_cells), strict=True):
        cell["outputs"] = ran["outputs"]
        cell["execution_count"] = ran["execution_count"]
    for cell in cells:
        cell["metadata"] = {}
        cell["source"] = "".join(cell["source"])
    return notebook_bytes(cells, {**METADATA, "made_from": digest})


def _code_cells(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell["cell_type"] == "code"]


def digest_of_sources(solution: bytes, handout: Files) -> str:
    """Return a name for all that the solution's outputs depend on."""
    cells = _code_cells(json.loads(solution)["cells"])
    code = [without_words("".join(cell["source"])) for cell in cells]
    files = {}
    for name, data in handout.items():
        if name == PUBLIC_DATA_FILE:
            files[name] = digest_of_public_checks(data)
        elif not name.endswith(".ipynb") and name != "README.md":
            files[name] = digest_of_bytes(data)
    return name_of(code, files)


def _executed_cells(solution: bytes, handout: Files) -> list[Any]:
    """Run the solution beside the handout's files, and return its cells."""
    # These take a second or more to import, so only a build that runs the solution does.
    import nbclient
    import nbformat
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    notebook: Any = nbformat.reads(solution.decode(), 4)  # type: ignore[no-untyped-call]
    for cell in notebook.cells:
        if cell.source.startswith("grader.export("):
            cell.metadata["tags"] = ["skip-execution"]
    # No installed kernel counts, so it is this Python.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), handout)
        client = nbclient.NotebookClient(
            notebook,
            manager,
            timeout=CELL_SECONDS,
            allow_errors=True,
            coalesce_streams=True,
            record_timing=False,
        )
        client.execute(cwd=folder, cleanup_kc=True, stderr=subprocess.DEVNULL)
    return list(notebook.cells)
