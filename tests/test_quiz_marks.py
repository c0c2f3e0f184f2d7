"""A quiz's marks, from a typed sheet or from Moodle, on their way into the totals."""

import itertools
import json
import re

import pytest

from gpikit.common.errors import KitError
from helpers import rows
from term import nb

ROSTER = (
    "id,name,email\n1,Ann Ames,ann@example.org\n2,Bo Li,b1@example.org\n3,Bo Li,b2@example.org\n"
)
HEADER = "student,name,mark,out of\n"
MOODLE = (
    '\ufeff"Last name","First name","Email address",State,"Started on",Completed,"Time taken",'
    'Grade/10.00,"Q. 1 /10.00"\n'
    'Ames,Ann,ann@example.org,Finished,"1 May",then,"2 secs",8.57,8.57\n'
    'Li,Bo,b2@example.org,Finished,"1 May",then,"2 secs",2.50,2.50\n'
    'Li,Bo,b1@example.org,"In progress","1 May",-,-,-,-\n'
    'Nobody,Known,no@example.org,Finished,"1 May",then,"2 secs",1.00,1.00\n'
    '"Overall average",,,,,,,4.02,4.02\n'
)
OWN = "release/policy-iteration/quiz/quiz-marks.csv"


def give_points(term, points=20):
    """Make the quiz count for this many points."""
    path = term.folder / "course.toml"
    path.write_text(path.read_text() + f"[policy-iteration.quiz]\npoints = {points}\n")


@pytest.fixture
def graded(term):
    """Ann has 80 of 100 and one Bo 50. The other Bo has handed nothing in."""
    term.grade("in", {"1.ipynb": nb(80), "2.ipynb": nb(50)}, roster=ROSTER)
    term.zero_the_rest()
    give_points(term)
    return term


def take(term, lines, name=OWN, *options):
    """Take in a sheet of quiz marks, and return what is printed."""
    return term.run("quiz", "--marks", term.put(name, HEADER + lines), *options)


def test_a_total_waits_for_the_quiz_and_then_has_it_on_every_page(graded):
    take(graded, "1,Ann Ames,18,24\n2,,,24\n")
    assert graded.totals() == {"1": 95, "2": 50, "3": None}
    assert "has no quiz mark" in graded.flags("2")
    _, exported = graded.gradebook("id,policy-iteration\n1,\n2,\n")
    assert exported[1:] == [["1", "95"], ["2", ""]]
    home = graded.folder / "grades/students/1"
    assert "95 of 120" in (home / "feedback.html").read_text()
    assert json.loads((home / "results.json").read_text())["score"] == 95
    assert "+15  Quiz: 18 of 24" in graded.run("history", "1")
    assert graded.table()["1"]["quiz points"] == "15"


def test_without_points_it_is_only_reported(term):
    term.grade("in", {"1.ipynb": nb(90), "2.ipynb": nb(50)}, roster=ROSTER)
    before = term.table()
    assert "far below the homework: 1" in take(term, "1,,6,24\n2,,6,24\n")
    assert term.table() == before
    report = (term.folder / "grades/report.html").read_text()
    listed = report.partition('id="conversation"')[2].partition("</table>")[0]
    assert "Ann Ames" in listed
    assert "Bo Li" not in listed


def test_words_stand_for_marks(graded):
    take(graded, "1,,Excused,24\n2,,absent,24\n3,,absent,24\n")
    assert graded.totals() == {"1": 96, "2": 50, "3": None}
    assert graded.flags("2") == ""
    take(graded, "2,,12,24\n3,,6,24\n", "make-up.csv")
    assert graded.totals() == {"1": 96, "2": 60, "3": 5}
    assert json.loads((graded.folder / "grades/students/3/results.json").read_text())["score"] == 5
    take(graded, "2,,erase,24\n3,,,24\n", "appeals.csv", "--latest")
    assert graded.totals() == {"1": 96, "2": 50, "3": 5}


