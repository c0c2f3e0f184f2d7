"""Finding a student's own problem among those in the handout, which names nobody."""

import copy
import hashlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .codec import decoded

PROBLEMS = Path(__file__).with_name("problem_files")
NO_ID = (
    "STUDENT is still empty, so this is the sample problem. "
    "Type your email address or id on that line, and run the notebook again from there."
)
UNKNOWN = (
    '"{}" is not on the class list that this handout was made for. Check the spelling, or try '
    "your other id. If it is right, because you enrolled late, keep it: you have a spare problem."
)


def disguised(student: object, salt: str) -> str:
    typed = str(student).strip().casefold().encode(errors="replace")
    return hashlib.pbkdf2_hmac("sha256", typed, salt.encode(), 5000).hex()[:16]


def look_up(table: Mapping[str, Any], student: object) -> tuple[str, str]:
    """The code of their problem, and any warning. The grader looks it up in the same way."""
    if not str(student).strip():
        return table["shared"], NO_ID
    if (key := disguised(student, table["salt"])) in table["students"]:
        return table["students"][key], ""
    return table["spares"][int(key, 16) % len(table["spares"])], UNKNOWN.format(student)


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


def stored_problem(student: object, key: str) -> tuple[dict[str, Any], str, str]:
    """Its variables, its story, and any warning."""

    def read(name: str) -> Any:
        if not (path := PROBLEMS / f"{name}.json").exists():
            raise FileNotFoundError("This notebook is of another handout. Move it to that folder.")
        return json.loads(path.read_bytes())

    stored, warning = read(key), ""
    if "students" in stored:
        code, warning = look_up(stored, student)
        stored = read(code)
    variables = decoded(stored["variables"])
    for name, digest in stored["large"].items():
        variables[name] = large_array(PROBLEMS / f"{digest}.npz")
    return frozen(variables), stored["story"], warning


def own_problem(student: object, key: str) -> dict[str, Any]:
    from IPython import display

    variables, story, warning = stored_problem(student, key)
    ipython: Any = display
    if warning:
        print(f"WARNING: {warning}", file=sys.stderr)
    ipython.display(ipython.Markdown(story))
    return variables
