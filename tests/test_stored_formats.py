"""Files as each release wrote them must open whole in every later one. Never edit these samples."""

import json
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.settings.reading import load_homework
from gpikit.course.variants.store import Store, draw_variant
from gpikit.grading.judge import Judge
from gpikit.workflows.writing import run
from helpers import gpikit, grade, lost, place, rows, solved, succeeding


@pytest.fixture
def stored(tmp_path):
    """Return the homework in a copy of the course that was stored in format 1."""
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "course")
    return load_homework(folder, "policy-iteration")


def test_the_same_secret_and_id_still_give_the_same_bytes(stored):
    assert draw_variant(stored, "007").to_bytes() == Store(stored).path_of("007").read_bytes()


def test_a_stored_variant_is_graded(stored):
    with Judge(stored, confined=True) as judge:
        record = grade(judge, solved(stored, student="007"), student="sample@example.org")
    assert (lost(record), record.variant, record.flags) == ([], "007", [])


def merge_marks(homework, out):
    """Do what `gpikit marks` does, and return its summary."""
    return run(place(homework, out))


def test_stored_grades_and_marks_come_back_unchanged(stored):
    summary = merge_marks(stored, stored.folder / "grades")
    row = rows(stored.folder / "grades/grades.csv")["007"]
    assert summary.changes == []
    assert (row["check_transitions"], row["patience"], row["total"]) == ("6", "3.5", "85.5")
    assert "A short answer" in (stored.folder / "grades/written.html").read_text()


def marks_in(folder):
    """Return the rows of grades.csv, without the flags and names, whose wording may change."""
    return {id: row | {"flags": "", "name": ""} for id, row in rows(folder / "grades.csv").items()}


@pytest.mark.parametrize("mishap", ["none", "sheet deleted", "killed while moving files in"])
def test_a_term_in_format_1_opens_whole(stored, mishap):
    """With a roster that came later, a resubmission, an appeal, a picture and a missing student."""
    out = stored.folder / "term"
    before = marks_in(out)
    if mishap == "sheet deleted":
        (out / "marks.csv").unlink()
        before["105"]["patience"] = ""  # format 1 kept this one nowhere else
    elif mishap != "none":
        (out / ".ready/students").mkdir(parents=True)
        (out / "students/101").rename(out / ".ready/students/101")
    for _ in range(2):
        merge_marks(stored, out)
        assert {id: {k: row[k] for k in before[id]} for id, row in marks_in(out).items()} == before
    assert "patience waits" in rows(out / "grades.csv")["102"]["flags"]
    assert "Good, élegant." in (out / "students/101/feedback.html").read_text()
    assert "On appeal." in (out / "report.html").read_text()  # it is on an earlier answer
    assert "data:image/png" in (out / "written.html").read_text()


def test_after_the_migration_files_find_their_students_and_undo_no_late_work(stored):
    files = {"class/sampleann_101_8000_hw.ipynb": "Older.", "cat.ipynb": "Older or newer?"}
    write_tree(stored.folder, {name: solved(stored, patience=text) for name, text in files.items()})
    said = succeeding(stored.folder, "grade", "class", "cat.ipynb", "--out", "term")
    table = rows(stored.folder / "term/grades.csv")
    assert list(table) == ["101", "102", "103", "104", "105", "4001"]
    assert table["101"]["total"] == "93"
    assert "waits" not in table["101"]["flags"]
    assert "the later?" in said


@pytest.mark.parametrize(
    "pattern", ["course.toml", "release/*/staff/*/007.json", "grades/*/*/record.json"]
)
def test_a_newer_format_is_refused(stored, pattern):
    (path,) = stored.folder.glob(pattern)
    path.write_text(
        path.read_text().replace("format = 1", "format = 4").replace('"format": 1', '"format": 9')
    )
    with pytest.raises(KitError, match="needs a newer gpikit"):
        Store(load_homework(stored.folder, stored.name)).current("007")
        merge_marks(stored, stored.folder / "grades")


