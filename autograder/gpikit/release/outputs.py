"""Running the staff's solution in a real kernel, so that it comes with its outputs and figures."""

import hashlib
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ..common.files import Files, write_tree
from ..course.lesson import notebook_bytes

CELL_SECONDS = 120
WIDGET = "application/vnd.jupyter.widget-view+json"


def with_outputs(solution: bytes, handout: Files, earlier: Path) -> tuple[bytes, list[str]]:
    """And the errors that its cells raise. The `earlier` one serves if nothing has changed."""
    parts = [name.encode() + data for name, data in sorted(handout.items())]
    digest = hashlib.sha256(b"".join([solution, *parts])).hexdigest()[:16]
    if earlier.is_file() and digest.encode() in (data := earlier.read_bytes()):
        return data, []

    import nbclient
    import nbformat
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    notebook: Any = nbformat.reads(solution.decode(), 4)  # type: ignore[no-untyped-call]
    exports = [cell for cell in notebook.cells if cell.source.startswith("grader.export(")]
    for cell in exports:
        cell.metadata["tags"] = ["skip-execution"]
    # No installed kernel counts, so it is this Python.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), handout)
        options = {"allow_errors": True, "coalesce_streams": True, "record_timing": False}
        client = nbclient.NotebookClient(notebook, manager, timeout=CELL_SECONDS, **options)
        client.execute(cwd=folder, cleanup_kc=True, stderr=subprocess.DEVNULL)
    errors = []
    for number, cell in enumerate(notebook.cells, start=1):
        cell.metadata = {}
        if cell.cell_type == "code":
            # A control is dead without its kernel.
            cell.outputs = [
                output for output in cell.outputs if WIDGET not in output.get("data", {})
            ]
            raised = (output for output in cell.outputs if output.output_type == "error")
            errors += [f"cell {number}: {output.ename}: {output.evalue}" for output in raised]
    whole = json.loads(notebook_bytes(notebook.cells))
    whole["metadata"]["made_from"] = "" if errors else digest
    return (json.dumps(whole, indent=1, ensure_ascii=False) + "\n").encode(), errors
