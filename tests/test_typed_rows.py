"""A row that a person adds does not say which work it is on. It still stays with that work."""

import os

import pytest

from gpikit.common.errors import KitError
from helpers import new_course
from term import SETTINGS, nb


def typed(term, *lines, name="typed.csv", header="student,question,mark,comment"):
    """Take in a sheet of typed rows, and return what is printed."""
    return term.run("marks", term.put(name, "\n".join([header, *lines])))


def test_a_copy_of_the_sheet_does_not_bring_back_what_was_undone(term):
    term.grade("class", {"ann.ipynb": nb(10)})
    typed(term, "ann,patience,3,")
    term.put("copy.csv", term.sheet.read_text())
    term.run("undo")
    assert "Passed over" in term.run("marks", "copy.csv")
    assert term.totals() == {"ann": 10}
    typed(term, "ann,patience,3,")
    assert term.totals() == {"ann": 13}


def test_a_corrected_number_does_not_land_on_a_classmates_work(term):
    term.grade(
        "class", {"ann.ipynb": nb(10, "One."), "bob.ipynb": nb(20, "Two.")}, roster="id\nann\nbob"
    )
    typed(term, "ann,patience,3,")
    term.run("assign", 1, "bob")
    term.run("assign", 2, "ann")
    with pytest.raises(KitError, match="work that is now bob's"):
        typed(term, "ann,patience,2,")
    assert term.totals() == {"ann": 20, "bob": 13}


def test_rewording_a_typed_rows_comment_confirms_nothing(term):
    term.grade("class", {"ann.ipynb": nb(10)})
    typed(term, "ann,patience,3,Good")
    new_course(term.folder, more=SETTINGS + "patience = 9\n")
    term.run("marks")
    waiting = term.flags("ann")
    typed(term, "ann,patience,3,Very good")
    assert "out of" in waiting
    assert "out of" in term.flags("ann")


def test_a_typed_sheet_that_was_undone_is_still_about_the_work_that_its_marker_saw(term):
    term.grade("ann.ipynb", nb(10, "First."))
    typed(term, "ann,patience,3,")
    term.run("undo")
    term.grade("ann.ipynb", nb(10, "Second."), "--latest")
    typed(term, "ann,patience,3,")
    assert "has changed" in term.flags("ann")


def test_one_typed_row_that_two_copies_put_on_different_answers_waits(term):
    term.grade("ann.ipynb", nb(10, "First."))
    other = term.copy("other")
    typed(term, "ann,patience,3,")
    term.go_to(other)
    term.grade("ann.ipynb", nb(10, "Second."), "--latest")
    typed(term, "ann,patience,3,")
    term.run("merge", other.with_name("course"))
    assert "has changed" in term.flags("ann")
    term.mark("ann", "patience", 3)
    assert "has changed" not in term.flags("ann")


def test_two_markers_bare_adjustments_of_one_amount_are_asked_about(term):
    term.grade("ann.ipynb", nb(10))
    for marker in ("Kim", "Lee"):
        header = "student,question,mark,marker"
        typed(term, f"ann,adjustment,2,{marker}", name=f"{marker}.csv", header=header)
    assert "two adjustments" in term.flags("ann")


def test_rewording_an_erased_adjustment_does_not_revive_it(term):
    term.grade("ann.ipynb", nb(10))
    typed(term, "ann,adjustment,2,Bonus")
    term.mark("ann", "adjustment", "erase")
    typed(term, "ann,adjustment,2,For the plot")
    assert term.totals() == {"ann": 10}
    term.answer("an adjustment that was erased", "it is new")
    assert term.totals() == {"ann": 12}


def test_exports_go_when_a_restored_ledger_says_otherwise(term):
    term.grade("ann.ipynb", nb(10))
    ledger = term.folder / "grades/ledger.sqlite"
    older = ledger.read_bytes()
    term.grade("ann.ipynb", nb(20), "--latest")
    term.run("feedback")
    ledger.write_bytes(older)
    assert "out of date" in term.run("marks")
    assert not (term.folder / "grades/feedback.zip").exists()


@pytest.mark.parametrize("roster", ["id\nann\nbob", None])
def test_an_adjustment_stays_with_its_student_when_work_changes_hands(term, roster):
    term.grade("class", {"ann.ipynb": nb(10), "bob.ipynb": nb(20)}, roster=roster)
    typed(term, "ann,adjustment,-5,Late")
    term.run("assign", 1, "bob")
    term.run("assign", 2, "ann")
    assert term.totals() == {"ann": 15, "bob": 10}


def test_a_markers_older_file_does_not_correct_their_newer_one(term):
    term.grade("ann.ipynb", nb(10))
    for name, mark, saved in (("old.csv", 1, 1e9), ("new.csv", 3, 2e9)):
        term.put(name, term.edited({("ann", "patience"): {"mark": mark, "marker": "Al"}}))
        os.utime(name, (saved, saved))
    term.run("marks", "new.csv", "old.csv")
    assert "conflict" in term.flags("ann")
