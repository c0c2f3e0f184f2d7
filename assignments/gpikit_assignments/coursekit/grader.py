"""The notebook's `grader`: it checks questions, and packs the work to be handed in."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

from . import local
from .handout import (
    HANDOUT,
    altered_files,
    code_of,
    given_files,
    helper_files,
    linked_files,
    notebooks,
    on_colab,
)

EXPORT_SIGN = "__zip_filename__"  # as in Otter's exports
JUST_SAVED, PATIENCE = 10, 60  # seconds
BLANK = 3  # the receipt's exit code, where nothing at all is answered


class NotPackedError(Exception):
    pass


class Grader:
    def __init__(self) -> None:
        self.namespace: dict[str, Any] = sys._getframe(1).f_globals
        self.ran: dict[str, float] = {}  # when each cell was last run, by its source
        if shell := self.namespace.get("get_ipython", lambda: None)():
            shell.events.register("pre_run_cell", self._note)

    def _note(self, cell: Any) -> None:
        self.ran.pop(source := cell.raw_cell.strip(), None)
        self.ran[source] = time.time()

    def check(self, question: str) -> local.Result:
        if question not in local.public_data():
            raise KeyError(f"Choose from: {', '.join(local.public_data())}")
        return local.feedback(question, self.namespace)

    def check_all(self) -> None:
        print(*(self.check(question) for question in local.public_data()), sep="\n")

    def export(self, notebook: str | None = None, **otters_options: Any) -> None:
        if on_colab():
            print("Choose File > Download > Download .ipynb, and hand in that file.")
            return
        try:
            self._await_saving()
            path = HANDOUT / notebook if notebook else self._running_notebook()
            self._require_saved(path)
            print(_packed(path))
        except (NotPackedError, FileNotFoundError) as why:
            print(f"NOTHING WAS PACKED. {why}", file=sys.stderr)

    @property
    def _editors_file(self) -> str:
        vs_code: str = self.namespace.get("__vsc_ipynb_file__", "")
        return vs_code or os.environ.get("JPY_SESSION_NAME", "")

    def _await_saving(self) -> None:
        """Unsaved text cannot be seen from here, so only a save that was just made will do."""
        saved = _last_saved()
        if not self._editors_file or abs(time.time() - saved) < JUST_SAVED:
            return
        print("Save the notebook now (Ctrl-S or Cmd-S). Waiting...", flush=True)
        for _ in range(PATIENCE):
            changed = _last_saved() != saved
            time.sleep(1)  # also for the editor to finish writing
            if changed:
                return
        raise NotPackedError("The notebook was not saved. Save it, and run this cell again.")

    def _running_notebook(self) -> Path:
        """The copy that holds most of the code that has been run here."""
        shared = {path: len(self.ran.keys() & code_of(path)) for path in notebooks()}
        best = [path for path in shared if shared[path] == max(shared.values())]
        # The editor's word may date from before a renaming.
        best = [path for path in best if path.name == Path(self._editors_file).name] or best
        if len({path.read_bytes() for path in best}) > 1:
            names = " or ".join(path.name for path in best)
            raise NotPackedError(f'Is it {names}? Run grader.export("{best[0].name}"), say.')
        return best[0]

    def _require_saved(self, notebook: Path) -> None:
        saved, since = code_of(notebook), notebook.stat().st_mtime
        checks = (check for data in local.public_data().values() for check in data["checks"])
        for name in dict.fromkeys(check.cases[0].name for check in checks):
            defining = [
                code for code in self.ran if re.search(rf"(?m)^(def |class )?{name} ?[(=:]", code)
            ]
            if defining and defining[-1] not in saved and self.ran[defining[-1]] > since:
                raise NotPackedError(
                    f"{notebook.name} lacks your latest {name}. Save it, and run this cell again."
                )


def _last_saved() -> float:
    return notebooks()[0].stat().st_mtime


def _packed(notebook: Path) -> str:
    linked = dict(linked_files(notebook))
    own = [name for name, found in linked.items() if found and name not in given_files()]
    names = dict.fromkeys([*helper_files(), *own])
    files = {notebook.name: notebook.read_bytes()} | {n: (HANDOUT / n).read_bytes() for n in names}
    receipt = _from_a_clean_start(files)
    saved = time.strftime("%H:%M:%S on %d %b", time.localtime(notebook.stat().st_mtime))
    if receipt.returncode == BLANK:
        raise NotPackedError(f"In {notebook.name}, as saved at {saved}, every answer is blank.")
    name = f"{notebook.stem}_{time.strftime('%Y_%m_%dT%H_%M_%S')}.zip"
    with zipfile.ZipFile(HANDOUT / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for inside, data in {**files, EXPORT_SIGN: name.encode()}.items():
            archive.writestr(inside, data)
    lines = [f"Packed {', '.join(files)}, as saved at {saved}. From a clean start:", ""]
    lines.append(
        receipt.stdout.rstrip() or "NOTE   The notebook ended Python, so nothing was checked."
    )
    lines += [f"NOTE   {n} is linked, but is not in this folder." for n in linked if not linked[n]]
    for altered in altered_files():
        lines.append(f"NOTE   {altered} has changed. The grader uses the one that was handed out.")
    return "\n".join([*lines, "", f"Hand in {name}. After any change, save and run this again."])


def _from_a_clean_start(files: dict[str, bytes]) -> subprocess.CompletedProcess[str]:
    """With nothing but what is packed. The notebook is the first file."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(Path(__file__).parent, Path(folder, "coursekit"))
        given = {n: (HANDOUT / n).read_bytes() for n in given_files() if (HANDOUT / n).is_file()}
        for name, data in (given | files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        command = [sys.executable, "-X", "utf8", "-m", "coursekit.receipt", next(iter(files))]
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
