"""What a submission may use. The `[limits]` table of course.toml sets these."""

from typing import NamedTuple


class Limits(NamedTuple):
    statement_seconds: float = 3
    call_seconds: float = 3
    submission_seconds: float = 17
    memory_mb: float = 400
    written_mb: float = 50
    written_files: float = 500
    threads: float = 32
    reply_mb: float = 8


EXPLAINED = {
    "statement_seconds": "one top-level statement of a notebook",
    "call_seconds": "one call of a graded function",
    "submission_seconds": "all of one student's code, retries included",
    "memory_mb": "on top of Python and its libraries",
    "written_mb": "in the student's scratch folder",
    "written_files": "likewise",
    "threads": "other processes cannot be started at all",
    "reply_mb": "what one call returns",
}
MB = 2**20
