"""Running the staff's solution in a real kernel, so that it comes with its outputs and figures."""

import hashlib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.files import Files, write_tree
from ..course.lessons.notebook import METADATA, notebook_bytes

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


def with_outputs(solution: bytes, handout: Files, earlier: Path) -> tuple[bytes, list[CellError]]:
    """Return the solution with its outputs, and the errors that its cells raise.

    The `earlier` one serves if nothing has changed.
    """
    digest = _digest_of(solution, handout)
    if earlier.is_file():
        data = earlier.read_bytes()
        if digest.encode() in data:
            return data, []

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


def _digest_of(solution: bytes, handout: Files) -> str:
    digest = hashlib.sha256(solution)
    for name, data in sorted(handout.items()):
        digest.update(name.encode() + data)
    return digest.hexdigest()[:16]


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
