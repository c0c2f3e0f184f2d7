"""What student code may use. The `[limits]` table of course.toml sets these."""

import os
from typing import NamedTuple

from gpikit_assignments.coursekit.outcome import Ending, Outcome

from ..common.files import MB


class Limits(NamedTuple):
    """The most that student code may use. `EXPLAINED` says what each limit applies to."""

    statement_seconds: float = 3
    notebook_seconds: float = 30
    call_seconds: float = 3
    question_seconds: float = 17
    memory_mb: float = 400
    written_mb: float = 50
    written_files: float = 500
    threads: float = 32
    reply_mb: float = 8


EXPLAINED = {
    "statement_seconds": "one top-level statement of a notebook",
    "notebook_seconds": "all of its statements",
    "call_seconds": "one call of a graded function",
    "question_seconds": "all calls for one question",
    "memory_mb": "on top of Python and its libraries",
    "written_mb": "in the student's scratch folder",
    "written_files": "likewise",
    "threads": "other processes cannot be started at all",
    "reply_mb": "what one call returns",
}


def stopped(message: str) -> Outcome:
    """Return the outcome of code that was stopped because it did what the message says."""
    return Outcome(Ending.STOPPED, message=message)


def excess(limits: Limits, scratch: str, threads: int) -> Outcome | None:
    """Return why to stop code that has too many threads, or too much in its scratch folder."""
    if threads > limits.threads:
        what = f"more than {limits.threads:g} threads"
        return stopped(f"started {what}")._replace(obstacle=what)
    size = 0
    count = 0
    folders = [scratch]
    while folders:
        try:
            for entry in os.scandir(folders.pop()):
                size += entry.stat(follow_symlinks=False).st_size
                count += 1
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                if size > limits.written_mb * MB or count > limits.written_files:
                    return stopped("wrote more than its scratch folder may hold")
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed meanwhile
        except OSError:
            return stopped("made a folder that cannot be measured")
    return None
