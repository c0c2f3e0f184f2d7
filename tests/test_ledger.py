"""Attempts and marks are never lost, and the order of commands does not matter."""

import json
import shutil
import sqlite3

import pytest

from gpikit.common.errors import KitError
from helpers import code, new_course, snapshot
from term import SETTINGS, nb

ANN = "101", "patience"
EXPORT = "Student,ID,SIS Login ID,Policy iteration (1)\nAnn,101,ann,\nBob,104,bob,"
GPI = json.dumps({"cells": [code("def advantages(): pass\ndef sarsa_update(): pass")]}).encode()


@pytest.fixture
def term(term):
    term.grade("class.zip", {"ann_101_9001_hw.ipynb": nb(10), "bob_104_9004_hw.ipynb": nb(20)})
    return term


def exported(term):
    """Finish the marking, and return the totals that reach the gradebook, by student."""
    term.zero_the_rest()
    return {row[1]: row[3] for row in term.gradebook(EXPORT)[1][1:]}


def test_an_old_download_never_undoes_late_work(term):
    term.grade("104.ipynb", nb(30), "--latest")
    term.grade("class.zip")
    term.grade("older.zip", {"bob_104_8000_hw.ipynb": nb(40)})
    assert term.totals() == {"101": 10, "104": 30}
    term.run("choose", "bob", 2)
    assert term.totals()["104"] == 20
    history = term.run("history", 104)
    assert "attempt 2: class/bob_104_9004_hw.ipynb (graded, the grader gives 20, chosen)" in history
    assert "by gpikit 0." in history
    term.run("undo")
    assert term.totals()["104"] == 30


@pytest.mark.parametrize("work", [nb(None), b"", GPI])
def test_what_is_no_real_work_displaces_none(term, work):
    term.grade("later", {"ann_101_9100_hw.ipynb": work, "cy_105_9101_hw.ipynb": nb(1)})
    assert term.totals()["101"] == 10
    assert "keeps its earlier marks" in term.flags("101")


def test_the_download_of_another_assignment_is_refused(term):
    before = snapshot(term.folder / "grades")
    with pytest.raises(KitError, match="--assignment gpi"):
        term.grade("gpi.zip", {"ann_101_9100_hw.ipynb": GPI})
    assert snapshot(term.folder / "grades") == before


def test_all_but_the_ledger_is_derived(term):
    term.mark(*ANN, 3, comment="Why?")
    before = snapshot(term.folder / "grades")
    shutil.rmtree(term.folder / "grades")
    term.put("grades/ledger.sqlite", before["ledger.sqlite"])
    term.run("marks")
    assert snapshot(term.folder / "grades") == before


def test_a_lost_ledger_is_not_silently_replaced(term):
    (term.folder / "grades/ledger.sqlite").unlink()
    with pytest.raises(KitError, match="Restore it"):
        term.grade("class.zip")


@pytest.mark.parametrize("change", ["DELETE FROM facts", "UPDATE results SET verdict = ''"])
def test_the_ledger_only_grows(term, change):
    with sqlite3.connect("grades/ledger.sqlite") as db, pytest.raises(sqlite3.Error, match="grows"):
        db.execute(change)


def test_a_second_markers_copy_saved_over_the_sheet_adds_to_the_first(term):
    copy = term.edited({("104", "patience"): {"mark": 2}})
    term.mark(*ANN, 3)
    term.sheet.write_text(copy)
    term.run("marks")
    assert term.totals() == {"101": 13, "104": 22}


def test_a_sheet_that_is_a_link_stays_one(term):
    shared = term.sheet.rename(term.folder / "shared.csv")
    term.sheet.symlink_to(shared)
    term.mark(*ANN, 3)
    assert term.sheet.is_symlink()
    assert "by " in shared.read_text()
    shared.unlink()
    with pytest.raises(KitError, match="is a link"):
        term.run("marks")


