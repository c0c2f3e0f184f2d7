"""How Canvas, Moodle and Gradescope name what they export."""

import re
from typing import Any, NamedTuple

from ..common.errors import KitError, UnreadableError
from .entries import Entry, tidy

# An attachment's id has three digits or more, which tells it from a date in a file's name.
CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?anon_(?P<anon>[A-Za-z0-9]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d{3,15})_|(?=(?:text|link)\.html$))(?P<original>.+)"
)
MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<original>.*)")
GRADESCOPE_INDEX = "submission_metadata.yml"
MAX_INDEX = 500 * 2**20


class Sender(NamedTuple):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    late: bool = False
    order: int = 0  # among this student's attempts, where the LMS says
    original: str = ""  # the file's name before the LMS changed it


def sender_in(filename: str) -> Sender | None:
    if match := MOODLE.fullmatch(filename):
        return Sender(match["id"], match["name"], original=match["original"])
    if match := CANVAS.fullmatch(filename):
        # Canvas adds -1, -2 to a name that a student has used before, in any assignment.
        original = re.sub(r"-\d+(?=\.py$)", "", match["original"])
        late = bool(match["late"] or match["early"])
        id = match["id"] or match["anon"]
        return Sender(id, match["name"] or "", (), late, int(match["attachment"] or 0), original)
    return None


def gradescope_senders(index: Entry) -> dict[str, list[Sender]]:
    """By folder. A group's submission has several."""
    import yaml

    try:
        text = re.sub(rb"(?m)^(\.\.\.|---)[ \t\r]*$", b"", index.read(MAX_INDEX))
        # The base loader builds no objects, and keeps the leading zeros of an id.
        listed = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {
            folder: [_submitter(person, about, folder) for person in about[":submitters"]]
            for folder, about in listed.items()
        }
    except (yaml.YAMLError, UnreadableError, KeyError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise KitError(
            f"{index.shown} is not as Gradescope writes it ({cause}). Export it again."
        ) from None


def _submitter(person: dict[str, Any], about: dict[str, Any], folder: str) -> Sender:
    known = [tidy(str(person.get(key, "")).strip()) for key in (":sid", ":email", ":name")]
    id, *aliases = [text for text in known if text not in ("", "~", "null")] or [folder]
    order = int("".join(re.findall(r"\d", str(about.get(":created_at", ""))))[:14] or 0)
    return Sender(id, known[2], tuple(aliases), order=order)
