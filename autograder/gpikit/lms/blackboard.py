"""Blackboard: the download of an assignment, and the Grade Center's file."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from ..common.errors import UnreadableError
from ..common.tables import Row, Table, number_in
from .dates import moment_in
from .people import Id, Kind, Person
from .system import Column, Gradebook, Read, Sent, System, id_columns, name_columns, people_in

FILE = re.compile(r"(?P<who>.+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<filename>.+)|\.txt)")
NAME = re.compile(r"(?m)^Name: (.*) \((\S+)\)\s*$")
COLUMN = re.compile(r"(.*?) \[Total Pts: (?:up to )?([\d.,]+)[^\]]*\] \|\d+")
IDS = {"username": Kind.LOGIN, "student id": Kind.NUMBER}


def download(names: Sequence[str], read: Read) -> dict[str, Sent | None]:
    matches = {name: match for name in names if (match := FILE.fullmatch(name))}
    receipts = {
        (m["who"], m["stamp"]): _text(read, n) for n, m in matches.items() if not m["filename"]
    }
    stated = {who: m.groups() for (who, _), text in receipts.items() if (m := NAME.search(text))}
    title = _title({match["who"] for match in matches.values()}, stated)
    found: dict[str, Sent | None] = {}
    for name, match in matches.items():
        receipt = receipts.get((match["who"], match["stamp"]), "")
        submitted = re.search(r"(?m)^Date Submitted: (.*)", receipt)
        stamped = "{}-{}-{}T{}:{}:{}".format(*match["stamp"].split("-"))
        found[name] = sent = Sent(
            (_sender(match["who"], title, stated),),
            match["stamp"],
            int(match["stamp"].replace("-", "")),
            (submitted and moment_in(submitted[1])) or stamped,
            filename=match["filename"] or "receipt.txt",
        )
        # A mangled name is tied to its student by the receipt alone.
        pairs = re.findall(
            r"Original filename: (.*?)\s*\n\s*Filename: (.*?)\s*$", receipt, re.MULTILINE
        )
        for original, stored in pairs:
            if stored in names and stored not in matches and "/" not in original:
                found[stored] = replace(sent, filename=original)
    return found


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
        return Person((Id(Kind.LOGIN, login),), name)
    endings = (who[at + 1 :] for at, character in enumerate(who) if character == "_")
    return Person(tuple(Id(Kind.LABEL, ending) for ending in endings))


def _text(read: Read, name: str) -> str:
    """Less the student's own words, which could imitate any line."""
    with contextlib.suppress(UnreadableError):
        text = read(name)[:100_000].decode(errors="replace")
        head, _, rest = text.partition("\nSubmission Field:")
        return head + rest[rest.rfind("\nFiles:") :]
    return ""


def is_header(row: Row, below: list[Row]) -> bool:
    return any(COLUMN.fullmatch(title.strip()) for title in row)


def people(table: Table) -> dict[int, Person]:
    ids = id_columns(table, IDS) or {2: Kind.LOGIN}  # the titles may be translated
    return people_in(table, table.body(), ids, name_columns(table) or [1, 0])


def gradebook(table: Table) -> Gradebook:
    titles = {at: COLUMN.fullmatch(title.strip()) for at, title in enumerate(table.header)}
    columns = [Column(at, m[1], number_in(m[2])) for at, m in titles.items() if m]
    return Gradebook(columns, list(range(columns[0].at)))


SYSTEM = System("Blackboard", download, is_header, people, gradebook)