def test_the_folders_own_sheet_corrects_itself_and_asks_before_it_goes_back(graded):
    for mark, total in ((12, 90), (18, 95), (18, 95)):
        take(graded, f"1,,{mark},24\n")
        assert (graded.totals()["1"], graded.flags("1")) == (total, "")
    take(graded, "1,,12,24\n")
    graded.answer("1: the quiz", "18 of 24")
    take(graded, "1,,12,24\n")
    assert (graded.totals()["1"], graded.flags("1")) == (95, "")


def test_two_sheets_that_differ_wait_until_one_is_the_latest(graded):
    take(graded, "1,,12,24\n2,,12,24\n", "al.csv")
    take(graded, "1,,18,24\n2,,5,10\n", "bo.csv")
    assert "conflict" in graded.flags("1")
    assert graded.flags("2") == ""
    take(graded, "1,,18,24\n", "bo.csv", "--latest")
    take(graded, "1,,12,24\n2,,12,24\n", "al.csv")
    assert (graded.totals()["1"], graded.flags("1")) == (95, "")


def test_copies_agree_in_whichever_order_sheets_and_ledgers_come(graded):
    sheets = {"a.csv": "1,,12,24\n2,,absent,24\n", "b.csv": "1,,18,24\n", "c.csv": "2,,6,24\n"}
    first, tables = graded.folder, []
    for number, order in enumerate(itertools.permutations(sheets)):
        graded.go_to(first)
        one, other = graded.copy(f"one-{number}"), graded.copy(f"other-{number}")
        for folder, names in ((other, order[:1]), (one, order[1:])):
            graded.go_to(folder)
            for name in names:
                take(graded, sheets[name], name)
        graded.run("merge", other / "grades")
        tables.append(graded.table())
    assert all(table == tables[0] for table in tables)
    assert "conflict" in tables[0]["1"]["flags"]
    assert tables[0]["2"]["total"] == "55"


@pytest.mark.parametrize("is_german", [False, True])
def test_moodles_export_is_taken_as_it_is(graded, is_german):
    text = MOODLE
    if is_german:
        text = text.replace("Grade/10.00", '"Bewertung/10,00"').replace(",8.57,", ',"8,57",')
        text = text.replace("Email address", "E-Mail-Adresse").replace("Last name", "Nachname")
    said = graded.run("quiz", "--marks", graded.put("export.csv", text))
    assert graded.totals() == {"1": 97.14, "2": 50, "3": 5}
    assert "2: has no quiz mark, as their attempt has no grade yet" in said
    assert "or it counts twice" in said
    assert "row 5: no roster or submission has Known Nobody" in said
    with pytest.raises(KitError, match="gpikit quiz --marks"):
        graded.run("marks", "export.csv")


def test_two_attempts_in_moodle_wait(graded):
    again = 'Ames,Ann,ann@example.org,Finished,"2 May",then,"2 secs",9.00,9.00\n'
    graded.run("quiz", "--marks", graded.put("export.csv", MOODLE + again))
    assert re.search(r"conflict: 8.57 of 10 .* export.csv, and 9 of 10", graded.flags("1"))


def test_no_mark_goes_to_a_student_whom_the_row_may_not_mean(graded):
    said = take(graded, "2,Ann Ames,12,24\nBo Li,,12,24\n9,,12,24\n")
    assert graded.totals() == {"1": 80, "2": 50, "3": None}
    for cause in ("2 is Bo Li, and not Ann Ames", "could be 2 or 3", "submission has 9"):
        assert cause in said


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("2,,25,24", "from 0 to 24"),
        ("2,,3/4,24", "not '3/4'"),
        ("2,,17,5,24", "decimal comma"),
        ("2,,3,", "`out of` must be a number"),
        (",Paper 001,3,24", "no student"),
    ],
)
def test_one_bad_row_stores_nothing(graded, row, said):
    with pytest.raises(KitError, match=said):
        take(graded, f"1,,12,24\n{row}\n")
    graded.run("marks")
    assert graded.totals()["1"] == 80


