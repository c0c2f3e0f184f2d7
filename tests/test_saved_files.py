"""Downloads, tables and notebooks as systems and spreadsheets save them, and huge ones."""

import base64
import codecs
import json
import subprocess
import sys
import tracemalloc

import pytest

from gpikit.common.errors import KitError, UnreadableError
from gpikit.common.files import MB
from gpikit.common.tables import read_table
from gpikit.lms import brightspace
from gpikit.lms.people import Id, IdKind
from gpikit.lms.roster import read_roster
from gpikit.lms.system import Listing
from gpikit.submissions.notebook import read_work
from helpers import code, rows, solved
from term import nb

TIME = "Oct 5, 2026 914 PM"
# What Brightspace writes between its ids and the time, with the number and the name in that.
SENDERS = [
    ("Ann Sample - ", None, "Ann Sample"),
    ("Ann Sample- ", None, "Ann Sample"),
    ("N0123456 - Ann Sample- ", "N0123456", "Ann Sample"),
    ("N0123456 - Ann Sample - ", "N0123456", "Ann Sample"),
    ("2026-001 - Ann-Jo Sample- ", "2026-001", "Ann-Jo Sample"),
    ("007 - Bo - Jo Sample- ", "007", "Bo - Jo Sample"),
    ("Bo - Jo Sample- ", None, "Bo - Jo Sample"),
    ("Bo- Jo Sample - ", None, "Bo- Jo Sample"),
    ("Team1 - Ann Sample - ", None, "Team1 - Ann Sample"),
    ("N1 - Class 2026 - ", "N1", "Class 2026"),
    ("007 - ", None, "007"),
]
FILES = [
    "",
    "hw.ipynb",
    "my - hw- 2.ipynb",
    "- hw.ipynb",
    "Bob Sample - Oct 1, 2026 900 AM - hw.ipynb",
    "9-2 - N9 - Bob Sample- Oct 1, 2026 900 AM - hw.ipynb",
]


@pytest.mark.parametrize(("who", "number", "name"), SENDERS)
def test_brightspaces_part_of_a_name_alone_says_who_and_when(who, number, name):
    ids = [Id(IdKind.BRIGHTSPACE, "1")]
    if number:
        ids.append(Id(IdKind.NUMBER, number))
    systems_part = f"1-2 - {who}{TIME}"
    for file in FILES:
        downloaded = f"{systems_part} - {file}" if file else systems_part
        sent = brightspace.download(Listing([downloaded], read=bytes))[downloaded]
        (sender,) = sent.senders
        assert (list(sender.ids), sender.name) == (ids, name)
        assert (sent.time, sent.filename) == ("2026-10-05T21:14:00", file)
        assert brightspace.feedback_name(downloaded) == f"{systems_part} - feedback.html"


