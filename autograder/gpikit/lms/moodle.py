"""Moodle: the download of submissions, and the grading worksheet, in any language."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, key, number_in
from . import moodle_quiz
from .dates import YEAR
from .moodle_status import looks_like_one, progress_of
from .people import Id, IdKind, Person
from .system import (
    NAMES,
    Column,
    Gradebook,
    Listing,
    Returning,
    Sent,
    System,
    Worksheets,
    id_columns,
    people_in,
)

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
    matches = listing.matching(FILE)
    who = {(match["name"], match["id"]) for match in matches.values()}
    # Blind marking gives everyone the word "Participant", in the teacher's language.
    is_blind = len(who) > 2 and len({name for name, _ in who}) == 1
    sent = {}
    for file, match in matches.items():
        name = "" if is_blind or match["name"] == "Participant" else match["name"]
        ids = (Id(IdKind.MOODLE, match["id"]),) if match["id"] else ()
        team, hyphen, _ = name.partition("-")  # before 4.1: "Group-Full Name"
        sent[file] = Sent(
            senders=(Person(ids, name),),
            written=match.start("filename"),
            filename=match["filename"],
            team=team if hyphen else "",
            # An online text has the time of the download instead.
            is_dated_by_the_zip=match["plugin"] == "file",
        )
    return sent


def _scale_or_maximum(header: Row, rows: list[Row]) -> int | None:
    """Return the column of the maximum grade or the scale. The grade precedes it.

    If the titles are translated, it is known by what all rows share.
    """
    titles = [key(title) for title in header]
    for title in ("maximumgrade", "scale"):
        if title in titles:
            return titles.index(title)
    shared = {}  # the text of each column that has only one, from the right
    for at in reversed(range(2, len(header))):
        texts = {cell(row, at) for row in rows}
        if len(texts) == 1:
            shared[at] = texts.pop()
    for at, text in shared.items():
        is_a_scale = "\n" in text
        if is_a_scale or MAXIMUM.fullmatch(text):
            return at
    # A spreadsheet drops the decimals.
    for at, text in shared.items():
        if text.isdigit() and at + 3 < len(header):
            return at
    return None


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this row is the header of a grading worksheet."""
    rows = [each for each in below if any(each)]
    if "identifier" in map(key, row):
        return True
    if len(row) < 5 or not rows:
        return False
    if PARTICIPANT.fullmatch(row[0].strip()) or key(row[0]) in NAMES:
        return False
    # In another language, each row under it begins with that language's word for "Participant".
    words = set()
    for each in rows:
        match = PARTICIPANT.fullmatch(cell(each, 0))
        if not match:
            return False
        words.add(match[1])
    return len(words) == 1 and _scale_or_maximum(row, rows) is not None


@dataclass
class _Columns:
    """Where a worksheet has what. Each is None if it has no such column."""

    name: int | None = None
    email: int | None = None
    status: int | None = None
    due: int | None = None
    group: int | None = None
    handed_in: int | None = None


def _columns(table: Table, rows: list[Row]) -> _Columns:
    email = _email_column(table, rows)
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


def _email_column(table: Table, rows: list[Row]) -> int | None:
    if not rows:
        return None
    for at in range(len(table.header)):
        if "@" in cell(rows[0], at):
            return at
    return None


def _translated_columns(table: Table, rows: list[Row], email: int | None) -> _Columns:
    """Find the columns by their order, which is the same in every language, and their contents.

    The order is: identifier, name, the site's identity fields, status, three dates, group, marker,
    grade, maximum, workflow, whether it is locked, and the time of the submission. Only the
    status, the grade and what follows the workflow are always there.
    """
    maximum = _scale_or_maximum(table.header, rows) or len(table.header)
    grade = maximum - 1
    status = _status_column(rows, email, grade)
    columns = _Columns(email=email, status=status)
    if status > 1:
        columns.name = 1

    dates = range(status + 1, status + 4)  # from when it is open, when it is due, and the cut-off
    following = status + 1
    if dates.stop <= grade and all(_has_dates(rows, at) for at in dates):
        columns.due = dates[1]
        following = dates.stop
    if following < grade:
        columns.group = following

    for at in range(maximum + 2, len(table.header)):
        if _has_dates(rows, at):
            columns.handed_in = at
            break
    return columns


