"""Finding a student's own problem among those in the handout, which names nobody."""

import copy
import hashlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .codec import decoded
from .earlier_problems import note_loading

PROBLEMS = Path(__file__).with_name("problem_files")
ANY_ID = "email address or student id"
NO_ID = (
    "STUDENT is still empty, so this is the sample problem. "
    "Type your {asked} on that line, and run the notebook again from there."
)
UNKNOWN = (
    '"{typed}" is not on the class list that this handout was made for. It should be your {asked}. '
    "Check the spelling. If it is right, because you enrolled late, keep it: you have a spare "
    "problem."
)


class Loaded(NamedTuple):
    """A problem, as it was found in the handout."""

    variables: dict[str, Any]
    story: str
    student: str | None  # the id that chose it, in a handout for a whole class
    warning: str


def disguised(student: object, salt: str) -> str:
    """Return what stands for an id in the handout. It is slow to make, and so to guess."""
    typed = str(student).strip().casefold().encode(errors="replace")
    return hashlib.pbkdf2_hmac("sha256", typed, salt.encode(), 5000).hex()[:16]


def look_up(table: Mapping[str, Any], student: object) -> tuple[str, str]:
    """Return the code of their problem, and any warning. The grader looks it up in the same way."""
    asked = table.get("asked", ANY_ID)
    if not str(student).strip():
        return table["shared"], NO_ID.format(asked=asked)
    key = disguised(student, table["salt"])
    if key in table["students"]:
        return table["students"][key], ""
    spare = table["spares"][int(key, 16) % len(table["spares"])]
    return spare, UNKNOWN.format(typed=student, asked=asked)


def frozen(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Return the variables with their arrays read-only, so that no experiment spoils the next."""
    values = copy.deepcopy(dict(variables))
    for value in values.values():
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
    return values


def large_array(path: Path) -> np.ndarray:
    """Return an array that was stored in a file of its own, with each distinct row once."""
    with np.load(path) as stored:
        array: np.ndarray = stored["rows"][stored["which"]]
    return array


def stored_problem(student: object, key: str) -> Loaded:
    """Return the problem that this id picks, or else the only one that the key names."""

    def read(name: str) -> Any:
        path = PROBLEMS / f"{name}.json"
        if not path.exists():
            raise FileNotFoundError("This notebook is of another handout. Move it to that folder.")
        return json.loads(path.read_bytes())

    stored, warning = read(key), ""
    typed = str(student).strip() if "students" in stored else None
    if typed is not None:
        code, warning = look_up(stored, student)
        stored = read(code)
    variables = decoded(stored["variables"])
    for name, digest in stored["large"].items():
        variables[name] = large_array(PROBLEMS / f"{digest}.npz")
    return Loaded(frozen(variables), stored["story"], typed, warning)


def own_problem(student: object, key: str) -> dict[str, Any]:
    """Show the student's problem, and return its variables."""
    from IPython import display

    found = stored_problem(student, key)
    change = ""
    if found.student is not None:
        change = note_loading(found.variables["VARIANT"], found.student)
    for warning in filter(None, [found.warning, change]):
        print(f"WARNING: {warning}", file=sys.stderr)
    ipython: Any = display
    ipython.display(ipython.Markdown(found.story))
    return found.variables
