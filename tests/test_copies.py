"""A course folder that is moved, copied, restored and worked on by two people."""

import errno
import shutil
from pathlib import Path
from unittest import mock

import pytest

from gpikit.common.errors import KitError
from helpers import new_course, snapshot
from term import SETTINGS, nb

ANN, BOB = ("101", "patience"), ("104", "patience")
EXPORT = "Student,ID,SIS Login ID,Policy iteration (1)\nAnn,101,ann,\nBob,104,bob,"
LEDGER = Path("grades/ledger.sqlite")


@pytest.fixture
def term(term):
    files = {"ann_101_9001_hw.ipynb": nb(10), "bob_104_9004_hw.ipynb": nb(20)}
    term.grade("class.zip", files, roster=EXPORT)
    return term


def exported(term):
    """Finish the marking, and return the totals that reach the gradebook, by student."""
    term.zero_the_rest()
    return {row[1]: row[3] for row in term.gradebook(EXPORT)[1][1:]}


def in_both(term, ours, theirs):
    """Do one thing here and another in a copy, and return the copy."""
    home, other = term.folder, term.copy("other")
    term.go_to(other)
    theirs()
    term.go_to(home)
    ours()
    return other


def test_a_download_that_has_moved_displaces_nothing_and_brings_nothing_back(term):
    plain = {"ann.ipynb": nb(30), "cy.ipynb": nb(5), "dee.ipynb": nb(6)}
    term.grade("plain.zip", plain, "--latest")
    term.grade("fix/ann.ipynb", nb(40), "--latest")
    term.run("drop", "cy")
    term.move("elsewhere")
    term.grade("../downloads/renamed.zip", plain)
    assert term.totals() == {"101": 40, "104": 20, "dee": 6}
    assert exported(term)["101"] == "40"


def test_work_that_nothing_orders_waits_until_a_person_says_which_is_later(term):
    term.grade("ann.ipynb", nb(5))
    assert "101" not in exported(term)
    term.grade("ann.ipynb", None, "--latest")
    assert exported(term)["101"] == "5"
    term.grade("class.zip", None, "--latest")
    assert exported(term)["101"] == "10"
    term.run("undo")
    assert exported(term)["101"] == "5"
    term.grade("ann_101_9100_hw.ipynb", nb(7))
    assert "101" not in exported(term)


def test_a_second_tas_own_sheet_is_news_and_a_true_conflict_waits(term):
    def theirs():
        term.mark(*ANN, 1, comment="Theirs.")
        term.mark(*BOB, 1)
        term.mark(*BOB, 2)

    other = in_both(term, lambda: term.mark(*ANN, 3), theirs)
    said = term.run("marks", other / "grades/marks.csv")
    assert "marks.csv: 2." in said
    assert "the marks conflict" in term.flags("101")
    assert exported(term) == {"104": "22"}
    term.run("merge", other)
    assert exported(term) == {"104": "22"}
    term.mark(*ANN, 2)
    assert exported(term) == {"101": "12", "104": "22"}


def test_a_correction_in_a_copy_replaces_the_mark_that_both_had(term):
    def theirs():
        term.mark(*ANN, 2)
        term.mark(*ANN, 3)

    term.mark(*ANN, 1)
    other = in_both(term, lambda: None, theirs)
    term.run("marks", other / "grades/marks.csv")
    assert exported(term)["101"] == "13"


def test_two_tas_whose_sheets_have_one_name_do_not_overwrite_each_other(term):
    for mark in (1, 2):
        term.put(f"{mark}.csv", term.edited({ANN: {"mark": mark}}))
    for mark in (1, 2):
        term.run("marks", term.put("inbox/marks.csv", Path(f"{mark}.csv").read_text()))
    assert "the marks conflict" in term.flags("101")


