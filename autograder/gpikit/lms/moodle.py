"""Moodle: the download of submissions, and the grading worksheet, in any language."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, key, number_in
from .people import Id, Kind, Person
from .system import NAMES, Column, Gradebook, Read, Sent, System, id_columns, people_in

# The number is a participant's, or a group's. Only a roster can tell which.
FILE = re.compile(r"(?P<name>[^_]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<filename>.*)")
PARTICIPANT = re.compile(r"([^\W\d][^\d@]{1,30}?)\s?(\d+)")  # "Participant 4001", "参加者4001"
MAXIMUM = re.compile(r"\d+[.,]\d+")
IDS = {"id number": Kind.NUMBER, "username": Kind.LOGIN}
NO = {"no", "nein", "non", "não", "nee", "nej", "nei", "nie", "ne", "ei", "нет", "いいえ", "否"}


def download(names: Sequence[str], read: Read) -> dict[str, Sent]:
    matches = {name: match for name in names if (match := FILE.fullmatch(name))}
    who = {(match["name"], match["id"]) for match in matches.values()}
    # Blind marking gives everyone the word "Participant", in the teacher's language.
    blind = len(who) > 2 and len({name for name, _ in who}) == 1
    sent = {}
    for file, match in matches.items():
        name = "" if blind or match["name"] == "Participant" else match["name"]
        ids = (Id(Kind.MOODLE, match["id"]),) if match["id"] else ()
        team = name.partition("-")[0] if "-" in name else ""  # before 4.1: "Group-Full Name"
        sent[file] = Sent((Person(ids, name),), filename=match["filename"], team=team)
    return sent


def _scale_or_maximum(header: Row, rows: list[Row]) -> int | None:
    """Titles are translated, so it is known by what all rows share. The grade precedes it."""
    for title in ("maximumgrade", "scale"):
        if title in (keys := [*map(key, header)]):
            return keys.index(title)
    shared = [at for at in range(2, len(header)) if len({cell(row, at) for row in rows}) == 1]
    fitting = (
        at for at in shared if MAXIMUM.fullmatch(cell(rows[0], at)) or "\n" in cell(rows[0], at)
    )
    # A spreadsheet drops the decimals.
    whole = (at for at in shared if cell(rows[0], at).isdigit() and at + 3 < len(header))
    return max(fitting, default=None) or max(whole, default=None)


def is_header(row: Row, below: list[Row]) -> bool:
    rows = [each for each in below if any(each)]
    if "identifier" in map(key, row):
        return True
    if len(row) < 5 or not rows or PARTICIPANT.fullmatch(row[0].strip()) or key(row[0]) in NAMES:
        return False
    words = {(m := PARTICIPANT.fullmatch(cell(each, 0))) and m[1] for each in rows}
    return len(words) == 1 and None not in words and _scale_or_maximum(row, rows) is not None


def people(table: Table) -> dict[int, Person]:
    first, numbered, word = table.column("identifier") or 0, [], ""
    for number, row in table.body():
        if not (match := PARTICIPANT.fullmatch(cell(row, first))):
            raise table.complaint(number, "it does not begin with a participant's number.")
        numbered.append((number, [*row[:first], match[2], *row[first + 1 :]]))
        word = match[1]
    rows = [row for _, row in numbered]
    maximum = _scale_or_maximum(table.header, rows) if rows else None
    grade = table.column("grade") or (maximum or len(table.header)) - 1
    emails = [at for at in range(len(table.header)) if rows and "@" in cell(rows[0], at)][:1]
    ids = {first: Kind.MOODLE, **id_columns(table, IDS), **dict.fromkeys(emails, Kind.EMAIL)}
    name, group = table.column("full name"), table.column("group")
    handed_in = table.column("last modified (submission)")
    if table.column("identifier") is None:
        # Translated: the name and the site's identity fields, the status, the group, the grade.
        # Under blind marking the status comes first, and many rows share one.
        distinct = len({cell(row, 1) for row in rows}) == len(rows)
        name = 1 if emails or (grade > 2 and distinct) else None
        group = grade - 1 if grade - 1 > max([*emails, name or 0]) + 1 else None
        handed_in = grade + 3
    found = people_in(table, numbered, ids, [] if name is None else [name], group)
    return {
        number: replace(found[number], unnamed_as=word, handed_in=cell(row, handed_in).strip("-"))
        for number, row in numbered
    }


def gradebook(table: Table) -> Gradebook:
    rows = dict(table.body())
    if (maximum := _scale_or_maximum(table.header, [*rows.values()])) is None:
        raise KitError(f"{table.path} has no maximum grade or scale. Download the worksheet again.")
    at, text = table.column("grade") or maximum - 1, cell(next(iter(rows.values())), maximum)
    scale = [] if number_in(text) is not None else text.splitlines()
    # "Grade can be changed" follows the maximum, after the workflow's state if there is one.
    flags = [c] if (c := table.column("grade can be changed")) else [maximum + 1, maximum + 2]
    locked = (n for n, row in rows.items() if NO & {cell(row, c).casefold() for c in flags})
    return Gradebook(
        [Column(at, table.header[at], number_in(text), scale)],
        closed=dict.fromkeys(locked, "locked in Moodle"),
        is_ours=True,
    )


def is_another_assignments(worksheet: Sequence[Person], senders: Sequence[Person]) -> bool:
    """Participants are numbered afresh in each assignment."""
    numbers = {row.name: row.ids[0] for row in worksheet if row.unnamed_as and row.name}
    known = [s for s in senders if s.name in numbers and s.ids and s.ids[0].kind is Kind.MOODLE]
    return bool(known) and all(sender.ids[0] != numbers[sender.name] for sender in known)


def feedback_name(name: str, participant: str) -> str:
    """The form that every version takes. Moodle splits it at each "_"."""
    words = re.sub(r"[\W_]+", " ", name).strip() or "Participant"
    return f"{words}_{participant}_assignsubmission_file_/feedback.html"


SYSTEM = System("Moodle", download, is_header, people, gradebook)
