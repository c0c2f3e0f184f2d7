"""Packing the saved notebook with the student's own files, and the receipt for that."""

import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from .earlier_problems import reminders
from .handout import HANDOUT, altered_files, given_files, helper_files, linked_files, named_folders
from .rules import with_room_beside_a_notebook
from .saving import NotPackedError

EXPORT_SIGN = "__zip_filename__"  # as in Otter's exports
SAVED = "coursekit/saved.ipynb"  # where the receipt finds the notebook
BLANK = 3  # the receipt's exit code, where nothing at all is answered


def packed(notebook: Path) -> str:
    """Write the zip, and return the receipt."""
    linked = dict(linked_files(notebook))
    files = _files_to_pack(notebook, linked)
    no_room = _without_room(files, notebook)
    receipt = _from_a_clean_start({name: files[name] for name in files if name not in no_room})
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
    if no_room:
        lines.append(f"NOTE   The grader has no room to give your code {', '.join(no_room)}.")
    lines += [f"NOTE   {note}" for note in _notes_on_the_folder(linked)]
    lines += ["", f"Hand in {name}. After any change, save and run this again."]
    return "\n".join(lines)


def _files_to_pack(notebook: Path, linked: dict[str, bool]) -> dict[str, bytes]:
    """Return the notebook, and then the student's own files that it may need."""
    names = helper_files(notebook)
    for name, is_here in linked.items():
        if is_here and name not in given_files():
            names.append(name)
    files = {notebook.name: notebook.read_bytes()}
    for name in names:
        files[name] = (HANDOUT / name).read_bytes()
    for folder in named_folders(notebook):
        # Code may save into a folder that was made by hand. The grader keeps no empty one.
        if not any(name.startswith(f"{folder}/") for name in [*files, *given_files()]):
            files[f"{folder}/about.txt"] = b"None of this folder's files were packed.\n"
    return files


def _without_room(files: dict[str, bytes], notebook: Path) -> list[str]:
    """Return the packed files that the grader will not put beside the notebook."""
    sizes = {name: len(data) for name, data in files.items() if name != notebook.name}
    return sorted(sizes.keys() - with_room_beside_a_notebook(sizes))


def _notes_on_the_folder(linked: dict[str, bool]) -> list[str]:
    notes = []
    for name, is_here in linked.items():
        if not is_here:
            notes.append(f"{name} is linked, but is not in this folder.")
    notes += reminders()
    for name in altered_files():
        notes.append(
            f"{name} has changed, and the grader uses the one that was handed out. Move any code "
            "of yours out of it, and take it from the handout's zip again."
        )
    return notes


def _from_a_clean_start(files: dict[str, bytes]) -> subprocess.CompletedProcess[str]:
    """Run the receipt in a folder with nothing but what is packed. The notebook comes first."""
    given = {}
    for name in given_files():
        if (HANDOUT / name).is_file():
            given[name] = (HANDOUT / name).read_bytes()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(Path(__file__).parent, Path(folder, "coursekit"))
        # The grader does not put the notebook itself beside the notebook's code.
        notebook = next(iter(files))
        files = {SAVED if name == notebook else name: data for name, data in files.items()}
        for name, data in (given | files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        command = [sys.executable, "-X", "utf8", "-m", "coursekit.receipt"]
        command += [SAVED, str(HANDOUT)]
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
