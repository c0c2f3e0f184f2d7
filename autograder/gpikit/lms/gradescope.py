"""Gradescope: the export of submissions, and what an autograder is told of one."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from ..common.errors import KitError, UnreadableError
from ..common.files import tidy
from .people import Id, IdKind, Person
from .system import Listing, Sent, System, order_of

INDEX = "submission_metadata.yml"
FOLDER = re.compile(r"submission_\d+")
STAMP = re.compile(r"(?P<day>\d{4}-\d\d-\d\d) (?P<clock>\d\d:\d\d:\d\d)\S* ?(?P<offset>\S*)")
BLANKS = ("", "~", "null")  # in YAML


def download(listing: Listing) -> dict[str, Sent | None]:
    """Return what the index of an export says of each folder.

    A folder that the index lists and the export lacks is given too: its student must show.
    """
    folders = [name for name in listing.names if FOLDER.fullmatch(name)]
    # Among files that students have named, one may be named like the index.
    explains_most_names = len(folders) + 1 > len(listing.names) / 2
    if INDEX not in listing.names or not explains_most_names:
        return {}
    import yaml

    try:
        text = re.sub(rb"(?m)^(\.\.\.|---)[ \t\r]*$", b"", listing.read(INDEX))
        # The base loader builds no objects, and keeps the leading zeros of an id.
        listed = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {INDEX: None} | {folder: _sent(folder, about) for folder, about in listed.items()}
    except (yaml.YAMLError, UnreadableError, KeyError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise KitError(
            f"{INDEX} is not as Gradescope writes it ({cause}). Export it again."
        ) from None


def _sent(folder: str, about: dict[str, Any]) -> Sent:
    time = ""
    order = 0
    stamp = STAMP.match(about.get(":created_at", ""))
    if stamp:
        local_time = f"{stamp['day']}T{stamp['clock']}"
        time = local_time + (stamp["offset"] or "Z")
        order = order_of(local_time)
    senders = [person for person in map(_submitter, about[":submitters"]) if person.id]
    if not senders:
        senders = [Person(ids=(), name=folder)]
    return Sent(tuple(senders), written=len(folder), attempt=folder, order=order, time=time)


def _submitter(person: dict[str, Any]) -> Person:
    def field(key: str) -> str:
        return tidy(str(person.get(key, "")).strip())

    ids = (Id(IdKind.NUMBER, field(":sid")), Id(IdKind.EMAIL, field(":email")))
    return Person(tuple(id for id in ids if id.value not in BLANKS), field(":name"))


class Submitted(NamedTuple):
    """What the autograder's container is told of the submission that it grades."""

    names: list[str]  # every id and name of the student, or of each member of the group
    time: datetime | None
    dues: list[datetime]  # the assignment's, and each member's own


def submitted_in(metadata: dict[str, Any]) -> Submitted:
    """Return what submission_metadata.json says."""
    users = metadata.get("users") or []
    names = []
    for user in users:
        for key in ("sid", "email", "name"):
            if user.get(key):
                names.append(str(user[key]))
    dues = []
    for holder in (metadata, *users):
        assignment = holder.get("assignment") or {}
        due = _moment(assignment.get("due_date"))
        if due:
            dues.append(due)
    return Submitted(names, _moment(metadata.get("created_at")), dues)


def _moment(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text))
    except ValueError:
        return None


SYSTEM = System("Gradescope", download, lets_students_go_back=True)