def test_a_mark_stays_with_its_student_when_a_roster_gives_them_another_id(term):
    term.grade("in", {"ann@example.org.ipynb": nb(80)})
    give_points(term)
    take(term, "ann@example.org,,12,24\n")
    term.grade("in", roster=ROSTER)
    assert term.totals()["1"] == 90


def test_a_row_that_nobody_edited_changes_nothing_after_a_merge(graded):
    take(graded, "1,,12,24\n")
    original, copy = graded.folder, graded.copy("copy")
    take(graded, "1,,18,24\n2,,18,24\n")
    graded.go_to(copy)
    take(graded, "1,,12,24\n2,,absent,24\n")
    graded.run("merge", original / "grades")
    take(graded, "1,,12,24\n2,,absent,24\n3,,6,24\n")
    assert graded.totals() == {"1": 95, "2": 65, "3": 5}
    take(graded, "1,,6,24\n")
    assert "conflict" in graded.flags("1")


def test_a_paper_that_is_out_of_another_number_leaves_that_to_be_typed(term):
    settings = term.folder / "course.toml"
    usual = settings.read_text()
    sheet = term.folder / "release/policy-iteration/quiz/quiz-marks.csv"
    for items, out_of in ((["stop"], "4"), (["stop", "greedy"], "")):
        settings.write_text(f"{usual}[policy-iteration.quiz]\nbank = 1\nitems = {items}\n")
        said = term.run("quiz", "--roster", term.put("roster.csv", ROSTER), "--jobs", 1)
        assert rows(sheet)["1"]["out of"] == out_of
    assert "type `out of` from the paper" in said


def test_the_sheet_of_numbered_papers_is_taken_once_ids_are_typed_in(graded):
    settings = graded.folder / "course.toml"
    settings.write_text(settings.read_text() + 'bank = 1\nitems = ["stop"]\n')
    graded.run("quiz", "--count", 3, "--jobs", 1)
    sheet = graded.folder / OWN
    typed = sheet.read_text().replace(",Paper 001,", "2,Paper 001,1")
    sheet.write_text(typed.replace(",Paper 003,", "1,Paper 003,3"))
    graded.run("quiz", "--marks", sheet)
    assert graded.totals() == {"1": 95, "2": 55, "3": None}


@pytest.mark.parametrize("corrected", ["2,Paper 001,18,24\n", "1,,,24\n2,,12,24\n"])
@pytest.mark.parametrize(("answer", "total"), [("18 of 24", 95), ("it is erased", 80)])
def test_a_mark_that_leaves_its_student_in_the_kits_sheet_is_asked_about(
    graded, corrected, answer, total
):
    take(graded, "1,Paper 001,18,24\n")
    said = take(graded, corrected)
    assert "quiz-marks.csv, which now has no mark for this student" in graded.flags("1")
    graded.run(*re.search(rf"  {answer}.*: `gpikit (.*)`", said)[1].split())
    take(graded, corrected + "3,,6,24\n")
    assert graded.totals()["1"] == total
    assert "conflict" not in graded.flags("1")


@pytest.mark.parametrize("sheet", [OWN, "al.csv"])
@pytest.mark.parametrize(
    "versions",
    [
        ["1,Paper 001,18,24\n", "2,Paper 001,18,24\n"],
        ["1,,18,24\n", "1,,18,24\n2,,18,24\n", "1,,,24\n2,,18,24\n"],
        ["1,,18,24\n", "1,,,24\n", "1,,,24\n2,,18,24\n"],
    ],
)
def test_a_moved_mark_never_stays_with_both_students(graded, sheet, versions):
    for version in versions:
        said = take(graded, version, sheet)
    assert "which now has no mark for this student" in graded.flags("1")
    graded.run(*re.search(r"  it is erased.*: `gpikit (.*)`", said)[1].split())
    take(graded, versions[-1], sheet)
    assert graded.totals() == {"1": 80, "2": 65, "3": None}


