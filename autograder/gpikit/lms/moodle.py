"""Moodle: the download of submissions, and the grading worksheet, in any language."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, key, number_in
from .dates import YEAR
from .moodle_status import looks_like_one
from .people import Id, IdKind, Person
from .system import NAMES, Column, Gradebook, Listing, Sent, System, id_columns, people_in

# The number is a participant's, or a group's. Only a roster can tell which.
FILE = re.compile(
    r"(?P<name>[^_]*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)_?(?P<filename>.*)"
)
PARTICIPANT = re.compile(r"([^\W\d][^\d@]{1,30}?)\s?(\d+)")  # "Participant 4001", "参加者4001"
MAXIMUM = re.compile(r"\d+[.,]\d+")
IDS = {"id number": IdKind.NUMBER, "username": IdKind.LOGIN}
NO = {"no", "nein", "non", "não", "nee", "nej", "nei", "nie", "ne", "ei", "нет", "いいえ", "否"}
NO |= {"hay\u0131r", "nem", "nu", "όχι", "ні", "不", "아니오", "לא", "لا", "không", "tidak", "ez"}
REGRADE = (
    'To change grades that Moodle has already, use a newly downloaded worksheet, and tick "Allow '
    'updating records that have been modified more recently in Moodle than in the spreadsheet" '
    "when you upload it. Moodle may skip them otherwise."
)


def download(listing: Listing) -> dict[str, Sent]:
    """Return what the names in a download of Moodle's say."""
    matches = {name: match for name in listing.names if (match := FILE.fullmatch(name))}
    who = {(match["name"], match["id"]) for match in matches.values()}
    # Blind marking gives everyone the word "Participant", in the teacher's language.
    is_blind = len(who) > 2 and len({name for name, _ in who}) == 1
    sent = {}
    for file, match in matches.items():
        name = "" if is_blind or match["name"] == "Participant" else match["name"]
        ids = (Id(IdKind.MOODLE, match["id"]),) if match["id"] else ()
        sent[file] = Sent(
            senders=(Person(ids, name),),
            written=match.start("filename"),
            filename=match["filename"],
            team=name.partition("-")[0] if "-" in name else "",  # before 4.1: "Group-Full Name"
            # An online text has the time of the download instead.
            is_dated_by_the_zip=match["plugin"] == "file",
        )
    return sent


