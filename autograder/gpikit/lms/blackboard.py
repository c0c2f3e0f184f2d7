"""Blackboard: the download of an assignment, and the Grade Center's file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.tables import Row, Table
from .dates import moment_in
from .people import Id, IdKind, Person
from .system import (
    Column,
    Gradebook,
    Listing,
    Sent,
    System,
    id_columns,
    name_columns,
    order_of,
    people_in,
)

FILE = re.compile(r"(?P<who>.+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<filename>.+)|\.txt)")
NAME = re.compile(r"\A[^:\n]*: (.*) \((\S+)\)[ \t]*(?:\n|\Z)")  # the first line of a receipt
FILES = re.compile(r"(?m)Original filename: (.*?)\s*\n\s*Filename: (.*?)\s*$")
ZONE = re.compile(r" (?P<letters>(?!AM|PM)[A-Z]{3,5})(?P<offset>[+-][01]\d:[0-5]\d)?\s*$")
# CST, IST and BST each stand for several zones, so those are known only if they are the course's.
ZONES = {
    "UTC": "+00:00",
    "GMT": "+00:00",
    "CET": "+01:00",
    "CEST": "+02:00",
    "EST": "-05:00",
    "EDT": "-04:00",
    "CDT": "-05:00",
    "MST": "-07:00",
    "MDT": "-06:00",
    "PST": "-08:00",
    "PDT": "-07:00",
    "AEST": "+10:00",
    "AEDT": "+11:00",
}
# "Homework 3 [Total Pts: up to 100 Score] |123456", where the words in the bracket are translated
COLUMN = re.compile(r"(.*) \[[^\]\d]*(\d(?:[\d.,]*\d)?)[^\]]*\] ?\|\d+")
IDS = {"username": IdKind.LOGIN, "student id": IdKind.NUMBER}


class _Receipt(NamedTuple):
    """The parts of an attempt's text file that Blackboard wrote."""

    head: str = ""
    files: str = ""


class _Stated(NamedTuple):
    """Who a receipt says has sent the attempt."""

    name: str
    login: str


def download(listing: Listing) -> dict[str, Sent | None]:
    """Return what the names and the receipts in a download of Blackboard's say."""
    matches = listing.matching(FILE)
    receipts = {}
    stated = {}
    for name, match in matches.items():
        if match["filename"]:
            continue
        receipt = _receipt(listing, name)
        receipts[match["who"], match["stamp"]] = receipt
        named = NAME.search(receipt.head)
        if named:
            stated[match["who"]] = _Stated(name=named[1], login=named[2])
    title = _title({match["who"] for match in matches.values()}, stated)

    found: dict[str, Sent | None] = {}
    unexplained = set(listing.names) - matches.keys()
    for name, match in matches.items():
        receipt = receipts.get((match["who"], match["stamp"]), _Receipt())
        time, zone = _submitted(receipt.head)
        if not time:
            time = "{}-{}-{}T{}:{}:{}".format(*match["stamp"].split("-"))
        sent = Sent(
            senders=(_sender(match["who"], title, stated),),
            written=match.end("stamp"),
            attempt=match["stamp"],
            order=order_of(match["stamp"]),
            zone=zone,
            time=time,
            filename=match["filename"] or "receipt.txt",
        )
        found[name] = sent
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
        if offset:
            return moment + offset, ""
        return moment, zone["letters"]
    return "", ""


def _title(whos: set[str], stated: Mapping[str, _Stated]) -> str:
    """Return the assignment's title, with the "_" after it, or nothing if it is not clear.

    Each of `whos` is the title and a username, and both can hold "_". A receipt, or two such
    names, show where the title ends.
    """
    for who, sender in stated.items():
        if who.endswith(f"_{sender.login}"):
            return who.removesuffix(sender.login)
    leading_pieces = [who.split("_")[:-1] for who in whos]
    shared = []
    for pieces in zip(*leading_pieces, strict=False):
        if len(set(pieces)) > 1:
            break
        shared.append(f"{pieces[0]}_")
    if len(whos) > 1 or len(shared) == 1:
        return "".join(shared)
    return ""


def _sender(who: str, title: str, stated: Mapping[str, _Stated]) -> Person:
    if who in stated:
        return Person((Id(IdKind.LOGIN, stated[who].login),), stated[who].name)
    if title or "_" not in who:
        return Person((Id(IdKind.LOGIN, who.removeprefix(title)),))
    # The username could begin after any "_".
    endings = [who[at + 1 :] for at, character in enumerate(who) if character == "_"]
    return Person(tuple(Id(IdKind.LABEL, ending) for ending in endings))


def _receipt(listing: Listing, name: str) -> _Receipt:
    """Return a receipt less the student's own words, which could imitate any line."""
    try:
        text = listing.read(name).decode(errors="replace").replace("\r\n", "\n")
    except UnreadableError:
        return _Receipt()
    head = text.partition("\nSubmission Field:")[0].partition("\n\n")[0]
    if "\nFiles:" not in text:
        return _Receipt(head)
    return _Receipt(head, files=text.rpartition("\nFiles:")[2][:100_000])


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this row is the header of the Grade Center's file."""
    return any(COLUMN.fullmatch(title.strip()) for title in row)


def people(table: Table) -> dict[int, Person]:
    """Return the students of the Grade Center's file, by row number."""
    ids = id_columns(table, IDS)
    if IdKind.LOGIN not in ids.values():  # the titles are translated, but their order is fixed
        has_a_number = len(table.header) > 3 and not COLUMN.fullmatch(table.header[3].strip())
        ids = {2: IdKind.LOGIN}
        if has_a_number:
            ids[3] = IdKind.NUMBER
    if table.column("last name") is None and min(ids) >= 2:
        names = [1, 0]  # the titles are translated, and the names stand before the ids
    else:
        names = name_columns(table)
    return people_in(table, table.body(), ids, names)


def gradebook(table: Table) -> Gradebook:
    """Return where the Grade Center's file takes its marks."""
    columns = []
    for at, title in enumerate(table.header):
        match = COLUMN.fullmatch(title.strip())
        if match:
            columns.append(Column(at, title=match[1], out_of=match[2]))
    advice = ""
    if table.separator == "\t":
        advice = (
            "The file has tabs between its cells, like your export. If Blackboard asks for the "
            "delimiter, choose Tab. If it refuses the file, give it your export's ending, .xls."
        )
    return Gradebook(columns, identity=list(range(columns[0].at)), advice=advice)


SYSTEM = System("Blackboard", download, is_header, people, gradebook)
