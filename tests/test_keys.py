"""Grading reads what was built, each result records its key, and no stale total leaves."""

import shutil
from unittest import mock

import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.builds.as_built import built_homework
from gpikit.course.settings.reading import load_homework
from gpikit.grading.judge import Earlier, Judge
from gpikit.grading.policy import Trial
from gpikit.release.build import build
from gpikit.submissions.upload import File, Upload
from helpers import (
    FULL,
    TINY,
    gpikit,
    grade,
    mistake,
    new_course,
    on_gradescope,
    rows,
    solved,
    succeeding,
)
from term import TIMES, nb

EXPORT = "id,Policy iteration\nann,\nbob,\ncy,"


@pytest.fixture
def term(term):
    term.set_factor(2)
    term.build()
    term.grade("class", {"ann.ipynb": nb(10, more="# times 3"), "bob.ipynb": nb(20)})
    term.zero_the_rest()
    return term


def exported(term):
    """Finish the marking, and return the totals that reach the gradebook, by student."""
    term.zero_the_rest()
    return {row[0]: row[1] for row in term.gradebook(EXPORT)[1][1:] if row[1]}


def test_one_late_file_brings_the_whole_class_to_a_corrected_key(term):
    term.set_factor(3)
    term.build()
    assert exported(term) == {}
    assert "today's key of times" in term.flags("ann")
    assert "Withheld until" in term.run("feedback")
    assert "ann: 10 -> 13 (times)" in term.grade("cy.ipynb", nb(10, more="# times 3"))
    assert exported(term) == {"ann": "13", "bob": "20", "cy": "13"}


def test_an_edit_that_is_not_built_does_not_count_and_is_named(term):
    term.set_factor("3 * (")
    term.put("policy-iteration/questions/more.py", TIMES.replace("times", "more").format(2))
    settings = (term.folder / "course.toml").read_text()
    term.put("course.toml", f"{settings}more = 5\n[limits]\ncall_seconds = 0.01")
    said = term.grade("cy.ipynb", nb(10, more="# times 3"))
    assert "do not count: course.toml, policy-iteration/questions/more.py, policy-" in said
    assert exported(term) == {"ann": "10", "bob": "20", "cy": "10"}


def test_the_same_download_again_runs_nothing(term):
    with mock.patch.object(Judge, "grade_upload") as judge:
        assert "2 already up to date" in term.grade("class")
        assert "2 already up to date" in term.run("grade")
    assert not judge.called


def test_undo_takes_back_a_regrade_and_no_mark(term):
    term.mark("ann", "patience", 4)
    term.set_factor(3)
    term.build()
    term.run("grade", "--jobs", 1)
    assert "ann: 17 -> 14" in term.run("undo")
    said = term.grade("cy.ipynb", nb(10, more="# times 3"))
    assert "restore it with `gpikit undo 5`" in said
    assert exported(term) == {"ann": "14", "bob": "20", "cy": "10"}
    term.run("undo", 5)
    assert "today's key" in term.flags("cy")
    term.run("grade", "--jobs", 1)
    assert exported(term) == {"ann": "17", "bob": "20", "cy": "13"}


def test_a_merged_ledger_brings_its_keys(term):
    home, other = term.folder, term.copy("other")
    term.go_to(other)
    term.set_factor(3)
    term.build()
    term.run("grade", "--jobs", 1)
    term.go_to(home)
    term.grade("cy.ipynb", nb(10, more="# times 3"))
    assert "built in another copy" in term.run("merge", other)
    assert exported(term) == {"ann": "13", "bob": "20"}
    term.run("grade", "--jobs", 1)
    assert exported(term)["cy"] == "13"


def build_and_grade(term):
    term.build()
    term.run("grade", "--jobs", 1)


def test_totals_wait_while_only_a_part_of_a_change_of_points_counts(term):
    term.share_points(times=6, why=2)
    build_and_grade(term)
    term.share_points(times=6, why=4)
    term.run("marks")
    assert exported(term) == {"ann": "10", "bob": "20"}
    term.share_points(times=3, why=5)
    term.run("marks")
    assert exported(term) == {}
    assert "it is out of 111" in term.run("settle")
    build_and_grade(term)
    assert exported(term) == {"ann": "10", "bob": "20"}


def test_totals_wait_if_a_merge_brings_only_a_part_of_a_change_of_points(term):
    term.share_points(times=6, why=2)
    build_and_grade(term)
    home, other = term.folder, term.copy("other")
    term.go_to(other)
    term.share_points(times=3, why=5)
    build_and_grade(term)
    term.go_to(home)
    assert "why.md is not as in this folder" in term.run("merge", other)
    assert exported(term) == {}
    term.answer("it is out of 105", "this folder's points")
    assert exported(term) == {"ann": "10", "bob": "20"}


def test_copies_that_were_corrected_differently_wait(term):
    home, other = term.folder, term.copy("other")
    for folder, factor in ((other, 4), (home, 3)):
        term.go_to(folder)
        term.set_factor(factor)
        term.build()
        term.run("grade", "--jobs", 1)
    assert "builds with different questions" in term.run("merge", other)
    assert exported(term) == {}
    term.run("grade", "--these-keys", "--jobs", 1)
    assert exported(term) == {"ann": "13", "bob": "20"}


def test_a_release_that_was_made_afresh_can_be_made_to_count(term):
    shutil.rmtree("release")
    term.set_factor(3)
    term.build()
    assert "--these-keys" in term.run("grade", "--jobs", 1)
    term.run("grade", "--these-keys", "--jobs", 1)
    assert exported(term) == {"ann": "13", "bob": "20"}
    term.set_factor(2)
    term.build()
    term.run("grade", "--jobs", 1)
    assert exported(term) == {"ann": "10", "bob": "20"}