@pytest.mark.parametrize("typed", [False, True])
def test_an_older_copy_cannot_undo_a_newer_mark(term, typed):
    for mark in (1, 2):
        sheet = f"student,question,mark\n101,patience,{mark}"
        term.put(f"{mark}.csv", sheet if typed else term.edited({ANN: {"mark": mark}}))
        shutil.copy(f"{mark}.csv", term.sheet)
        term.run("marks")
    assert "Passed over" in term.run("marks", "1.csv")
    assert exported(term)["101"] == "12"


@pytest.mark.parametrize("typed", [False, True])
def test_a_true_conflict_names_both_and_waits(term, typed):
    for name, mark in (("al", 1), ("bo", 2)):
        sheet = f"student,question,mark\n101,patience,{mark}"
        term.put(f"{name}.csv", sheet if typed else term.edited({ANN: {"mark": mark}}))
    said = term.run("marks", "al.csv", "bo.csv")
    assert "in al.csv, and 2 from" in said
    assert "101" not in exported(term)
    term.mark(*ANN, 1)
    term.run("marks", "al.csv", "bo.csv")
    assert exported(term)["101"] == "11"


@pytest.mark.parametrize("options", [[], ["--latest"]])
def test_a_files_name_does_not_say_which_mark_replaces_which(term, options):
    copy = term.sheet.read_text()
    for mark in (1, 2):
        term.run("marks", term.put("al.csv", term.edited({ANN: {"mark": mark}}, copy)), *options)
    assert exported(term).get("101") == ("12" if options else None)


def test_erasing_is_explicit(term):
    term.mark(*ANN, 3, comment="Why?")
    term.mark(*ANN, "", comment="")
    assert "3,Why?" in term.sheet.read_text()
    term.mark(*ANN, 3, comment="erase")
    assert "Why?" not in term.sheet.read_text()
    assert term.totals()["101"] == 13
    term.mark(*ANN, "Erase")
    assert term.table()["101"]["patience"] == ""


def test_a_mark_on_changed_work_waits_mark_by_mark(term):
    term.mark(*ANN, 3)
    term.mark("101", "safe_gap", 4)
    term.grade("ann_101_9100_hw.ipynb", nb(10, "Another answer."))
    assert "patience waits" in term.flags("101")
    assert "safe_gap" not in term.flags("101")
    term.mark("101", "safe_gap", 4, comment="Good.")
    term.mark(*ANN, "", comment="Look again.")
    assert "101" not in exported(term)
    term.mark(*ANN, 3)
    assert exported(term)["101"] == "17"


def test_a_mark_from_before_a_resubmission_is_on_the_old_answer(term):
    term.put("al.csv", term.edited({ANN: {"mark": 3}}))
    term.grade("ann_101_9100_hw.ipynb", nb(10, "Another answer."))
    term.run("marks", "al.csv")
    assert "101" not in exported(term)
    term.mark(*ANN, 1)
    term.run("choose", 101, 1)
    assert exported(term)["101"] == "13"


def test_a_change_of_points_holds_the_marks_that_were_given(term):
    term.mark(*ANN, 3)
    new_course(term.folder, more=f"{SETTINGS}patience = 8")
    assert "when it was out of 4" in term.run("marks")
    assert "101: 13 -> 16 (patience)" in term.mark(*ANN, 6)


def test_a_roster_renames_a_marked_student_whose_late_file_then_comes(term):
    term.grade("more", {"cy.ipynb": nb(5)})
    term.mark("cy", "patience", 3)
    old = term.edited({("cy", "safe_gap"): {"mark": 1}})
    term.grade("more", roster="id,username\n107,cy")
    term.grade("107.ipynb", nb(6), "--latest")
    term.run("marks", term.put("old.csv", old))
    assert term.totals()["107"] == 10


