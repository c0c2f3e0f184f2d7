"""Gradescope: the export of submissions."""

import re
from typing import Any

from ..common.errors import KitError, UnreadableError
from ..common.files import tidy
from .people import Id, IdKind, Person
from .system import Listing, Sent, System

INDEX = "submission_metadata.yml"
FOLDER = re.compile(r"submission_\d+")


def download(listing: Listing) -> dict[str, Sent | None]:
    """A folder that the index lists and the export lacks is given too: its student must show."""
    folders = [name for name in listing.names if FOLDER.fullmatch(name)]
    # Among files that students have named, one may be named like the index.
    if INDEX not in listing.names or 2 * (len(folders) + 1) <= len(listing.names):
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
    stamp = re.match(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)\S* ?(\S*)", about.get(":created_at", ""))
    time = f"{stamp[1]}T{stamp[2]}{stamp[3] or 'Z'}" if stamp else ""
    senders = [person for person in map(_submitter, about[":submitters"]) if person.id]
    order = int(re.sub(r"\D", "", time[:19]) or 0)
    return Sent(tuple(senders or [Person((), folder)]), len(folder), folder, order, time)


def _submitter(person: dict[str, Any]) -> Person:
    sid, email, name = (
        tidy(str(person.get(key, "")).strip()) for key in (":sid", ":email", ":name")
    )
    ids = (Id(IdKind.NUMBER, sid), Id(IdKind.EMAIL, email))
    return Person(tuple(id for id in ids if id.value not in ("", "~", "null")), name)


SYSTEM = System("Gradescope", download)