def test_an_override_waits_when_the_result_that_it_overrode_changes(term):
    term.run("marks", term.put("appeal.csv", "student,question,mark\nann,times,1\nbob,times,1"))
    term.set_factor(3)
    term.build()
    term.run("grade", "--jobs", 1)
    assert exported(term) == {"bob": "21"}
    term.mark("ann", "times", "erase")
    assert exported(term)["ann"] == "13"


def test_a_new_kit_leaves_results_standing_until_anything_is_graded(term):
    with (
        mock.patch("gpikit.course.builds.keys.__version__", "9"),
        mock.patch("gpikit.workflows.keys.__version__", "9"),
    ):
        assert exported(term) == {"ann": "10", "bob": "20"}
        assert "3 graded" in term.grade("cy.ipynb", nb(10))
        term.set_factor(3)
        term.build()
        term.run("grade", "--jobs", 1)
        assert exported(term) == {"ann": "13", "bob": "20", "cy": "10"}


def test_frozen_keys_that_were_changed_are_refused(term):
    (frozen,) = term.folder.glob("release/*/staff/keys/*/*/questions/times.py")
    frozen.write_text(TIMES.format(3))
    with pytest.raises(KitError, match="missing or was changed"):
        term.run("marks")
    term.build()
    assert exported(term) == {"ann": "10", "bob": "20"}


def test_a_regrade_without_the_variants_fails_and_undo_spares_the_marks(course):
    succeeding(course.folder, "variants", "--count", 1)
    write_tree(course.folder, {"001.ipynb": solved(course, student="001")})
    succeeding(course.folder, "grade", "001.ipynb")
    (course.folder / "sheet.csv").write_text("student,question,mark\n001,detour,4")
    succeeding(course.folder, "marks", "sheet.csv")
    shutil.rmtree(course.release / "staff/variants")
    done = gpikit(course.folder, "grade")
    assert done.returncode == 1
    assert "1 graded" not in done.stdout
    assert "is no longer in" in done.stdout
    succeeding(course.folder, "undo")
    assert rows(course.folder / "grades/grades.csv")["001"]["total"] == str(FULL + 4)


WRONG_FACTOR_MARK = 2.25  # of 3: one changed expression mends it, which costs a quarter


def answer(factor):
    """Return a student's answer to `times`."""
    return f"def times(x):\n    return {factor} * x"


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """Return two editions of a course: the first expects twice x, the second three times x."""
    folder, editions = tmp_path_factory.mktemp("corrected"), []
    for factor in (2, 3):
        write_tree(folder, {"policy-iteration/questions/times.py": TIMES.format(factor).encode()})
        notes = build(new_course(folder, more=TINY))
        editions.append(built_homework(folder, "policy-iteration"))
    assert "keep the better of the two" in notes[0]
    return editions


def times_mark(judge, notebook):
    """Return a notebook's mark for `times`."""
    return grade(judge, notebook).questions["times"].mark(judge.homework.question("times"))


def test_students_of_a_handout_with_a_wrong_key_keep_the_better_result(corrected, tmp_path):
    first, second = corrected
    with Judge(second, confined=True) as judge:
        assert times_mark(judge, solved(first, times=answer(2))) == 3
        assert times_mark(judge, solved(first, times=answer(3))) == 3
        assert times_mark(judge, solved(second, times=answer(2))) == WRONG_FACTOR_MARK
        assert times_mark(judge, solved(second, times=answer(3))) == 3
    results = on_gradescope(second, tmp_path, {"hw.ipynb": solved(first, times=answer(2))})
    assert results["score"] == second.points
    assert "has since been corrected" in str(results)


def test_a_handout_that_this_folder_never_built_waits(corrected):
    first, second = corrected
    with Judge(first, confined=True) as judge:
        assert "not built in this" in grade(judge, solved(second)).questions["times"].obstacle


def test_an_instructor_can_count_the_new_key_alone(corrected, tmp_path):
    folder = shutil.copytree(corrected[1].folder, tmp_path / "course")
    with (folder / "course.toml").open("a") as settings:
        settings.write('new_key_only = ["times"]')
    build(load_homework(folder, "policy-iteration"))
    with Judge(built_homework(folder, "policy-iteration"), confined=True) as judge:
        assert times_mark(judge, solved(corrected[0], times=answer(2))) == WRONG_FACTOR_MARK


@pytest.mark.parametrize("factor", [2, 3, 4])
@pytest.mark.parametrize("other_mistake", [None, "q-no-discount"])
def test_grading_only_what_changed_gives_what_grading_all_does(corrected, factor, other_mistake):
    first, second = corrected
    others = mistake(first, other_mistake) if other_mistake else {}
    data = solved(first, times=answer(factor), **others)
    upload = Upload((), "", files=(File("hw.ipynb", "", len(data), 0),))
    with Judge(first, confined=True) as judge:
        earlier = Earlier(
            judge.grade_upload(upload, lambda _: data, [])[0], ["times"], first.build.keys
        )
    with Judge(second, confined=True) as judge:
        whole = judge.grade_upload(upload, lambda _: data, [])[0]
        with mock.patch.object(Trial, "run", autospec=True, side_effect=Trial.run) as run:
            amended = judge.grade_upload(upload, lambda _: data, [], earlier)[0]
    assert amended == whole
    tried = {check.question for call in run.call_args_list for check in call.args[1]}
    # Only where both the changed question and another one fail is more than the first run again.
    is_run_in_full = factor == 4 and other_mistake is not None
    assert tried == (set(whole.questions) if is_run_in_full else {"times", *others})
