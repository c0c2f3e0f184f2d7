"""Remembering which answers were given before a student changed their id, and so their problem."""

import contextlib
import json
from typing import Any

from . import local
from .cells import read_cells
from .handout import HANDOUT, all_notebooks, code_of
from .written import answers_in

LOADED = HANDOUT / ".problems-loaded"


def note_loading(code: str, student: str) -> str:
    """Remember that this problem is loaded, and return a warning if the last one was another."""
    loaded = _problems_loaded()
    last = loaded[-1] if loaded else None
    if last and last["code"] == code:
        return ""
    if last:
        accounted_for = {id for earlier in loaded for id in earlier["answered"]}
        last["answered"] = [id for id in _answered() if id not in accounted_for]
    with contextlib.suppress(OSError):  # the folder may be read-only
        LOADED.write_text(json.dumps([*loaded, {"code": code, "id": student, "answered": []}]))
    if not last:
        return ""
    return (
        f"Your problem has changed: in this folder you had {_whose(last)} before. If you have "
        "begun, run every cell below again, and redo any number that you typed and any written "
        "answer about your problem."
    )


def reminders() -> list[str]:
    """Return a note on each other problem that was loaded while answers were given."""
    loaded = _problems_loaded()
    notes = []
    for earlier in loaded[:-1]:
        if earlier["answered"] and earlier["code"] != loaded[-1]["code"]:
            notes.append(
                f"You first answered {', '.join(earlier['answered'])} while you had "
                f"{_whose(earlier)}. Make sure that what you typed there is about your present one."
            )
    return notes


def _whose(problem: dict[str, Any]) -> str:
    return f'the problem of "{problem["id"]}"' if problem["id"] else "the sample problem"


def _problems_loaded() -> list[dict[str, Any]]:
    """Return the code and id of each, with what was answered meanwhile. The last comes last."""
    with contextlib.suppress(OSError, ValueError):
        return [each for each in json.loads(LOADED.read_bytes()) if isinstance(each, dict)]
    return []


def _answered() -> list[str]:
    """Return the experiments and written questions that any saved notebook here has answered."""
    data = local.handout_data()
    answered: dict[str, Any] = {}
    for path in filter(code_of, all_notebooks()):
        cells = read_cells(path.read_bytes())
        answered |= answers_in(cells, local.headings(), data["experiments"] | data["written"])
    return list(answered)