def test_a_renamed_copy_that_moves_a_mark_is_asked_about_and_a_number_settles_it(graded):
    take(graded, "1,,18,24\n3,,6,24\n", "al.csv")
    said = take(graded, "2,,18,24\n3,,6,24\n", "al (1).csv")
    assert "gives it to another student" in graded.flags("1")
    graded.run("settle", re.search(r"it is erased.*: `gpikit settle (\w+)", said)[1], "12/24")
    assert graded.totals() == {"1": 90, "2": 65, "3": 5}


def test_two_markers_may_give_the_same_number(graded):
    take(graded, "1,,18,24\n", "al.csv")
    take(graded, "2,,18,24\n", "bo.csv")
    assert (graded.totals(), graded.flags("1")) == ({"1": 95, "2": 65, "3": None}, "")


def test_a_comment_goes_with_its_paper_when_two_ids_are_swapped(graded):
    def readers(first, second):
        sheet = f"{HEADER.strip()},comment\n{first},Paper 1,9,24,On one.\n{second},Paper 2,9,24,\n"
        for _ in range(2):
            graded.run("quiz", "--marks", graded.put(OWN, sheet))
        pages = {id: graded.folder / f"grades/students/{id}/feedback.html" for id in "12"}
        return [id for id, page in pages.items() if "On one." in page.read_text()]

    assert [readers(1, 2), readers(2, 1), readers(1, 2)] == [["1"], ["2"], ["1"]]
    assert graded.totals() == {"1": 87.5, "2": 57.5, "3": None}


def test_a_row_of_their_own_settles_a_mark_that_was_moved_away(graded):
    take(graded, "1,Paper 001,18,24\n")
    take(graded, "2,Paper 001,18,24\n")
    take(graded, "2,Paper 001,18,24\n1,Paper 002,6,24\n")
    assert (graded.totals(), graded.flags("1")) == ({"1": 85, "2": 65, "3": None}, "")


def test_settling_one_conflict_undoes_no_make_up_and_no_appeal(graded):
    first = "1,,12,24\n2,,absent,24\n3,,6,24\n"
    take(graded, first)
    take(graded, "2,,18,24\n", "make-up.csv")
    take(graded, "3,,12,24\n", "appeal.csv", "--latest")
    take(graded, "1,,6,24\n", "ta.csv")
    take(graded, first, OWN, "--latest")
    assert (graded.totals(), graded.flags("1")) == ({"1": 90, "2": 65, "3": 10}, "")


def test_a_restored_ledger_gets_its_quiz_marks_back(graded):
    take(graded, "1,,24,24\n")
    ledger = graded.folder / "grades/ledger.sqlite"
    backup = ledger.read_bytes()
    take(graded, "1,,12,24\n2,,6,24\n")
    ledger.write_bytes(backup)
    graded.run("marks")
    assert graded.totals() == {"1": 90, "2": 55, "3": None}
    take(graded, "1,,18,24\n2,,erase,24\n", OWN, "--latest")
    assert (graded.totals(), graded.flags("1")) == ({"1": 95, "2": 50, "3": None}, "")


def test_a_mark_does_not_follow_a_notebook_to_another_student(term):
    term.grade("in", {"1.ipynb": nb(80), "2.ipynb": nb(50)})
    give_points(term)
    take(term, "1,,24,24\n2,,6,24\n")
    number = re.search(r"attempt (\d)", term.run("history", "1"))[1]
    assert "fit no one student now: 1." in term.run("assign", number, "2")
    term.run("assign", 3 - int(number), "1", "--new")
    assert term.totals() == {"1": 70, "2": 85}


def test_another_sheets_mark_is_erased_only_on_purpose(graded):
    take(graded, "1,,12,24\n", "al.csv")
    assert "the marks conflict" in take(graded, "1,,erase,24\n")
    take(graded, "1,,erase,24\n", OWN, "--latest")
    assert graded.totals()["1"] == 80


def test_undoing_an_earlier_correction_leaves_the_last(graded):
    for mark in (6, 12, 18):
        take(graded, f"1,,{mark},24\n")
    steps = re.findall(r"(?m)^ *(\d+) .* quiz --marks", graded.run("history"))
    graded.run("undo", steps[1])
    assert (graded.totals()["1"], graded.flags("1")) == (95, "")