@pytest.fixture
def second(tmp_path):
    """A term under 0.2.0: a class's table, a resubmission, a choice, an undo, an own assignment."""
    zipfile.ZipFile(Path(__file__).parent / "format_2.zip").extractall(tmp_path)
    return load_homework(tmp_path, "policy-iteration")


def test_a_term_in_format_2_opens_whole_and_goes_on(second):
    out = second.folder / "grades"
    before = rows(out / "grades.csv")
    merge_marks(second, out)
    assert rows(out / "grades.csv") == before
    assert "A sample comment." in (out / "students/007/feedback.html").read_text()
    for command in (["marks", "sheet.csv"], ["grade", "009.ipynb"], ["grade"]):
        succeeding(second.folder, *command)
    table = rows(out / "grades.csv")
    assert [row["total"] for row in table.values()] == ["61", "58", "56"]
    assert table["009"]["flags"] == "1 still to mark"


def test_variants_of_format_2_open_and_are_drawn_as_they_were(second):
    assert draw_variant(second, "007").to_bytes() == Store(second).path_of("007").read_bytes()
    own = Store(load_homework(second.folder, "hw-2")).current("001").problem
    assert (own.about, len(own.variables["my_y"])) == ("Your own series.", 4)


def test_a_newer_ledger_is_refused(second):
    sqlite3.connect(second.folder / "grades/ledger.sqlite").execute("PRAGMA user_version = 5")
    assert "needs a newer gpikit" in gpikit(second.folder, "marks").stderr


def test_marks_on_unreadable_work_outlast_grading_the_same_download_again(stored):
    out = stored.folder / "term"
    path = out / "students/101/record.json"
    record = json.loads(path.read_bytes())
    path.write_text(json.dumps(record | {"status": "unreadable", "questions": {}}))
    lines = (f"101,{question.id},2" for question in stored.questions)
    (out / "marks.csv").write_text("\n".join(["student,question,mark", *lines]))
    assert "files were not kept" in succeeding(stored.folder, "grade", "--out", out)
    write_tree(stored.folder, {f"class/sampleann_101_{record['attempt']}_hw.pdf": b"%PDF"})
    write_tree(stored.folder, {"class/new_999_9999_hw.ipynb": solved(stored)})
    succeeding(stored.folder, "grade", "class", "--out", out)
    row = rows(out / "grades.csv")["101"]
    assert row["total"] == "32"
    assert "waits" not in row["flags"]


@pytest.fixture
def marked(tmp_path):
    """Another term under 0.2.0: namesakes, two markers, adjustments, a late fix, a TA's copy."""
    zipfile.ZipFile(Path(__file__).parent / "format_2_marked.zip").extractall(tmp_path)
    return tmp_path


def totals(folder):
    """Return each student's total, as grades.csv has it."""
    return {id: row["total"] for id, row in rows(folder / "grades/grades.csv").items()}


def test_a_marked_term_in_format_2_opens_whole_from_its_ledger_alone(marked):
    before = marks_in(marked / "grades")
    sheet = (marked / "grades/marks.csv").rename(marked / "old.csv")
    # While Bob's marks conflict, another of the two is shown than that release showed.
    assert "Marks that changed:\n  bob: 14 -> 12 (lookahead)\nWaiting" in succeeding(
        marked, "marks"
    )
    assert marks_in(marked / "grades") | {"bob": before["bob"]} == before
    page = (marked / "grades/written.html").read_text()
    assert r'"comment": "Al says.\nBo says.", "ticks": ["i' in page
    said = succeeding(marked, "marks", sheet, "al.csv", "bo.csv", "more.csv")
    assert said.count(".csv: 0.") == 4
    assert [line.split(":")[0] for line in said.splitlines() if "waits" in line] == ["  bob"]


def test_a_term_in_format_2_goes_on_from_another_path(marked):
    before = totals(marked)
    succeeding(marked, "marks", "held.csv")
    (marked / "class").rename(marked / "moved")
    assert "Marks that changed" not in succeeding(marked, "grade", "moved")
    assert totals(marked) == before | {"li": "10", "dee": "11", "bob": "12"}
    assert "later?" not in (marked / "grades/grades.csv").read_text()