def _scale_or_maximum(header: Row, rows: list[Row]) -> int | None:
    """Titles are translated, so it is known by what all rows share. The grade precedes it."""
    titles = [key(title) for title in header]
    for title in ("maximumgrade", "scale"):
        if title in titles:
            return titles.index(title)
    shared = [at for at in range(2, len(header)) if len({cell(row, at) for row in rows}) == 1]
    for at in reversed(shared):
        if MAXIMUM.fullmatch(cell(rows[0], at)) or "\n" in cell(rows[0], at):
            return at
    # A spreadsheet drops the decimals.
    whole = [at for at in shared if cell(rows[0], at).isdigit() and at + 3 < len(header)]
    return max(whole, default=None)


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this row is the header of a grading worksheet."""
    rows = [each for each in below if any(each)]
    if "identifier" in map(key, row):
        return True
    if len(row) < 5 or not rows or PARTICIPANT.fullmatch(row[0].strip()) or key(row[0]) in NAMES:
        return False
    matches = [PARTICIPANT.fullmatch(cell(each, 0)) for each in rows]
    words = {match[1] if match else None for match in matches}
    return len(words) == 1 and None not in words and _scale_or_maximum(row, rows) is not None


@dataclass
class _Columns:
    """Where a worksheet has what. Each is None if it has no such column."""

    name: int | None
    email: int | None
    status: int | None
    due: int | None
    group: int | None
    handed_in: int | None


def _columns(table: Table, rows: list[Row]) -> _Columns:
    everywhere = range(len(table.header))
    email = next((at for at in everywhere if rows and "@" in cell(rows[0], at)), None)
    if table.column("identifier") is None:
        return _translated_columns(table, rows, email)
    return _Columns(
        name=table.column("full name"),
        email=email,
        status=table.column("status"),
        due=table.column("due date"),
        group=table.column("group"),
        handed_in=table.column("last modified (submission)"),
    )


def _translated_columns(table: Table, rows: list[Row], email: int | None) -> _Columns:
    """Find the columns by their order, which is the same in every language, and their contents.

    The order is: identifier, name, the site's identity fields, status, three dates, group, marker,
    grade, maximum, workflow, whether it is locked, and the time of the submission. Only the
    status, the grade and what follows the workflow are always there.
    """

    def cells(at: int) -> list[str]:
        return [cell(row, at) for row in rows]

    def has_dates(at: int) -> bool:
        return all(text in ("", "-") or YEAR.search(text) for text in cells(at))

    maximum = _scale_or_maximum(table.header, rows) or len(table.header)
    grade = maximum - 1
    statuses = [at for at in range(1, grade) if any(map(looks_like_one, cells(at)))]
    # Under blind marking the status comes first, and many rows share one.
    is_named = email is not None or (grade > 2 and len(set(cells(1))) == len(rows))
    status = statuses[0] if statuses else (email or int(is_named)) + 1
    has_due_dates = grade - status > 3 and all(has_dates(status + n) for n in (1, 2, 3))
    group = status + (4 if has_due_dates else 1)
    times = [at for at in range(maximum + 2, len(table.header)) if has_dates(at)]
    return _Columns(
        name=1 if status > 1 else None,
        email=email,
        status=status,
        due=status + 2 if has_due_dates else None,
        group=group if group < grade else None,
        handed_in=times[0] if times else None,
    )


def people(table: Table) -> dict[int, Person]:
    """Return a worksheet's participants, by row number."""
    first, word = table.column("identifier") or 0, ""
    numbered = []
    for number, row in table.body():
        match = PARTICIPANT.fullmatch(cell(row, first))
        if not match:
            raise table.complaint(number, "it does not begin with a participant's number.")
        numbered.append((number, [*row[:first], match[2], *row[first + 1 :]]))
        word = match[1]
    columns = _columns(table, [row for _, row in numbered])
    ids = {first: IdKind.MOODLE, **id_columns(table, IDS)}
    if columns.email is not None:
        ids[columns.email] = IdKind.EMAIL
    found = people_in(table, numbered, ids, [] if columns.name is None else [columns.name])
    for number, row in numbered:
        group = cell(row, columns.group)
        found[number] = replace(
            found[number],
            groups=(group,) if group else (),  # it is one name, even if it has a comma in it
            unnamed_as=word,
            handed_in=cell(row, columns.handed_in).strip("-"),
            status=cell(row, columns.status),
            due=cell(row, columns.due),
        )
    return found


def gradebook(table: Table) -> Gradebook:
    """Return where a worksheet takes its marks."""
    rows = dict(table.body())
    maximum = _scale_or_maximum(table.header, list(rows.values()))
    if maximum is None:
        raise KitError(f"{table.path} has no maximum grade or scale. Download the worksheet again.")
    at = table.column("grade") or maximum - 1
    text = cell(next(iter(rows.values())), maximum)
    scale = [] if number_in(text) is not None else text.splitlines()
    # "Grade can be changed" follows the maximum, after the workflow's state if there is one.
    titled = table.column("grade can be changed")
    flags = [titled] if titled else [maximum + 1, maximum + 2]
    closed = {}
    for number, row in rows.items():
        if any(cell(row, flag).casefold() in NO for flag in flags):
            closed[number] = "locked in Moodle"
    return Gradebook(
        [Column(at, table.header[at], "" if scale else text, scale)],
        closed=closed,
        is_ours=True,
        skips_excess=True,
        advice=REGRADE,
    )


def is_another_assignments(worksheet: Sequence[Person], senders: Sequence[Person]) -> bool:
    """Return whether a worksheet and a download disagree. Each assignment has its own numbers."""
    groups = {group for row in worksheet for group in row.groups}
    numbers: dict[str, set[Id]] = {}
    for row in worksheet:
        if row.unnamed_as and row.name and row.name not in groups:
            numbers.setdefault(row.name, set()).add(row.ids[0])
    known = [s for s in senders if s.name in numbers and s.ids and s.ids[0].kind is IdKind.MOODLE]
    return bool(known) and all(sender.ids[0] not in numbers[sender.name] for sender in known)


def feedback_name(name: str, number: str) -> str:
    """Return the form that every version takes. The number is a group's, if groups hand in."""
    words = " ".join(re.sub(r"[\x00-/:-@\[-`{-\x7f]", " ", name).split())  # Moodle splits at "_"
    return f"{words or 'Participant'}_{number}_assignsubmission_file_/feedback.html"


SYSTEM = System("Moodle", download, is_header, people, gradebook)
