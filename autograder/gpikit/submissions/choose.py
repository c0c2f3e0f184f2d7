"""Which of one student's files is graded, and what lies beside it when it runs."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.files import MB
from .discover import Submission
from .entries import STUDENT_ROOM, Entry, Room, file_entry, in_folder, in_zip
from .layout import defines_any, imports, stem
from .notebook import Work, is_notebook, is_script, read_work

MAX_CANDIDATES = 30
HELPER_ROOM = Room(200, 20 * MB)
HANDOUT_PARTS = ("coursekit", "tests", "test_notebook.py")  # the grader has no use for these


class Choice(NamedTuple):
    work: Work
    source: str
    flags: list[str]


def one_student(path: Path) -> Submission:
    """All that is at `path`, where that is known to be one student's."""
    entries = list(in_folder(path, [])) if path.is_dir() else [file_entry(path, (path.name,))]
    return Submission(stem(path.name), entries)


def choose(submission: Submission, functions: Sequence[str]) -> Choice:
    """This assignment before a scratch file, an attempt before the blank, and then the latest."""
    causes: list[str] = []
    entries = list(_unpacked(submission.entries, [STUDENT_ROOM], causes))
    entries = [
        e
        for e in entries
        if not any(part in HANDOUT_PARTS for part in e.parts[-2:]) or is_notebook(e.name)
    ]
    candidates = [e for e in entries if is_notebook(e.name) or is_script(e.name)]
    candidates.sort(key=lambda e: (is_notebook(e.name), _recency(e)), reverse=True)
    best: tuple[tuple[bool, ...], Entry, Work] | None = None
    others = []
    for entry in candidates[:MAX_CANDIDATES]:
        try:
            work = read_work(entry.shown, entry.read())
        except UnreadableError as error:
            causes.append(str(error))
            continue
        rank = _rank(work, functions)
        if is_notebook(entry.name) or defines_any(work.all_code, functions):
            others.append(entry)
        if best is None or rank > best[0]:
            best = rank, entry, work
    # A scratch file or a helper is no substitute for a notebook that cannot be read.
    if best is None or (causes and not best[0][0]):
        found = ", ".join(f"{e.shown} {e.refusal}".strip() for e in entries[:3]) or "nothing"
        raise UnreadableError(
            causes[0] if causes else f"no notebook or script was found, only {found}"
        )
    _, chosen, work = best
    work.files = _beside(chosen, entries, work, submission.neighbours, functions)
    flags = ["late"] * any(chosen.time[: len(e.time)] == e.time for e in submission.late)
    others = [e for e in others if not (is_script(e.name) and imports(work.all_code, e))]
    if passed_over := [e.shown for e in [*others, *candidates[MAX_CANDIDATES:]] if e is not chosen]:
        flags.append(f"graded {chosen.shown}, the latest full attempt, and not {_few(passed_over)}")
    if causes:
        flags.append(f"not graded: {_few(causes)}")
    if unused := [e.shown for e in entries if e.name.lower().endswith((".pdf", ".html", ".docx"))]:
        flags.append(f"also handed in {_few(unused)}")
    return Choice(work, chosen.shown, flags)


def _few(texts: list[str]) -> str:
    return ", ".join(texts[:4]) + f" and {len(texts) - 4} more" * (len(texts) > 4)


def _unpacked(entries: list[Entry], room: list[Room], causes: list[str]) -> Iterator[Entry]:
    """`room` holds what is left for all of this student's archives together."""
    for entry in entries:
        if not entry.is_zip:
            yield entry
            continue
        try:
            inside = in_zip(entry, room[0])
        except UnreadableError as error:
            causes.append(str(error))
            continue
        room[0] = Room(room[0].files - len(inside), room[0].size - sum(e.size for e in inside))
        yield from _unpacked(
            [e._replace(parts=entry.parts + e.parts) for e in inside], room, causes
        )


def _recency(entry: Entry) -> tuple[tuple[float, ...], list[int], str]:
    """Where the times are equal, hw (2) is later than hw."""
    return entry.time, [int(n) for n in re.findall(r"\d{1,18}", entry.shown)], entry.shown


def _rank(work: Work, functions: Sequence[str]) -> tuple[bool, ...]:
    named = sum(bool(re.search(rf"\b{name}\b", work.all_code)) for name in functions)
    attempted = work.all_code.count("raise NotImplementedError") < named
    return named > 0, attempted and 2 * named > len(functions), attempted


def _beside(
    chosen: Entry,
    entries: list[Entry],
    work: Work,
    neighbours: list[Entry],
    functions: Sequence[str],
) -> dict[str, bytes]:
    home, files = chosen.parts[:-1], dict[str, bytes]()
    own = [e for e in entries if e.parts[: len(home)] == home and e is not chosen]
    own.sort(key=lambda e: (is_script(e.name), e.time), reverse=True)
    imported = [e for e in neighbours if imports(work.all_code, e)]
    # In a folder of loose files, a module with the answers in it is a classmate's.
    named = [("/".join(e.parts[len(home) :]), e, False) for e in own]
    size = 0
    for name, entry, loose in [*named, *((e.name, e, True) for e in imported)]:
        fits = size + entry.size <= HELPER_ROOM.size and len(files) < HELPER_ROOM.files
        if fits and len(name.encode()) < 200 and name not in files and not is_notebook(name):
            with contextlib.suppress(UnreadableError):
                data = entry.read()
                if not (loose and defines_any(data.decode(errors="replace"), functions)):
                    files[name], size = data, size + entry.size
    return files
