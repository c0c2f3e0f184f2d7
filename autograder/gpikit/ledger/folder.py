"""A grades folder, open for one command, and the other copies of its ledger."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import KitError
from ..common.files import lock
from ..course.homework import Homework
from .migrations import format_1, format_2, format_3
from .migrations.last_shown import shown_in
from .shown import note_shown
from .storage.database import FILE, FORMAT, Ledger
from .storage.facts import OWN_SHEET

MIGRATIONS = {2: format_2.migrate, 3: format_3.migrate}  # by the format that they read
SQLITE_SIGN = b"SQLite format 3\0"


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that say what to do."""
    try:
        yield
    except sqlite3.OperationalError as error:
        is_about_locks = "lock" in str(error) or "LOCK" in error.sqlite_errorname
        hint = " Is it on a drive that cannot lock files?" if is_about_locks else ""
        raise KitError(f"{path} cannot be used ({error}). Nothing in it was lost.{hint}") from None
    except sqlite3.DatabaseError as error:
        raise KitError(f"{path} is damaged ({error}). Restore it from a backup.") from None


def assignment_in(folder: Path) -> str | None:
    """Return the assignment whose grades the folder holds, if it holds any."""
    with read_only(folder) as ledger:
        if ledger and ledger.assignment:
            return ledger.assignment
    records = list(format_1.records_in(folder).values())
    return str(records[0]["assignment"]) if records else None


@contextlib.contextmanager
def read_only(folder: Path) -> Iterator[Ledger | None]:
    """Yield the folder's ledger, if it has one, in whichever format and without holding it."""
    path = folder / FILE
    if not path.is_file():
        yield None
        return
    with _explained(path), contextlib.closing(Ledger(path)) as ledger:
        yield ledger


def own_sheet_in(folder: Path) -> bytes | None:
    """Return the bytes of the folder's own sheet, if it has one."""
    path = folder / OWN_SHEET
    return path.read_bytes() if path.exists() else None


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / ".lock").open("w") as file:
        lock(file, folder, wait=False)
        yield


@contextlib.contextmanager
def opened(folder: Path, homework: Homework, create: bool = False) -> Iterator[Ledger]:
    """Yield the folder's ledger, in today's format.

    A new one is made only by the caller's first transaction, so a refusal leaves nothing.
    """
    name = assignment_in(folder)
    path = folder / FILE
    if name not in (None, homework.name):
        raise KitError(f"{folder} holds the grades of {name}. Choose another folder with --out.")
    if not name and (folder / "grades.csv").exists():
        raise _gone(folder)
    if not name and not create:
        raise KitError(f"There are no grades in {folder}. Run `gpikit grade` first.")
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder), _explained(path):
        _upgrade_in_place(path, homework)
        try:
            with contextlib.closing(Ledger(path)) as ledger:
                is_of_format_1 = name and not ledger.format
                if is_of_format_1:
                    with ledger.transaction():
                        ledger.create(homework.name, homework.secret)
                        format_1.migrate(folder, ledger, homework)
                        _note_what_was_shown(folder, ledger)
                format_1.set_aside(folder)
                yield ledger
        finally:
            _clear_if_unused(folder)


def _gone(folder: Path) -> KitError:
    """Return the error for a folder that has grades, but has lost its ledger."""
    copies = " or ".join(path.name for path in copies_beside(folder))
    remedy = f"Give {copies} that name" if copies else "Restore it from a backup"
    return KitError(
        f"{folder / FILE} is gone, and it alone holds the attempts and marks. "
        f"{remedy}, or move {folder} away to start afresh."
    )


def _clear_if_unused(folder: Path) -> None:
    """Remove a ledger that was never written to, and its folder if that has nothing else."""
    path = folder / FILE
    if path.exists() and not path.stat().st_size:
        path.unlink()
        if [other.name for other in folder.iterdir()] == [".lock"]:
            shutil.rmtree(folder)


def _upgrade_in_place(path: Path, homework: Homework) -> None:
    """Replace a ledger of an earlier format with one of today's. A kill leaves one of the two."""
    if not path.is_file():
        return
    with contextlib.closing(Ledger(path)) as old:
        if old.format in (0, FORMAT):
            return
        draft = path.with_name(f".{FILE}.part")
        _write_upgraded(old, draft, homework)
        backups = path.parent / f"format-{old.format}"
    with contextlib.closing(Ledger(draft)) as new, new.transaction():
        format_3.take_back_quiz_marks(path.parent, new)
        _note_what_was_shown(path.parent, new)
    backups.mkdir(exist_ok=True)
    number = len(list(backups.iterdir())) + 1
    shutil.copy2(path, backups / f"{number}-{FILE}")
    os.replace(draft, path.resolve())
    quiz_file = path.with_name(format_3.QUIZ_FILE)
    if quiz_file.exists():
        quiz_file.replace(backups / f"{number}{quiz_file.name}")


def _note_what_was_shown(folder: Path, ledger: Ledger) -> None:
    shown = shown_in(folder)
    if shown:
        note_shown(ledger, shown)


def _write_upgraded(old: Ledger, path: Path, homework: Homework) -> None:
    path.unlink(missing_ok=True)
    with contextlib.closing(Ledger(path)) as new, new.transaction():
        new.create(homework.name, homework.secret)
        MIGRATIONS[old.format](old.db, new, homework)


def copies_beside(folder: Path) -> list[Path]:
    """Return the other ledgers in the folder. A synced drive leaves one where two were changed."""
    found = []
    for path in sorted(folder.glob("*")):
        if "ledger" in path.name.lower() and path.name != FILE and _is_sqlite(path):
            found.append(path)
    return found


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_SIGN)) == SQLITE_SIGN


def assignment_of(path: Path) -> str:
    """Return the assignment that another copy of a ledger is for."""
    with _explained(path), contextlib.closing(Ledger(path)) as ledger:
        if not ledger.assignment:
            raise KitError(f"{path} is damaged, or is not a ledger of gpikit's.")
        return ledger.assignment


def ledger_at(path: Path) -> Path:
    """Return the ledger that a path means: the file, or its grades folder."""
    for candidate in (path, path / FILE):
        if _is_sqlite(candidate):
            return candidate
    if not path.exists():
        raise KitError(f"{path} does not exist.")
    if format_1.records_in(path):
        raise KitError(f"{path} has no ledger yet. Run `gpikit marks` in that copy first.")
    advice = " For a sheet of marks, use `gpikit marks`." if path.suffix == ".csv" else ""
    raise KitError(f"{path} is not a ledger, nor a folder with one.{advice}")


@contextlib.contextmanager
def other_copy(path: Path, homework: Homework) -> Iterator[Ledger]:
    """Yield another copy of the ledger, in today's format. Its file is not changed."""
    with _explained(path), contextlib.closing(Ledger(path)) as other:
        if not other.format or other.db.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise KitError(f"{path} is damaged, or is not a ledger of gpikit's.")
        if other.assignment != homework.name:
            raise KitError(f"{path} holds the grades of {other.assignment}, not {homework.name}.")
        if other.format == FORMAT:
            yield other
            return
        with tempfile.TemporaryDirectory() as folder:
            _write_upgraded(other, Path(folder, FILE), homework)
            with contextlib.closing(Ledger(Path(folder, FILE))) as upgraded:
                yield upgraded
