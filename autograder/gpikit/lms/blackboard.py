"""Blackboard: the download of an assignment, and the Grade Center's file."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.tables import Row, Table
from .dates import moment_in
from .people import Id, IdKind, Person
from .system import Column, Gradebook, Listing, Sent, System, id_columns, name_columns, people_in

FILE = re.compile(r"(?P<who>.+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<filename>.+)|\.txt)")
NAME = re.compile(r"\A[^:\n]*: (.*) \((\S+)\)[ \t]*(?:\n|\Z)")  # the first line of a receipt
FILES = re.compile(r"(?m)Original filename: (.*?)\s*\n\s*Filename: (.*?)\s*$")
ZONE = re.compile(r" (?P<letters>(?!AM|PM)[A-Z]{3,5})(?P<offset>[+-][01]\d:[0-5]\d)?\s*$")
# CST, IST and BST each stand for several zones, so those are known only if they are the course's.
ZONES = {
    **{"UTC": "+00:00", "GMT": "+00:00", "CET": "+01:00", "CEST": "+02:00"},
    **{"EST": "-05:00", "EDT": "-04:00", "CDT": "-05:00", "MST": "-07:00", "MDT": "-06:00"},
    **{"PST": "-08:00", "PDT": "-07:00", "AEST": "+10:00", "AEDT": "+11:00"},
}
# "Homework 3 [Total Pts: up to 100 Score] |123456", where the words in the bracket are translated
COLUMN = re.compile(r"(.*) \[[^\]\d]*(\d(?:[\d.,]*\d)?)[^\]]*\] ?\|\d+")
IDS = {"username": IdKind.LOGIN, "student id": IdKind.NUMBER}


class _Receipt(NamedTuple):
    head: str = ""
    files: str = ""


def download(listing: Listing) -> dict[str, Sent | None]:
    """Return what the names and the receipts in a download of Blackboard's say."""
    matches = {name: match for name in listing.names if (match := FILE.fullmatch(name))}
    receipts, stated = {}, {}
    for name, match in matches.items():
        if not match["filename"]:
            receipt = receipts[match["who"], match["stamp"]] = _receipt(listing, name)
            if named := NAME.search(receipt.head):
                stated[match["who"]] = named.groups()
    title = _title({match["who"] for match in matches.values()}, stated)
    found: dict[str, Sent | None] = {}
    unexplained = set(listing.names) - matches.keys()
    for name, match in matches.items():
        receipt = receipts.get((match["who"], match["stamp"]), _Receipt())
        time, zone = _submitted(receipt.head)
        found[name] = sent = Sent(
            senders=(_sender(match["who"], title, stated),),
            written=match.end("stamp"),
            attempt=match["stamp"],
            order=int(match["stamp"].replace("-", "")),
            zone=zone,
            time=time or "{}-{}-{}T{}:{}:{}".format(*match["stamp"].split("-")),
            filename=match["filename"] or "receipt.txt",
        )
        # A mangled name is tied to its student by the receipt alone.
        for original, stored in FILES.findall(receipt.files):
            if stored in unexplained and "/" not in original:
                found[stored] = replace(sent, filename=original, written=len(stored))
    return found


def _submitted(head: str) -> tuple[str, str]:
    """Return the time on a receipt with its offset, or else the time and its zone's letters."""
    for line in head.splitlines()[1:]:
        label, _, text = line.partition(": ")
        zone = ZONE.search(text)
        moment = moment_in(text[: zone.start()] if zone else text)
        if label == "Assignment" or not moment:
            continue
        if not zone:
            return moment, ""
        offset = zone["offset"] or ZONES.get(zone["letters"], "")
        return moment + offset, "" if offset else zone["letters"]
    return "", ""


def _title(whos: set[str], stated: Mapping[str, Sequence[str]]) -> str:
    """Titles and usernames can both hold "_". A receipt or two names show the title's end."""
    for who, (_, login) in stated.items():
        if who.endswith(f"_{login}"):
            return who.removesuffix(login)
    pieces = zip(*(who.split("_")[:-1] for who in whos), strict=False)
    shared = [f"{same[0]}_" for same in takewhile(lambda p: len(set(p)) == 1, pieces)]
    return "".join(shared) if len(whos) > 1 or len(shared) == 1 else ""


def _sender(who: str, title: str, stated: Mapping[str, Sequence[str]]) -> Person:
    if who in stated or title or "_" not in who:
        name, login = stated.get(who, ("", who.removeprefix(title)))
        return Person((Id(IdKind.LOGIN, login),), name)
    endings = (who[at + 1 :] for at, character in enumerate(who) if character == "_")
    return Person(tuple(Id(IdKind.LABEL, ending) for ending in endings))


def _receipt(listing: Listing, name: str) -> _Receipt:
    """Return a receipt less the student's own words, which could imitate any line."""
    with contextlib.suppress(UnreadableError):
        text = listing.read(name).decode(errors="replace").replace("\r\n", "\n")
        head = text.partition("\nSubmission Field:")[0].partition("\n\n")[0]
        return _Receipt(
            head, text.rpartition("\nFiles:")[2][:100_000] if "\nFiles:" in text else ""
        )
    return _Receipt()


def is_header(row: Row, below: list[Row]) -> bool:
    return any(COLUMN.fullmatch(title.strip()) for title in row)


def people(table: Table) -> dict[int, Person]:
    ids = id_columns(table, IDS)
    if IdKind.LOGIN not in ids.values():  # the titles are translated, but their order is fixed
        has_a_number = len(table.header) > 3 and not COLUMN.fullmatch(table.header[3].strip())
        ids = {2: IdKind.LOGIN, 3: IdKind.NUMBER} if has_a_number else {2: IdKind.LOGIN}
    names = name_columns(table) if table.column("last name") is not None else [1, 0]
    return people_in(table, table.body(), ids, names)


def gradebook(table: Table) -> Gradebook:
    titles = {at: COLUMN.fullmatch(title.strip()) for at, title in enumerate(table.header)}
    columns = [Column(at, m[1], m[2]) for at, m in titles.items() if m]
    return Gradebook(columns, list(range(columns[0].at)))


SYSTEM = System("Blackboard", download, is_header, people, gradebook)
