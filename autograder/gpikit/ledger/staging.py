"""The grades folder. A run's files are staged, and take their places only when all are written."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from ..common.errors import KitError
from ..common.files import folder_name
from ..grading.record import Record, read_record

RECORD = "record.json"


def student_folder(root: Path, student: str) -> Path:
    return root / "students" / folder_name(student)


def assignment_in(folder: Path) -> str | None:
    """Whose grades these are."""
    path = next(folder.glob(f"students/*/{RECORD}"), None)
    return read_record(path).assignment if path else None


class GradesFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.staging, self.ready = path, path / ".staging", path / ".ready"

    def __enter__(self) -> Self:
        self.path.mkdir(parents=True, exist_ok=True)
        self.lock = (self.path / ".lock").open("w")
        try:
            fcntl.lockf(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.lock.close()
            raise KitError(
                f"Another gpikit is writing to {self.path}. Wait for it to end."
            ) from None
        self._move_in()  # what an interrupted run had already committed
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        self.lock.close()

    def records(self) -> dict[str, Record]:
        records = map(read_record, self.path.glob(f"students/*/{RECORD}"))
        return {record.student: record for record in records}

    def newest(self, student: str, name: str) -> Path:
        """A student's file from this run if there is one, and else from an earlier run."""
        staged = student_folder(self.staging, student) / name
        return staged if staged.exists() else student_folder(self.path, student) / name

    def unstage(self, student: str) -> None:
        shutil.rmtree(student_folder(self.staging, student), ignore_errors=True)

    def restage(self, former: str, student: str) -> None:
        shutil.copytree(student_folder(self.path, former), student_folder(self.staging, student))

    def remove(self, students: Iterable[str]) -> None:
        for student in students:
            shutil.rmtree(student_folder(self.path, student))

    def commit(self) -> None:
        self.staging.rename(self.ready)
        self._move_in()

    def _move_in(self) -> None:
        for root, _, names in os.walk(self.ready):
            target = self.path / Path(root).relative_to(self.ready)
            target.mkdir(exist_ok=True)
            for name in names:
                os.replace(os.path.join(root, name), target / name)
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self.ready)
