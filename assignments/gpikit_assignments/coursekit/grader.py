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
from .problems import on_a_change, problems_loaded

EXPORT_SIGN = "__zip_filename__"  # as in Otter's exports
PATIENCE = 60  # seconds to wait for a save
BLANK = 3  # the receipt's exit code, where nothing at all is answered


class NotPackedError(Exception):
    pass


class Grader:
    def __init__(self) -> None:
        self.namespace: dict[str, Any] = sys._getframe(1).f_globals
        self.ran: dict[str, float] = {}  # when each cell was last run, by its source
        self.took: dict[str, float] = {}  # the seconds that each computed for
        self.began: float | None = None  # on that clock, the cell that is running
        if shell := self.namespace.get("get_ipython", lambda: None)():
            shell.events.register("pre_run_cell", self._note_start)
            shell.events.register("post_run_cell", self._note_end)

    def _note_start(self, cell: Any) -> None:
        self.ran.pop(source := cell.raw_cell.strip(), None)
        self.ran[source], self.began = time.time(), time.thread_time()

    def _note_end(self, _: object) -> None:
        if self.began is not None:
            self.took[next(reversed(self.ran))] = time.thread_time() - self.began

    def _last_to_define(self, name: str) -> str | None:
        """Return the source of the cell that last defined this name in this session."""
        pattern = re.compile(rf"(?m)^((def|class) {name}\b|[\w, ]*\b{name}\b[\w, ]*=(?!=))")
        return next((source for source in reversed(self.ran) if pattern.search(source)), None)

    def check(self, question: str) -> local.Result:
        if question not in local.public_data():
            raise KeyError(f"Choose from: {', '.join(local.public_data())}")
        result = local.feedback(question, self.namespace)
        most = local.handout_data()["limits"]["statement_seconds"]
        cells = map(self._last_to_define, local.variables_of(question))
        seconds = max((self.took.get(cell or "", 0) for cell in cells), default=0)
        if seconds > most:
            result.doubt = (
                f"Its cell took {seconds:.1f} seconds. The grader stops any one statement, such as "
                f"a whole loop, after {most:g}. Make it faster, or the answer may be unfinished."
            )
        return result

    def check_all(self) -> None:
        print(*(self.check(question) for question in local.public_data()), sep="\n")

    def export(self, notebook: str | None = None) -> None:
        if on_colab():
            print("Choose File > Download > Download .ipynb, and hand in that file.")
            return
        try:
            self._await_saving()
            path = HANDOUT / notebook if notebook else self._running_notebook()
            _require_whole([path, HANDOUT / Path(self._editors_file).name])
            self._require_saved(path)
            print(_packed(path))
        except (NotPackedError, FileNotFoundError) as why:
            print(f"NOTHING WAS PACKED. {why}", file=sys.stderr)

    @property
    def _editors_file(self) -> str:
        vs_code: str = self.namespace.get("__vsc_ipynb_file__", "")
        return vs_code or os.environ.get("JPY_SESSION_NAME", "")

    def _await_saving(self) -> None:
        """Unsaved text cannot be seen from here, so only a save from now on will do."""
        saved = _last_saved()
        if not self._editors_file:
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
            defining = self._last_to_define(name)
            if defining and defining not in saved and self.ran[defining] > since:
                raise NotPackedError(
                    f"{notebook.name} lacks your latest {name}. Save it, and run this cell again."
                )


def _last_saved() -> float:
    return max((path.stat().st_mtime for path in HANDOUT.glob("*.ipynb")), default=0)


def _require_whole(paths: list[Path]) -> None:
    """Refuse a file that the editor is still writing, or failed to write."""
    for path in paths:
        if path.is_file() and not code_of(path):
            raise NotPackedError(
                f"{path.name} is empty or damaged on the disk. Save it, and run this cell again."
            )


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
    if earlier_ids := [id for id in list(problems_loaded().values())[:-1] if id]:
        lines.append(f"NOTE   {on_a_change(earlier_ids)}")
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