@pytest.mark.parametrize("command", [("merge", "ta"), ("marks", "ta/marks.csv")])
def test_a_tas_copy_in_format_2_brings_its_marks(marked, command):
    assert "patience waits: the marks conflict" in succeeding(marked, *command)


@pytest.fixture
def third(tmp_path):
    """A term under 0.3.0: an own assignment, each kind of decision, ticks, and a quiz."""
    zipfile.ZipFile(Path(__file__).parent / "format_3.zip").extractall(tmp_path)
    return tmp_path


def test_a_term_in_format_3_opens_whole_from_its_ledger_alone(third):
    before = marks_in(third / "grades")
    (third / "grades/marks.csv").rename(third / "old.csv")
    assert "old.csv: 0." in succeeding(third, "marks", "old.csv", "--assignment", "walks")
    assert marks_in(third / "grades") == before
    assert "A sample comment." in (third / "grades/students/1/feedback.html").read_text()
    assert '"Homework 1": 1.' in succeeding(
        third, "gradebook", "export.csv", "--assignment", "walks"
    )


def test_a_term_in_format_3_goes_on(third):
    walks = "--assignment", "walks"
    succeeding(third, "marks", "held.csv", *walks)
    succeeding(third, "grade", "late", "--latest", *walks)
    succeeding(third, "date", "all", "on-time", *walks)
    sheet = third / "release/walks/quiz/quiz-marks.csv"
    sheet.write_text(sheet.read_text().replace(",9,12,", ",12,12,"))
    succeeding(third, "quiz", "walks", "--marks", sheet)
    assert totals(third) == {"1": "21", "2": "12.5", "3": "20.19"}
    assert "3 ask about the student's own code" in succeeding(third, "quiz", "walks")


def test_variants_of_format_3_open_with_their_types(third):
    variables = Store(load_homework(third, "walks")).current("1").problem.variables
    assert (variables["my_floor"].shape, list(variables["my_ends"])) == ((250, 250), [0, 6])


@pytest.fixture
def fourth(tmp_path):
    """A term under 0.4.0: an import, a folder of its own, late days, two markers, a leaver."""
    zipfile.ZipFile(Path(__file__).parent / "format_4.zip").extractall(tmp_path)
    return tmp_path


def test_a_term_in_format_4_opens_whole_from_its_ledgers_alone(fourth):
    folders = [fourth / "grades", fourth / "marks-for-means", fourth / "term"]
    before = [marks_in(folder) for folder in folders]
    for folder in folders:
        (folder / "grades.csv").unlink()
    (fourth / "grades/marks.csv").rename(fourth / "old.csv")
    assert succeeding(fourth, "marks", "old.csv", "al.csv", "bo.csv").count(".csv: 0.") == 3
    succeeding(fourth, "status")
    assert [marks_in(folder) for folder in folders] == before
    assert "A sample comment." in (fourth / "grades/students/2/feedback.html").read_text()
    succeeding(fourth, "gradebook", "export.csv")
    assert "1,Ann Sample,4,17.7" in (fourth / "term/gradebook.csv").read_text()


def test_a_term_in_format_4_goes_on(fourth):
    succeeding(fourth, "marks", "held.csv")
    succeeding(fourth, "grade", "late", "--latest")
    succeeding(fourth, "date", "2", "on-time", "--assignment", "walks")
    # Her free day now goes to the second homework.
    succeeding(fourth, "date", "1", "on-time", "--assignment", "means")
    assert totals(fourth) == {"1": "19", "2": "12.5"}


def test_an_import_in_format_1_still_tells_an_edit_from_the_master(fourth):
    question, master = fourth / "means/questions/q1.py", fourth / "master.ipynb"
    question.write_text(question.read_text().replace("POINTS = 4", "POINTS = 6"))
    master.write_text(master.read_text().replace("[1, 2]) == 1.5", "[1, 4]) == 2.5"))
    succeeding(fourth, "new", "means", "--from", master)
    assert "POINTS = 6" in question.read_text()
    assert "[1, 4]) == 2.5" in question.read_text()
