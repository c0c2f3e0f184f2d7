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
    """The work cannot be packed as it is. The message tells the student what to do."""


class Grader:
    """What a notebook calls `grader`. It watches which cells are run, to notice unsaved work."""

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = sys._getframe(1).f_globals
        self.ran: dict[str, float] = {}  # when each cell was last run, by its source
        self.took: dict[str, float] = {}  # the seconds that each computed for
        self._began = 0.0  # on that clock, the cell that is running
        self._depth = 0  # a magic such as %%capture runs its body as a cell within the cell
        shell = self.namespace.get("get_ipython", lambda: None)()
        if shell:
            shell.events.register("pre_run_cell", self._note_start)
            shell.events.register("post_run_cell", self._note_end)

    def _note_start(self, cell: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            source = cell.raw_cell.strip()
            self.ran.pop(source, None)  # so that the last to run comes last
            self.ran[source] = time.time()
            self._began = time.thread_time()

    def _note_end(self, _: object) -> None:
        if self._depth == 1:
            self.took[next(reversed(self.ran))] = time.thread_time() - self._began
        # The cell that made this grader ends without having begun.
        self._depth = max(0, self._depth - 1)

    def _last_to_define(self, name: str) -> str:
        """Return the source of the cell that last defined this name in this session, if any did."""
        pattern = re.compile(rf"(?m)^((def|class) {name}\b|[\w, ]*\b{name}\b[\w, ]*=(?!=))")
        for source in reversed(self.ran):
            if pattern.search(source):
                return source
        return ""

    def check(self, question: str) -> local.Result:
        """Run one question's public checks, and return what they show."""
        if question not in local.public_data():
            raise KeyError(f"Choose from: {', '.join(local.public_data())}")
        result = local.feedback(question, self.namespace)
        most = local.handout_data()["limits"]["statement_seconds"]
        seconds = 0.0
        for name in local.variables_of(question):
            seconds = max(seconds, self.took.get(self._last_to_define(name), 0))
        if seconds > most:
            result.doubt = (
                f"Its cell took {seconds:.1f} seconds. The grader stops any one statement, such as "
                f"a whole loop, after {most:g}. Make it faster, or the answer may be unfinished."
            )
        return result

    def check_all(self) -> None:
        """Print what the public checks show of every question."""
        for question in local.public_data():
            print(self.check(question))

    def export(self, notebook: str | None = None) -> None:
        """Pack the saved notebook into a zip, and print a receipt for it."""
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
        """The file that VS Code or Jupyter says is open."""
        vs_code: str = self.namespace.get("__vsc_ipynb_file__", "")
        return vs_code or os.environ.get("JPY_SESSION_NAME", "")

    def _await_saving(self) -> None:
        """Wait for a save. Unsaved text cannot be seen from here, so no earlier one will do."""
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
        """Return the copy that holds most of the code that has been run here."""
        shared = {path: len(self.ran.keys() & code_of(path)) for path in notebooks()}
        best = [path for path in shared if shared[path] == max(shared.values())]
        # The editor's word only breaks a tie, as it may date from before a renaming.
        named_by_the_editor = [path for path in best if path.name == Path(self._editors_file).name]
        best = named_by_the_editor or best
        if len({path.read_bytes() for path in best}) > 1:
            names = " or ".join(path.name for path in best)
            raise NotPackedError(f'Is it {names}? Run grader.export("{best[0].name}"), say.')
        return best[0]

    def _require_saved(self, notebook: Path) -> None:
        """Refuse a file that lacks an answer which was run after it was saved."""
        saved_code, saved_at = code_of(notebook), notebook.stat().st_mtime
        for name in _names_asked_for():
            defining = self._last_to_define(name)
            if defining and defining not in saved_code and self.ran[defining] > saved_at:
                raise NotPackedError(
                    f"{notebook.name} lacks your latest {name}. Save it, and run this cell again. "
                    "If you have deleted that code on purpose, restart the kernel first."
                )


def _names_asked_for() -> list[str]:
    names = []
    for data in local.public_data().values():
        names += [check.cases[0].name for check in data["checks"]]
        names += data["sets"]
    return list(dict.fromkeys(names))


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
    """Write the zip, and return the receipt."""
    linked = dict(linked_files(notebook))
    files = _files_to_pack(notebook, linked)
    receipt = _from_a_clean_start(files)
    saved = time.strftime("%H:%M:%S on %d %b", time.localtime(notebook.stat().st_mtime))
    if receipt.returncode == BLANK:
        raise NotPackedError(f"In {notebook.name}, as saved at {saved}, every answer is blank.")
    name = f"{notebook.stem}_{time.strftime('%Y_%m_%dT%H_%M_%S')}.zip"
    with zipfile.ZipFile(HANDOUT / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for inside, data in {**files, EXPORT_SIGN: name.encode()}.items():
            archive.writestr(inside, data)
    lines = [f"Packed {', '.join(files)}, as saved at {saved}. From a clean start:", ""]
    verdicts = receipt.stdout.rstrip()
    lines.append(verdicts or "NOTE   The notebook ended Python, so nothing was checked.")
    lines += [f"NOTE   {note}" for note in _notes_on_the_folder(linked)]
    lines += ["", f"Hand in {name}. After any change, save and run this again."]
    return "\n".join(lines)


def _files_to_pack(notebook: Path, linked: dict[str, bool]) -> dict[str, bytes]:
    """Return the notebook, and then the student's own files that it may need."""
    names = helper_files()
    for name, is_here in linked.items():
        if is_here and name not in given_files():
            names.append(name)
    files = {notebook.name: notebook.read_bytes()}
    for name in names:
        files[name] = (HANDOUT / name).read_bytes()
    return files


def _notes_on_the_folder(linked: dict[str, bool]) -> list[str]:
    notes = []
    for name, is_here in linked.items():
        if not is_here:
            notes.append(f"{name} is linked, but is not in this folder.")
    ids = list(problems_loaded().values())
    earlier_ids = [id for id in ids[:-1] if id]
    if earlier_ids:
        notes.append(on_a_change(earlier_ids))
    for name in altered_files():
        notes.append(f"{name} has changed. The grader uses the one that was handed out.")
    return notes


def _from_a_clean_start(packed: dict[str, bytes]) -> subprocess.CompletedProcess[str]:
    """Run the receipt in a folder with nothing but what is packed. The notebook comes first."""
    given = {}
    for name in given_files():
        if (HANDOUT / name).is_file():
            given[name] = (HANDOUT / name).read_bytes()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(Path(__file__).parent, Path(folder, "coursekit"))
        for name, data in (given | packed).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        command = [sys.executable, "-X", "utf8", "-m", "coursekit.receipt", next(iter(packed))]
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