def test_a_restored_ledger_gets_its_marks_back_from_the_sheet(term):
    term.run("marks", term.put("more.csv", "student,question,mark,comment\n104,adjustment,-3,Late"))
    backup = LEDGER.read_bytes()
    term.mark(*ANN, 3, comment="Why?")
    term.mark("104", "adjustment", "erase")
    term.grade("later.zip", {"bob_104_9100_hw.ipynb": nb(25, "New."), "cy_7_9107_hw.ipynb": nb(5)})
    term.mark(*BOB, 4)
    term.mark("7", "patience", 1)
    before = term.table()
    LEDGER.write_bytes(backup)
    assert "does not hold: 7." in term.run("marks")
    assert "3,Why?" in term.sheet.read_text()
    assert "\n7,patience,4,1," in term.sheet.read_text()
    assert "work that this ledger does not hold" in term.flags("104")
    term.grade("later.zip")
    assert term.table() == before


def test_a_conflicted_copy_holds_the_totals_until_it_is_merged(term):
    backup = LEDGER.read_bytes()
    term.run("drop", 104)
    aside = LEDGER.rename("grades/ledger (Al's conflicted copy 2027-01-01).sqlite")
    with pytest.raises(KitError, match=r"Give ledger \(Al's"):
        term.run("marks")
    LEDGER.write_bytes(backup)
    assert "another copy of the ledger holds more" in term.run("marks")
    assert exported(term) == {}
    term.run("merge", aside)
    assert exported(term) == {"101": "10"}


def test_a_sheet_that_a_synced_drive_set_aside_is_noticed(term):
    aside = term.put("grades/marks (conflicted copy).csv", term.edited({ANN: {"mark": 1}}))
    assert "has marks that are not merged" in term.run("marks")
    assert "not merged" not in term.run("marks", aside)


@pytest.mark.parametrize(
    ("ours", "theirs", "said", "cure"),
    [
        (("choose", 101, 1), ("choose", 101, 3), "Each was chosen", ("choose", 101, 3)),
        (("choose", 101, 1), ("drop", "--attempt", 1), "chosen and dropped", ("choose", 101, 3)),
        (("assign", 3, 101), ("assign", 3, 104), "assign it to", ("assign", 3, 101)),
    ],
)
def test_decisions_that_disagree_wait_in_both_copies(term, ours, theirs, said, cure):
    term.grade("ann_101_9100_hw.ipynb", nb(30))
    home = term.folder
    other = in_both(term, lambda: term.run(*ours), lambda: term.run(*theirs))
    term.run("merge", other / LEDGER)
    table = term.table()
    term.go_to(other)
    term.run("merge", home / "grades")
    assert term.table() == table
    assert said in term.flags("101")
    term.run(*cure)
    assert exported(term) == {"101": "30", "104": "20"}


def test_rosters_that_group_a_student_differently_wait(term):
    def roster(group):
        return lambda: term.grade("class.zip", roster=f"username,group\nann,{group}")

    term.run("merge", in_both(term, roster("Red"), roster("Blue")))
    assert "different groups" in term.flags("101")
    term.run("undo", 2)
    assert "different groups" not in term.flags("101")


def test_an_undo_travels_and_a_merge_is_not_undone_by_accident(term):
    term.mark(*ANN, 3)
    other = in_both(term, lambda: None, lambda: term.run("undo"))
    untouched = snapshot(other)
    term.run("merge", other)
    assert term.totals()["101"] == 10
    assert snapshot(other) == untouched
    with pytest.raises(KitError, match="Name the step"):
        term.run("undo")


def test_only_a_copy_of_this_ledger_is_merged(term):
    home, other = term.folder, term.copy("other")
    term.go_to(other)
    for folder in ("grades", "release"):
        shutil.rmtree(folder)
    new_course(other, "another secret", SETTINGS)
    term.grade("class.zip")
    term.go_to(home)
    for path, said in (
        (other, "another secret"),
        ("class.zip", "not a ledger"),
        ("x", "not exist"),
    ):
        with pytest.raises(KitError, match=said):
            term.run("merge", path)
    with pytest.raises(KitError, match="another course"):
        term.run("marks", other / "grades/marks.csv")


def test_a_drive_without_locks_is_named_as_the_cause(term):
    no_locks = OSError(errno.ENOLCK, "No locks available")
    with mock.patch("fcntl.lockf", side_effect=no_locks), pytest.raises(KitError, match="drive"):
        term.run("marks")