def test_peoples_own_columns_order_and_separator_are_kept(term):
    term.sheet.write_text(
        "Week 3\nQuestion;Student;Mark;Mine\npatience;104;3,5;x\nq_from_v;101;0;y"
    )
    term.run("marks")
    lines = term.sheet.read_text().splitlines()
    assert lines[:2] == ["Week 3", "Question;Student;Mark;Mine;out_of;comment;work;note;assignment"]
    assert lines[2].startswith("patience;104;3,5;x;4;;w")
    assert len(lines) == 7


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("101,patience,4,4.5,", 'row 7: "4.5" is not a mark from 0 to 4'),
        ("101,patience,4,good,", 'row 7: "good" is not a mark'),
        ("999,patience,4,1,", 'row 7: there is no student "999"'),
        ("1.2E+11,patience,4,1,", "row 7: a spreadsheet has rounded"),
        ("101,patients,4,1,", 'row 7: there is no question "patients"'),
        ("101,patience,5,1,", "row 7: the mark is out of 5"),
        ("101,patience,4,3,Good, but short", "row 7: it has more cells"),
        ("101,patience,4,3,5", "row 7: .*decimal comma"),
        ("104,patience,4,2,", "row 7: 104 has patience in row 6 too"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(term, row, said):
    term.sheet.write_text(f"{term.sheet.read_text()}104,patience,4,1,\n{row}")
    before = snapshot(term.folder / "grades")
    with pytest.raises(KitError, match=said):
        term.run("marks")
    assert snapshot(term.folder / "grades") == before


def test_a_row_that_was_copied_for_another_student_is_refused(term):
    term.sheet.write_text(term.edited({ANN: {"student": "104", "mark": 1}}))
    with pytest.raises(KitError, match="Was the row copied"):
        term.run("marks")


def test_dropping_and_undoing_lose_nothing(term):
    old = term.edited({("101", "safe_gap"): {"mark": 1}})
    term.mark(*ANN, 3)
    term.run("drop", 101)
    assert term.totals() == {"104": 20}
    assert not (term.folder / "grades/students/101").exists()
    term.grade("class.zip")
    term.run("undo")
    term.run("undo", 1)
    term.run("marks", term.put("old.csv", old))
    assert term.totals() == {}
    term.grade("class.zip")
    assert term.totals() == {"101": 14, "104": 20}


def test_a_student_who_handed_in_on_paper_can_be_marked(term):
    term.grade("class.zip", roster="id\n101\n104\n105")
    rows = "".join(f"\n105,{q.id},{q.points}" for q in term.homework.questions)
    term.run("marks", term.put("paper.csv", f"student,question,mark{rows}"))
    assert term.totals()["105"] == 100


def test_adjustments_add_up_and_can_be_corrected(term):
    rows = "student,question,mark,comment\n101,adjustment,{},Late\n101,Adjustment,+2,Bonus"
    for _ in range(2):
        term.run("marks", term.put("more.csv", rows.format(-5)))
        assert term.totals()["101"] == 7
    term.run("marks", term.put("more.csv", rows.format(-3)))
    term.answer("two adjustments", "only -3")
    assert (term.totals()["101"], term.offers()) == (9, {})
    term.mark("101", "adjustment", "erase")
    assert term.totals()["101"] == 10


def test_a_mark_for_a_question_that_is_not_set_is_never_dropped_in_silence(term):
    term.grade("class", {"ann.ipynb": nb(50), "bob.ipynb": nb(60)})
    with pytest.raises(KitError, match="row 2: this course does not set monotone"):
        term.run("marks", term.put("more.csv", "student,question,mark\nann,monotone,3"))
    term.sheet.write_text(term.sheet.read_text() + "ann,monotone,,3\n")
    assert "does not set the question" in term.run("marks")
    assert "monotone" in term.sheet.read_text()


def with_files(number, text="![](proof.png)", **files):
    """Return the name and files of Ann's zip. An underscore in a file's name stands for a dot."""
    handed_in = {name.replace("_", "."): data for name, data in files.items()}
    return f"ann_101_{number}_hw.zip", {"hw.ipynb": nb(10, text), **handed_in}


@pytest.mark.parametrize(
    ("text", "file"), [("![](proof.png)", "proof_png"), ("See the PDF.", "a_pdf"), ("", "a_jpg")]
)
def test_a_mark_stands_only_on_the_picture_that_was_seen(term, text, file):
    term.grade(*with_files(9100, text, **{file: b"wrong"}))
    term.mark(*ANN, 0)
    term.grade(*with_files(9101, text, **{file: b"wrong"}, notes_txt=b"Nothing new."))
    assert exported(term)["101"] == "10"
    term.grade(*with_files(9102, text, **{file: b"right"}))
    assert "patience waits" in term.flags("101")


def test_a_mark_rests_on_saved_plots_but_not_on_how_often_they_were_run(term):
    def plotted(picture, count):
        notebook = json.loads(nb(10))
        output = {"output_type": "display_data", "data": {"image/png": picture}}
        notebook["cells"].insert(
            2, code("plot()") | {"outputs": [output], "execution_count": count}
        )
        return json.dumps(notebook).encode()

    term.grade("ann_101_9100_hw.ipynb", plotted("AAAA", 1))
    term.mark(*ANN, 3)
    term.grade("ann_101_9101_hw.ipynb", plotted(["AA\n", "AA"], 2))
    assert "waits" not in term.flags("101")
    term.grade("ann_101_9102_hw.ipynb", plotted("BBBB", 2))
    assert "patience waits" in term.flags("101")


def adjust(term, *rows, sheet="more.csv"):
    """Take in a typed sheet of adjustments for Ann, each as `mark,comment`."""
    lines = [f"101,adjustment,{row}" for row in rows]
    return term.run("marks", term.put(sheet, "\n".join(["student,question,mark,comment", *lines])))


@pytest.mark.parametrize(
    ("first", "second", "sheet"),
    [
        ("-5,Late", "-5,A day late", "more.csv"),
        ("-5,Late", "-5,A day late", "renamed.csv"),
        ("-5,Late", "-3,A day late", "more.csv"),
        ("-5,Late", "-3,Late (1 day)", "renamed.csv"),
        ("-5,", "-3,", "more.csv"),
        ("-5,Late", "2,", "other.csv"),
        ("-5,Late", "-3,Lateness", "other.csv"),
        ("5,Late", "-5,Lateness", "other.csv"),
    ],
)
def test_a_row_that_could_be_a_correction_or_a_second_adjustment_waits(term, first, second, sheet):
    adjust(term, first)
    assert "two adjustments, or does one correct the other?" in adjust(term, second, sheet=sheet)
    assert "101" not in exported(term)
    adjust(term, first, second, sheet="both.csv")
    assert float(exported(term)["101"]) == 10 + sum(int(r.split(",")[0]) for r in (first, second))


def test_each_doubtful_adjustment_is_settled_in_its_own_row(term):
    def edit(comment, mark):
        rows = term.sheet.read_text().replace(f",,,{comment},", f",,{mark},{comment},")
        term.sheet.write_text(rows)
        term.run("marks")

    adjust(term, "-5,Late")
    adjust(term, "-5,A day late")
    edit("A day late", -5)
    assert "101" not in exported(term)
    edit("Late", "erase")
    adjust(term, "-5,Late", sheet="old.csv")
    assert exported(term)["101"] == "5"


def test_an_adjustment_keeps_its_identity_in_the_kits_own_sheet(term):
    adjust(term, "-5,")
    term.mark("101", "adjustment", -4, comment="Late")
    term.sheet.write_text(term.sheet.read_text() + "101,adjustment,,1,\n")
    assert "101: 6 -> 7" in term.run("marks")
    term.sheet.write_text(term.sheet.read_text() + "101,adjustment,,-2,Late\n")
    with pytest.raises(KitError, match="To correct it, or to give it again, edit that row"):
        term.run("marks")


def test_a_sheet_that_goes_back_to_its_earlier_mark_asks(term):
    for mark in (1, 2, 1, 1):
        term.run("marks", term.put("al.csv", f"student,question,mark\n101,patience,{mark}"))
    assert "the marks conflict: 1 from" in term.flags("101")


@pytest.mark.parametrize("command", [("drop", "--attempt", 1), ("undo", 1)])
def test_marks_on_unchanged_answers_outlast_the_attempt_that_they_were_given_on(term, command):
    term.mark(*ANN, 3)
    term.mark("101", "safe_gap", 4)
    adjust(term, "1,Bonus")
    term.grade("ann_101_9100_hw.ipynb", nb(30, "Another answer."))
    term.run(*command)
    assert (term.totals()["101"], term.flags("101")) == (35, "1 still to mark")


def test_an_attempt_that_is_assigned_to_someone_else_leaves_no_file_behind(term):
    term.grade("class.zip", roster="id\n101\n104\n105")
    term.run("assign", 1, 105)
    handed_in = term.folder.glob("grades/students/*/handed-in.*")
    assert sorted(path.parent.name for path in handed_in) == ["104", "105"]


def test_a_mark_can_be_given_again_after_it_was_undone(term):
    term.put("al.csv", term.edited({ANN: {"mark": 3}}))
    for _ in range(2):
        term.run("marks", "al.csv")
        assert term.totals()["101"] == 13
        term.run("undo")
        assert term.totals()["101"] == 10
    term.mark(*ANN, 3)
    assert term.totals()["101"] == 13


def test_writing_adds_no_fact_and_reads_no_earlier_output(term):
    term.mark(*ANN, 3)
    before = snapshot(term.folder / "grades")
    for name in before.keys() - {"ledger.sqlite", "marks.csv", ".lock"}:
        term.put(f"grades/{name}", "student,total\n101,99\n")
    assert "changed" not in term.run("marks")
    assert snapshot(term.folder / "grades") == before


def test_a_change_of_points_lists_whose_marks_it_moves(term):
    new_course(term.folder, more=SETTINGS.replace("= 92", "= 46"))
    assert "101: 10 -> 5 (check_transitions)" in term.run("marks")
    assert "changed" not in term.run("marks")


def test_a_typed_row_stays_with_the_work_that_it_was_first_about(term):
    rows = "student,question,mark,comment\n101,patience,1,{}\n104,patience,2,"
    term.run("marks", term.put("all.csv", rows.format("")))
    term.run("assign", 1, 104)
    term.run("assign", 2, 101)
    assert "Passed over" in term.run("marks", "all.csv")
    assert term.totals() == {"101": 22, "104": 11}
    for _ in range(2):
        term.run("undo")
    term.grade("ann_101_9100_hw.ipynb", nb(10, "Another answer."))
    term.run("marks", term.put("all.csv", rows.format("Reworded.")))
    assert "patience waits" in term.flags("101")


def test_a_change_back_to_the_mark_that_the_sheet_came_with_is_not_lost(term):
    term.mark(*ANN, 1)
    copy = term.sheet.read_text()
    for mark in (3, 1, 1):
        term.sheet.write_text(term.edited({ANN: {"mark": mark}}, copy))
        term.run("marks")
    assert "the marks conflict" in term.flags("101")
    term.answer("the marks conflict", "1 from")
    term.sheet.write_text(copy)
    term.run("marks")
    assert exported(term)["101"] == "11"


def test_what_was_written_for_uploading_goes_when_a_mark_changes(term):
    exported(term)
    term.run("feedback")
    assert "removed" not in term.run("marks")
    assert "Run `gpikit gradebook EXPORT.csv` again" in term.mark(*ANN, 3)
    assert {"gradebook.csv", "feedback.zip"}.isdisjoint(snapshot(term.folder / "grades"))