@pytest.mark.parametrize("joint", ["/", " - "])
def test_student_numbers_in_brightspaces_names_tell_namesakes_apart(term, joint):
    files = {
        f"1-2 - N0123456 - Ann Sample- {TIME}{joint}hw.ipynb": nb(9),
        f"1-2 - N0123456 - Ann Sample- Oct 6, 2026 800 AM{joint}hw.ipynb": nb(1),
        f"3-2 - N0123457 - Ann Sample- {TIME}{joint}hw.ipynb": nb(2),
    }
    term.grade("HW Download.zip", files)
    term.zero_the_rest()
    export = (
        "OrgDefinedId,Last Name,First Name,Policy iteration Points Grade,End-of-Line Indicator\n"
        "#N0123457,Sample,Ann,,#\n#N0123456,Sample,Ann,,#\n"
    )
    assert term.gradebook(export)[1][1:] == [["#N0123457", "2", "#"], ["#N0123456", "1", "#"]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_blackboards_xls_is_a_roster_and_is_filled_in_its_own_form(term, encoding):
    column = "Policy iteration [Total Pts: 100 Score] |2"
    export = (
        f'\ufeff"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"{column}"\r\n'
        '"Núñez, Jr"\t"Zoë"\t"zn"\t"1"\t""\r\n"王"\t"芳"\t"wf"\t"2"\t"Needs Grading"\r\n'
    )
    path = term.put("gc_RL.xls", export.encode(encoding))
    files = {
        "HW_zn_attempt_2026-10-05-09-00-00_hw.ipynb": nb(9),
        "HW_wf_attempt_2026-10-05-09-00-00_hw.ipynb": nb(2),
    }
    term.grade("gradebook_RL_HW.zip", files, "--roster", path)
    assert term.table()["zn"]["name"] == "Zoë Núñez, Jr"
    term.zero_the_rest()
    assert "choose Tab" in term.run("gradebook", path)
    (written,) = term.folder.glob("grades/gradebook.*")
    assert written.read_bytes().decode(encoding) == (
        f"\ufeffLast Name\tFirst Name\tUsername\tStudent ID\t{column}\r\n"
        "Núñez, Jr\tZoë\tzn\t1\t9\r\n王\t芳\twf\t2\t2\r\n"
    )


def test_a_blackboard_export_without_last_names_takes_no_id_for_a_name(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text("First Name,Username,HW [Total Pts: 100 Score] |2\nAnn,as1,\n")
    assert [(person.id, person.name) for person in read_roster(path)] == [("as1", "Ann")]


def table_in(tmp_path, data):
    """Return the table in a file of these bytes, whose header begins with `id`."""
    path = tmp_path / "table.csv"
    path.write_bytes(data)
    return read_table(path, lambda row, _: row[:1] == ["id"], "an id")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("id,name\n1,Zoë\n".encode("utf-16-le"), "is not UTF-8 text"),
        (codecs.BOM_UTF16_LE + b"i\0d", "is not UTF-16-LE text"),
    ],
)
def test_no_encoding_is_guessed(tmp_path, data, said):
    with pytest.raises(KitError, match=said):
        table_in(tmp_path, data)


@pytest.mark.parametrize("empty", [b"\n", b",,,,\r\n", b'"",""\r\n', b" , \r", b";;\n", b","])
@pytest.mark.parametrize("last_cell", ["Bob", "", "Bob\n", '"\n"', ",\n,"])
def test_empty_rows_at_the_end_change_nothing(tmp_path, empty, last_cell):
    quoted = last_cell.replace('"', '""')
    clean = f'id,name\r\n1,Ann\r\n,\r\n2,"{quoted}"\r\n'.encode()
    table = table_in(tmp_path, clean + empty * 1000)
    assert list(table.body()) == [(2, ["1", "Ann"]), (4, ["2", last_cell])]


def test_a_million_empty_rows_from_excel_give_the_clean_gradebook(term):
    term.grade("class", {"ann.ipynb": nb(1), "bob.ipynb": nb(2)})
    term.zero_the_rest()
    export = "id,name,a,b,Policy iteration\r\nann,,,,\r\nbob,,,,\r\n"
    filled = term.gradebook(export + ",,,,\r\n" * (2**20 - 3))[1]
    assert filled[1:] == [["ann", "", "", "", "1"], ["bob", "", "", "", "2"]]