def _status_column(rows: list[Row], email: int | None, grade: int) -> int:
    """Return the column of statuses: by its words if they are known, and else by its place."""
    for at in range(1, grade):
        if any(looks_like_one(cell(row, at)) for row in rows):
            return at
    if email:
        return email + 1
    # Under blind marking the status comes first, and many rows share one.
    all_differ = len({cell(row, 1) for row in rows}) == len(rows)
    is_named = email is not None or (grade > 2 and all_differ)
    return 2 if is_named else 1


def _has_dates(rows: list[Row], at: int) -> bool:
    texts = [cell(row, at) for row in rows]
    return all(text in ("", "-") or YEAR.search(text) for text in texts)


def people(table: Table) -> dict[int, Person]:
    """Return a worksheet's participants, by row number."""
    first = table.column("identifier") or 0
    word = ""  # for "Participant"
    numbered = []  # the rows, with the bare number in place of "Participant 4001"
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
    names = [] if columns.name is None else [columns.name]
    found = people_in(table, numbered, ids, names)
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
    first_row = next(iter(rows.values()))
    text = cell(first_row, maximum)
    if number_in(text) is None:
        column = Column(at, table.header[at], scale=text.splitlines())
    else:
        column = Column(at, table.header[at], out_of=text, scale=[])
    # "Grade can be changed" follows the maximum, after the workflow's state if there is one.
    titled = table.column("grade can be changed")
    flags = [titled] if titled else [maximum + 1, maximum + 2]
    closed = {}
    for number, row in rows.items():
        if any(cell(row, flag).casefold() in NO for flag in flags):
            closed[number] = "locked in Moodle"
    return Gradebook(
        [column],
        closed=closed,
        is_ours=True,
        skips_excess=True,
        advice=REGRADE,
    )


def is_another_assignments(worksheet: Sequence[Person], senders: Sequence[Person]) -> bool:
    """Return whether a worksheet and a download disagree. Each assignment has its own numbers."""
    groups: set[str] = set()
    for row in worksheet:
        groups.update(row.groups)
        groups.update(map(folder_of_group, row.groups))
    numbers: dict[str, set[Id]] = {}
    for row in worksheet:
        if row.unnamed_as and row.name and row.name not in groups:
            numbers.setdefault(row.name, set()).add(row.ids[0])
    known = []
    for sender in senders:
        has_a_number = bool(sender.ids) and sender.ids[0].kind is IdKind.MOODLE
        if has_a_number and sender.name in numbers:
            known.append(sender)
    return bool(known) and all(sender.ids[0] not in numbers[sender.name] for sender in known)


def folder_of_group(group: str) -> str:
    """Return what is left of a group's name in a download. It is escaped as for HTML first."""
    escaped = html.escape(group, quote=False)
    without_signs = re.sub(r"""[&<>"`|':\\/]""", "", escaped)
    return " ".join(without_signs.replace("_", " ").split())


def feedback_name(sender: Person, downloaded: Sequence[str]) -> str:
    """Return a name for feedback that every version takes. The sender may be a group."""
    # Moodle splits a name at "_".
    words = " ".join(re.sub(r"[\x00-/:-@\[-`{-\x7f]", " ", sender.name).split())
    return f"{words or 'Participant'}_{sender.id}_assignsubmission_file_/feedback.html"


SYSTEM = System(
    "Moodle",
    download,
    is_header,
    people,
    gradebook,
    worksheets=Worksheets(progress_of, folder_of_group, is_another_assignments),
    quiz_export=moodle_quiz.EXPORT,
    returning=Returning(
        feedback_name, "Upload multiple feedback files in a zip", reaches_anyone_by=IdKind.MOODLE
    ),
)
