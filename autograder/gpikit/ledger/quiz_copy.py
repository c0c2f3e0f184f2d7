"""A copy of the quiz's marks beside the ledger, from which an older ledger gets them back.

marks.csv does the same for the marks on answers.
"""

import contextlib
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..common.files import write_if_changed
from .facts import QuizMark
from .log import Log

FILE = ".quiz-marks.json"


def write_copy(folder: Path, log: Log) -> None:
    """Write the quiz marks that are in force."""
    marks = log.facts(QuizMark)
    if marks or (folder / FILE).exists():
        write_if_changed(folder / FILE, TypeAdapter(list[QuizMark]).dump_json(marks))


def lost_marks(folder: Path, log: Log) -> list[QuizMark]:
    """Return the marks in the copy that this ledger has never held."""
    with contextlib.suppress(FileNotFoundError, ValidationError):
        data = (folder / FILE).read_bytes()
        held = {mark.id for mark in log.ever(QuizMark)}
        copied = TypeAdapter(list[QuizMark]).validate_json(data)
        return [mark for mark in copied if mark.id not in held]
    return []
