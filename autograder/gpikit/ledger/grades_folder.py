"""A grades folder, open for one command."""

import contextlib
import fcntl
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import KitError
from ..course.homework import Homework
from . import format_1
from .database import FILE, Ledger

BACKUP, MIGRATION = "format-1", "migration from format 1"


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise KitError(f"{path} cannot be used ({error}). Nothing in it was lost.") from None
    except sqlite3.DatabaseError as error:
        raise KitError(f"{path} is damaged ({error}). Restore it from a backup.") from None


def assignment_in(folder: Path) -> str | None:
    """Whose grades these are."""
    if (path := folder / FILE).is_file():
        with _explained(path), contextlib.closing(Ledger(path)) as ledger:
            if ledger.assignment:
                return ledger.assignment
    return next((record["assignment"] for record in format_1.records_in(folder).values()), None)


@contextlib.contextmanager
def opened(folder: Path, homework: Homework, create: bool = False) -> Iterator[Ledger]:
    """A new ledger is made only by the caller's first transaction, so a refusal leaves nothing."""
    if (name := assignment_in(folder)) not in (None, homework.name):
        raise KitError(f"{folder} holds the grades of {name}. Choose another folder with --out.")
    if not name and (folder / "grades.csv").exists():
        raise KitError(
            f"{folder / FILE} is gone, and it alone holds the attempts and marks. "
            f"Restore it from a backup, or move {folder} away to start afresh."
        )
    if not name and not create:
        raise KitError(f"There are no grades in {folder}. Run `gpikit grade` first.")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock, _explained(folder / FILE):
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise KitError(f"Another gpikit is writing to {folder}. Wait for it to end.") from None
        with contextlib.closing(Ledger(folder / FILE)) as ledger:
            try:
                if ledger.is_new and name:
                    with ledger.transaction(MIGRATION):
                        ledger.create(homework.name)
                        format_1.migrate(folder, ledger, homework)
                _set_aside_format_1(folder)
                yield ledger
            finally:
                if not (folder / FILE).stat().st_size:
                    (folder / FILE).unlink()
                    if [path.name for path in folder.iterdir()] == [".lock"]:
                        shutil.rmtree(folder)


def _set_aside_format_1(folder: Path) -> None:
    if next(folder.glob("students/*/record.json"), None) or (folder / format_1.STAGED).exists():
        (folder / BACKUP).mkdir(exist_ok=True)
        for name in (format_1.STAGED, ".staging", "students"):
            if (folder / name).exists() and not (folder / BACKUP / name).exists():
                (folder / name).rename(folder / BACKUP / name)
