"""Canvas: the download of submissions, and the gradebook's export and import."""

import re
from collections import Counter
from collections.abc import Sequence

from ..common.tables import Row, Table, cell, key
from .people import Id, IdKind, Person
from .system import (
    Column,
    Gradebook,
    Listing,
    Returning,
    Sent,
    System,
    columns_titled,
    has_titles,
    id_columns,
    name_columns,
    people_in,
)

# The name has word characters alone. Ruby's include the marks that combine with a letter, and the
# joiners, which have become "_" here. An attachment's id has three digits or more, which tells it
# from a day in a file's name.
WHO = (
    r"(?P<early>LATE_)?anon_(?P<anon>[A-Za-z0-9]+)"
    r"|(?P<name>(?:\w|[^\x00-\x7f])*?{})(?P<late>_LATE|_late)?_(?P<id>\d+)"
)
WHAT = r"_(?:(?P<attachment>\d{3,30})_|(?=(?:text|link)\.html$))(?P<filename>.+)"
FILE = re.compile(f"(?:{WHO.format('')}){WHAT}")
GROUP_FILE = re.compile("(?:" + WHO.format(r"_\d+") + ")" + WHAT)  # its name ends in a number
BLACKBOARDS_ZIP = re.compile(r"gradebook_.*\d{4}(-\d\d){5}")
DATE = re.compile(r"20[2-9]\d[01]\d[0-3]\d")
IDS = {
    "id": IdKind.CANVAS,
    "canvas user id": IdKind.CANVAS,  # in the export of a set of groups, as are the last two
    "sis user id": IdKind.NUMBER,
    "sis login id": IdKind.LOGIN,
    "user id": IdKind.NUMBER,
    "login id": IdKind.LOGIN,
    "email": IdKind.EMAIL,
}
IDENTITY = (
    "student",
    "last name",
    "first name",
    "id",
    "sis user id",
    "sis login id",
    "integration id",
    "root account",
    "section",
)
ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
TEST_STUDENT = ("studenttest", "teststudent")  # whom Canvas adds for the student view


def download(listing: Listing) -> dict[str, Sent]:
    """Return what the names in a download of Canvas's say."""
    matches = listing.matching(FILE)
    plain = {name: match for name, match in matches.items() if not BLACKBOARDS_ZIP.match(name)}
    repeats = Counter(match["attachment"] for match in plain.values() if match["attachment"])
    if repeats and all(map(DATE.fullmatch, repeats)):
        return {}  # these are dates that students wrote, and no attachments' ids
    found = {}
    for name, match in plain.items():
        is_repeated = repeats[match["attachment"]] > 1
        as_group = _as_a_groups(match)
        if as_group and (is_repeated or _is_likelier(as_group, match, listing)):
            found[name] = _sent(as_group)
        # math_301_2026_ann and math_301_2026_bob only look like Canvas's, whose ids never repeat.
        elif not is_repeated:
            found[name] = _sent(match)
    return found


def _as_a_groups(match: re.Match[str]) -> re.Match[str] | None:
    """Return the reading in which the first number ends a group's name, as in team_1_101_9001_hw.

    Canvas leaves no number between two "_" in a name, so there is no third reading. In neither is
    the user's id a part that the student chose.
    """
    other = GROUP_FILE.fullmatch(match.string)
    if other and other["name"] == f"{match['name']}_{match['id']}":
        return other
    return None


def _is_likelier(as_group: re.Match[str], plain: re.Match[str], listing: Listing) -> bool:
    """Return whether a name that can be read in both ways is more likely a group's."""
    if listing.is_known(Person((Id(IdKind.CANVAS, as_group["id"]),))):
        return True
    if listing.is_known(Person((Id(IdKind.CANVAS, plain["id"]),))):
        return False
    return len(plain["id"]) < 3  # teams are counted from 1, and Canvas's users are many


def _sent(match: re.Match[str]) -> Sent:
    if match["id"]:
        id = Id(IdKind.CANVAS, match["id"])
    else:
        id = Id(IdKind.ANONYMOUS, match["anon"])
    return Sent(
        senders=(Person((id,), match["name"] or ""),),
        written=match.start("filename"),
        order=int(match["attachment"] or 0),
        late=bool(match["late"] or match["early"]),
        # Canvas adds -1, -2 to a name that a student has used before, in any assignment.
        filename=re.sub(r"-\d+(?=\.py$)", "", match["filename"]),
    )


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this row is the header of a gradebook's export, or of a set of groups'."""
    if has_titles(row, "canvas user id"):
        return True
    if not has_titles(row, "id"):
        return False
    has_a_sis_id = has_titles(row, "sis login id") or has_titles(row, "sis user id")
    return has_a_sis_id or any(ASSIGNMENT.fullmatch(title) for title in row)


def _heads(table: Table) -> dict[int, Row]:
    """Return the rows of posting policies and of points. They come first, and have no id."""
    if table.column("id") is None:
        return {}
    ids = id_columns(table, IDS)
    heads: dict[int, Row] = {}
    for number, row in table.body():
        if len(heads) == 2 or any(cell(row, column) for column in ids):
            break
        heads[number] = row
    return heads


def people(table: Table) -> dict[int, Person]:
    """Return the students of an export, by row number."""
    heads = _heads(table)
    rows = [(number, row) for number, row in table.body() if number not in heads]
    found = people_in(table, rows, id_columns(table, IDS), name_columns(table))
    return {row: person for row, person in found.items() if key(person.name) not in TEST_STUDENT}


def gradebook(table: Table) -> Gradebook:
    """Return where an export takes its marks.

    Canvas takes every cell of an import for a change, so ours has no other assignment's.
    """
    heads = _heads(table)
    points = _row_of_points(heads)
    columns = []
    for at, title in enumerate(table.header):
        match = ASSIGNMENT.fullmatch(title.strip())
        if match:
            columns.append(Column(at, title=match[1], out_of=cell(points, at)))
    return Gradebook(columns, identity=columns_titled(table, IDENTITY), head_rows=list(heads))


def _row_of_points(heads: dict[int, Row]) -> Row:
    """Return the row of points. Whatever its label says, it is the one that has a label."""
    for row in heads.values():
        if cell(row, 0) or cell(row, 1):
            return row
    return []


def feedback_name(sender: Person, downloaded: Sequence[str]) -> str:
    """Return the name that answers the first of these files whose type can hold feedback."""
    for name in downloaded:
        if re.search(r"(?i)\.(ipynb|zip|py|html)$", name):
            answer = _answer_to(name, sender.ids[0])
            if answer:
                return answer
    return ""


def _answer_to(downloaded: str, sender: Id) -> str:
    """Return the name that answers this file. Only an uploaded file can be answered, not a text."""
    plain = FILE.fullmatch(downloaded)
    if not plain:
        return ""
    extension = downloaded.rpartition(".")[2].lower()
    for match in (plain, _as_a_groups(plain)):
        if match and match["attachment"] and sender.value in (match["id"], match["anon"]):
            return f"{_addressee(match)}_{match['attachment']}_feedback.{extension}"
    return ""


def _addressee(match: re.Match[str]) -> str:
    if match["anon"]:
        return f"anon_{match['anon']}"
    # Canvas takes the first two pieces that are numbers for the ids.
    name = re.sub(r"[\d_]", "", match["name"])
    return f"{name or 'student'}_{match['id']}"


SYSTEM = System(
    "Canvas",
    download,
    is_header,
    people,
    gradebook,
    returning=Returning(feedback_name, "Re-Upload Submissions", keeps_the_students_name=True),
    names_late_work=True,
    may_deduct=True,
    sends_groups_under_a_member=True,
)