def peak_of_refusal(error, said, read, *arguments):
    """Return the most memory, in MB, that a reader takes to raise this error."""
    tracemalloc.start()
    try:
        with pytest.raises(error, match=said):
            read(*arguments)
        return tracemalloc.get_traced_memory()[1] / MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("unit", "end", "said"),
    [
        (b"\n", b"", "no header row"),
        (b",,,,\n", b"", "no header row"),
        (b",", b"", "more than 5,000,000 cells"),
        (b"\n", b"id", "more than 500,000 rows"),
        (b"a\r", b"", "more than 500,000 rows"),
        (b"ab,", b"", "more than 5,000,000 cells"),
        (b";" * 999 + b"\n", b"a", "more than 5,000,000 cells"),
    ],
    ids=range(7),
)
def test_a_huge_sheet_is_refused_in_little_memory(tmp_path, unit, end, said):
    data = unit * (45 * MB // len(unit)) + end
    assert peak_of_refusal(KitError, said, table_in, tmp_path, data) < 200


def test_a_sheet_wider_than_any_spreadsheet_is_refused(tmp_path):
    with pytest.raises(KitError, match="more than 16,384 columns"):
        table_in(tmp_path, b"id" + b",a" * 20_000)


IN_OUTPUTS = (b'{"cells": [{"source": "", "outputs": [{"text": [', b"0]}]}]}")
AS_KEYS = (b'{"cells": [], "metadata": {', b'"a": 0}}')
IN_A_CELL = (b'{"cells": [{"cell_type": "markdown", "source": "', b'"}]}')


def flooded(unit, around, size=120 * MB):
    """Return a file of about this size, with one unit over and over between a start and an end."""
    start, end = around
    return start + unit * (size // len(unit)) + end


@pytest.mark.parametrize(
    ("name", "unit", "around", "said"),
    [
        ("hw.ipynb", b'"ab",', IN_OUTPUTS, "too much saved output"),
        ("hw.ipynb", rb'"\"\\",', IN_OUTPUTS, "too much saved output"),
        ("hw.ipynb", b"1.5,", IN_OUTPUTS, "too much saved output"),
        ("hw.ipynb", b"null,", IN_OUTPUTS, "too much saved output"),
        ("hw.ipynb", b"{},", IN_OUTPUTS, "too much saved output"),
        ("hw.ipynb", b'"ab":0,', AS_KEYS, "too much saved output"),
        ("hw.ipynb", rb"ab\r", IN_A_CELL, "more than 10 MB of text"),
        ("hw.ipynb", rb"\u2028ab", IN_A_CELL, "more than 10 MB of text"),
        ("hw.py", b'"ab",', IN_OUTPUTS, "too much saved output"),
        ("hw.py", b"# COMMAND -\n", (b"", b""), "more than 2 MB of code"),
    ],
    ids=range(10),
)
@pytest.mark.sampled
def test_a_flood_of_small_things_is_refused_in_little_memory(name, unit, around, said):
    data = flooded(unit, around, size=60 * MB)
    assert peak_of_refusal(UnreadableError, f"{name} has {said}", read_work, name, data) < 300


def test_values_are_counted_in_utf_16_too():
    data = flooded(rb'"\"",', IN_OUTPUTS, size=45 * MB).decode().encode("utf-16")
    with pytest.raises(UnreadableError, match="too much saved output"):
        read_work("hw.ipynb", data)


def test_signs_in_prints_and_pasted_pictures_count_towards_no_limit():
    line = '{"V": [1, 2, 3], "path": "C:\\"}\n'
    prints = code("pass") | {"outputs": [{"text": [line] * (50 * MB // len(line))}]}
    picture = f"![](data:image/png;base64,{base64.b64encode(bytes(20 * MB)).decode()})"
    cells = [prints, {"cell_type": "markdown", "source": picture}]
    assert read_work("hw.ipynb", json.dumps({"cells": cells}).encode()).cells == cells


@pytest.mark.slow
def test_under_a_memory_cap_a_flood_costs_only_its_sender(course):
    notebook = json.loads(solved(course))
    lines = [f"sweep {number}\n" for number in range(50 * MB // 14)]
    printed = {"output_type": "stream", "name": "stdout", "text": lines}
    is_heading = ["(`detour`" in "".join(cell["source"]) for cell in notebook["cells"]]
    notebook["cells"].insert(is_heading.index(True) + 1, code("pass") | {"outputs": [printed]})
    folder = course.folder / "class"
    folder.mkdir()
    (folder / "ann.ipynb").write_text(json.dumps(notebook))
    (folder / "bob.ipynb").write_bytes(flooded(b'"ab",', IN_OUTPUTS))
    capped = 'ulimit -v 2000000 && exec "$0" -m gpikit grade class --jobs 1'
    command = ["bash", "-c", capped, sys.executable]
    done = subprocess.run(command, cwd=course.folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    table = rows(course.folder / "grades/grades.csv")
    assert (table["ann"]["status"], table["bob"]["status"]) == ("graded", "unreadable")
    assert "bob.ipynb has too much saved output" in done.stdout
