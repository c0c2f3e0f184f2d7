"""A course of several homeworks: which one a command means, and what they share."""

import itertools
import os
import shutil
import tomllib
from pathlib import Path
from unittest import mock

import pytest

from gpikit.cli import acting
from gpikit.cli.acting import WhichError
from gpikit.common.errors import KitError
from gpikit.course.builds.as_built import built_homework, unbuilt_edits
from gpikit.course.settings.reading import load_homework
from gpikit.course.settings.writing import add_table, create_course
from gpikit.grading.judge import Judge
from helpers import gpikit, new_course, rows
from moodle_site import Participant, Site, at
from term import Term, function_of, own_notebook, pretend

NAMES = ["hw1", "hw2", "hw3"]
ROSTER = "id,name,email\n1,Ann Sample,ann@example.org\n2,Bob Sample,bob@example.org\n"
EXPORT = """Student,ID,Homework 1 (11),Homework 2 (12),Homework 3 (13)
Ann Sample,1,,,
Bob Sample,2,,7,
"""


class Course(Term):
    """Three homeworks of 92 points, which are due in the order of their names."""

    def __init__(self, folder):
        super().__init__(folder)
        new_course(folder)
        for name in NAMES:
            self.add_homework(name)

    def set_late_days(self, days, more=""):
        """Give each homework a late rule, and the term these free days. `more` is for hw1."""
        text = f"[term]\nlate_days = {days}\n"
        for day, name in zip((25, 18, 11), NAMES[::-1], strict=True):
            text += f"[{name}.late]\ndue = 2026-10-{day}T23:59:00\npercent_a_day = 10\n"
            text += 'zone = "America/New_York"\n'
        new_course(self.folder, more=text + more, name="hw1")

    def hand_in(self, name, *options, **scores):
        """Grade a folder with a file for each student, without saying which homework it is."""
        files = {f"{who}.ipynb": own_notebook(name, score) for who, score in scores.items()}
        return self.grade(f"in-{name}-{'-'.join(scores)}", files, *options)

    def hand_in_at(self, name, **times):
        """Grade files that came at these times."""
        self.hand_in(name, **dict.fromkeys(times, 92))
        for who, time in times.items():
            said = self.run("date", who, f"2026-{time}", "--assignment", name)
        return said

    def out(self, name):
        """Return a homework's folder of grades."""
        own = self.folder / f"grades-{name}"
        return own if own.exists() else self.folder / "grades"

    def totals_of(self, name):
        """Return the text of each student's total."""
        return {id: row["total"] for id, row in rows(self.out(name) / "grades.csv").items()}


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path / "course") as running:
        yield running


@pytest.fixture
def graded(course):
    course.hand_in("hw1", "--roster", course.put("roster.csv", ROSTER), **{"1": 10, "2": 20})
    course.hand_in("hw2", **{"ann@example.org": 30, "Bob Sample": 40})
    course.hand_in("hw3", **{"1": 50, "2": 60})
    return course


def test_one_roster_gives_each_student_one_id_whenever_it_comes(course):
    assert "Assignment: hw2" in course.hand_in("hw2", **{"ann@example.org": 30, "x": 1})
    course.hand_in("hw1", **{"Ann Sample": 10, "x": 2})
    course.run("grade", "--roster", course.put("roster.csv", ROSTER))
    assert course.totals_of("hw1") == {"1": "10", "2": "", "x": "2"}
    assert course.totals_of("hw2") == {"1": "30", "2": "", "x": "1"}


@pytest.mark.parametrize(
    "command",
    [
        ["gradebook", "export.csv", "--column", "Homework 3"],
        ["gradebook", "export.csv"],
        ["marks", "bonus.csv"],
        ["quiz", "--marks", "quiz.csv"],
        *(["undo"], ["drop", "1"], ["date", "1", "on-time"], ["feedback"], ["build"], ["verify"]),
    ],
    ids=" ".join,
)
def test_a_command_whose_input_shows_no_homework_asks_and_changes_nothing(graded, command):
    graded.put("export.csv", EXPORT)
    graded.put("bonus.csv", "student,question,mark\n1,adjustment,5\n")
    graded.put("quiz.csv", "student,mark,out of\n1,5,10\n")
    before = [(graded.out(name) / "ledger.sqlite").read_bytes() for name in NAMES]
    with pytest.raises(WhichError, match="hw1, hw2, hw3"):
        graded.run(*command)
    assert [(graded.out(name) / "ledger.sqlite").read_bytes() for name in NAMES] == before


def test_the_question_comes_with_a_whole_command_for_each_homework(graded):
    graded.put("a bonus.csv", "student,question,mark\n1,adjustment,5\n")
    done = gpikit(graded.folder, "marks", "a bonus.csv")
    assert done.returncode == 1
    assert "  gpikit marks 'a bonus.csv' --assignment hw2\n" in done.stderr


def test_each_sheet_goes_to_the_homework_that_it_shows(graded):
    by_question = graded.put("a.csv", f"student,question,mark\n1,{function_of('hw3')},55\n")
    by_column = graded.put("b.csv", "student,question,mark,assignment\n2,adjustment,5,hw2\n")
    graded.run("marks", by_question, by_column)
    assert [list(graded.totals_of(name).values()) for name in NAMES] == [
        ["10", "20"],
        ["30", "45"],
        ["55", "60"],
    ]
    with pytest.raises(KitError, match="hw2"):
        graded.run("marks", by_column, "--assignment", "hw1")


def test_one_stray_notebook_does_not_take_a_class_to_another_homework(course):
    files = {f"{who}.ipynb": own_notebook("hw2") for who in "abc"}
    assert "Assignment: hw2" in course.grade("class", files | {"d.ipynb": own_notebook("hw1")})
    halves = {"a.ipynb": own_notebook("hw1"), "b.ipynb": own_notebook("hw3")}
    with pytest.raises(WhichError, match="hw1, hw3"):
        course.grade("halves", halves)


def test_an_old_notebook_that_is_uploaded_later_replaces_no_work_unasked(course):
    course.set_late_days(0)
    course.hand_in_at("hw1", ann="10-11 10:00")
    course.hand_in_at("hw2", bob="10-18 10:00")
    before = course.totals_of("hw1")
    upload = course.put("HW2_ann_attempt_2026-10-18-10-00-00_hw.ipynb", own_notebook("hw1", 50))
    with pytest.raises(KitError, match="ann has work already"):
        course.run("grade", upload)
    assert course.totals_of("hw1") == before
    assert "1 graded" in course.run("grade", upload, "--assignment", "hw1")


def fill(course, name, column, *options):
    """Fill a column of the export with one homework's totals."""
    export = course.put("export.csv", EXPORT)
    return course.run("gradebook", export, "--assignment", name, "--column", column, *options)


def test_one_command_fills_every_column_that_is_known(graded):
    fill(graded, "hw1", "Homework 1")
    fill(graded, "hw3", "Homework 3", "--out-of", 184)
    said = graded.run("gradebook", "export.csv")
    assert "hw2 has no column yet" in said
    assert Path("term/gradebook.csv").read_text("utf-8-sig").splitlines() == [
        "Student,ID,Homework 1 (11),Homework 3 (13)",
        "Ann Sample,1,10,100",
        "Bob Sample,2,20,120",
    ]
    assert "Assignment: hw3" in graded.run("gradebook", "export.csv", "--column", "Homework 3")
    bonus = graded.put("bonus.csv", "student,question,mark\n1,adjustment,5\n")
    assert "term/gradebook.csv was out of date" in graded.run("marks", bonus, "--assignment", "hw1")
    assert not Path("term/gradebook.csv").exists()


def test_a_column_is_one_homeworks_until_another_takes_it_over(graded):
    fill(graded, "hw1", "Homework 3")
    with pytest.raises(KitError, match="is the column of hw1"):
        fill(graded, "hw3", "Homework 3")
    with pytest.raises(KitError, match="takes the totals of hw1"):
        graded.run("quiz", "hw3", "--marks", "export.csv", "--column", "Homework 3")
    fill(graded, "hw3", "Homework 3", "--take-over")
    with pytest.raises(KitError, match="does not show which column"):
        graded.run("gradebook", "export.csv", "--assignment", "hw1")
    fill(graded, "hw1", "Homework 1")
    graded.run("gradebook", "export.csv")
    assert "Ann Sample,1,10,50" in Path("term/gradebook.csv").read_text()


def test_a_column_with_another_homeworks_name_is_refused(graded):
    export = graded.put("named.csv", "id,hw1,HW 2\n1,,\n")
    with pytest.raises(KitError, match="is the column of hw2"):
        graded.run("gradebook", export, "--assignment", "hw1", "--column", "HW 2")


def test_a_student_leaves_every_homework_at_once_and_can_come_back(graded):
    said = graded.run("drop", "bob@example.org", "--course")
    graded.run("drop", "bob@example.org", "--course")
    assert [list(graded.totals_of(name)) for name in NAMES] == [["1"]] * 3
    graded.run("status")
    assert list(rows(Path("term/grades.csv"))) == ["1"]
    graded.run(*said.partition("every homework. `gpikit ")[2].partition("`")[0].split())
    assert [list(graded.totals_of(name)) for name in NAMES] == [["1", "2"]] * 3


def test_a_settled_name_serves_the_other_homeworks_unless_its_owner_has_other_work(course):
    course.hand_in("hw1", "--roster", course.put("roster.csv", ROSTER), sunshine=10)
    course.hand_in("hw2", **{"sunshine": 30, "2": 40})
    course.run("assign", 1, "Ann Sample", "--assignment", "hw1")
    assert course.totals_of("hw2") == {"1": "30", "2": "40"}
    assert "whose is attempt" in course.hand_in("hw3", **{"sunshine": 50, "1": 60})
    course.run("undo", "--assignment", "hw1")
    assert course.totals_of("hw2") == {"1": "", "2": "40", "sunshine": "30"}


@pytest.mark.parametrize(("label", "is_asked"), [("Untitled", True), ("annie_hw", False)])
def test_a_settled_name_that_a_classmate_could_have_used_is_asked_about(course, label, is_asked):
    course.hand_in("hw1", "--roster", course.put("roster.csv", ROSTER), **{label: 10})
    course.run("assign", 1, "Ann Sample", "--assignment", "hw1")
    assert ("whose is attempt" in course.hand_in("hw2", **{label: 30})) == is_asked


def test_one_misnamed_file_says_nothing_of_the_other_homeworks(course):
    course.hand_in("hw1", "--roster", course.put("roster.csv", ROSTER), **{"2": 10})
    course.run("assign", 1, "1", "--assignment", "hw1")
    course.hand_in("hw2", **{"2": 30})
    assert course.totals_of("hw2") == {"1": "", "2": "30"}


def in_moodle(course, name, due, *people, groups=None):
    """Grade a Moodle assignment with these participants, and return its site."""
    site = Site(at(due), *people, groups=groups)
    for person in people:
        person.notebook = own_notebook(name, person.score)
    worksheet = site.worksheet().replace("100.00", "92.00")
    for number, person in site.people.items():
        worksheet = worksheet.replace(f"p{number}@", f"{person.name.split()[0].lower()}@")
    course.put(f"{name}.zip", site.download())
    course.run("grade", f"{name}.zip", "--roster", course.put(f"{name}.csv", worksheet))
    return site


def test_free_days_wait_if_a_deadline_was_moved_past_another_in_moodle_alone(course):
    course.set_late_days(3)
    in_moodle(course, "hw1", "10-21 23:59", Participant("Ann Sample", at("10-23 10:00")))
    in_moodle(course, "hw2", "10-18 23:59", Participant("Ann Sample", at("10-20 10:00")))
    assert "a later deadline than `due`" in course.run("settle", "--assignment", "hw1")
    assert "late days go to hw1 first" in course.run("settle", "--assignment", "hw2")


def test_an_extension_in_the_gradebooks_worksheet_gives_free_days_back(course):
    course.set_late_days(2)
    ann = Participant("Ann Sample", at("10-13 10:00"))
    site = in_moodle(course, "hw1", "10-11 23:59", ann)
    in_moodle(course, "hw2", "10-18 23:59", Participant("Ann Sample", at("10-20 10:00")))
    (before,) = course.totals_of("hw2").values()
    ann.extension = at("10-14 23:59")
    worksheet = site.worksheet().replace("100.00", "92.00").replace("p1@", "ann@")
    course.run("gradebook", course.put("new.csv", worksheet), "--assignment", "hw1")
    (after,) = course.totals_of("hw2").values()
    assert float(after) - float(before) == pytest.approx(0.2 * 92)


def test_participant_numbers_and_groups_stay_with_their_homework(course):
    course.set_late_days(2)
    ann = Participant("Ann Sample", at("10-13 10:00"), score=92)
    in_moodle(course, "hw1", "10-11 23:59", ann, Participant("Bob Sample", at("10-10 10:00")))
    pair = [
        Participant(name, at("10-19 10:00"), 92, group="T") for name in ("Bob Sample", ann.name)
    ]
    in_moodle(course, "hw2", "10-18 23:59", *pair, groups={"T": 500})
    assert course.totals_of("hw1") == {"1": "92", "2": "50"}
    assert course.totals_of("hw2") == {"1": "92", "2": "82.8"}  # Ann has no day left
    page = (course.out("hw2") / "students/2/feedback.html").read_text()
    assert "came on Monday 19 October 2026, 10:00. It was due on Sunday 18 October 2026" in page
    assert "spent on it: 0. Left after it: 0 of 2." in page
    course.run("status")
    ann = rows(Path("term/grades.csv"))["ann@example.org"]
    assert (ann["hw1"], ann["hw2"], ann["late days left"]) == ("92", "82.8", "0")
    assert "Assignment: hw2" in course.run("gradebook", "hw2.csv")
    with pytest.raises(KitError, match="numbers its students as hw1 does"):
        course.run("gradebook", "hw1.csv", "--assignment", "hw2")


TIMES = {"hw1": "10-13 10:00", "hw2": "10-18 12:00", "hw3": "10-27 10:00"}  # 2, 0 and 2 days late


@pytest.mark.parametrize("order", list(itertools.permutations(NAMES)), ids="-".join)
def test_free_days_are_spent_in_the_order_of_the_due_dates(course, order):
    course.set_late_days(3)
    for name in order:
        course.hand_in_at(name, ann=TIMES[name])
    assert [course.totals_of(name)["ann"] for name in NAMES] == ["92", "92", "82.8"]
    assert "Waiting" not in course.run("settle")


@pytest.mark.parametrize("command", [["status"], ["marks"], ["feedback", "--assignment", "hw3"]])
def test_an_extension_on_the_first_homework_gives_days_back_to_the_third(course, command):
    course.set_late_days(3)
    for name in NAMES:
        course.hand_in_at(name, ann=TIMES[name])
    course.run("gradebook", course.put("export.csv", "id,hw3\nann,\n"))
    course.set_late_days(3, more="extensions = { ann = 2026-10-12T23:59:00 }")
    assert "ann: 82.8 -> 92" in course.run(*command)
    assert not (course.out("hw3") / "gradebook.csv").exists()


def test_a_late_total_waits_while_an_earlier_homework_cannot_be_read(course):
    course.set_late_days(3)
    for name in NAMES:
        course.hand_in_at(name, ann=TIMES[name])
    course.put("grades/marks.csv", "student,question,mark\nann,adjustment,lots\n")
    said = course.run("gradebook", course.put("export.csv", "id,hw3\nann,\n"))
    assert "hw1 could not be brought up to date" in said
    assert 'under "hw3": 0.' in said


def exported_for_ann(course, name):
    """Return Ann's cell in the file to import."""
    course.run("gradebook", course.put("export.csv", f"id,{name}\nann,\n"))
    return (course.out(name) / "gradebook.csv").read_text().split()[1].partition(",")[2]


@pytest.mark.parametrize("first", [["--roster", "roster.csv"], ["bob.ipynb"]], ids=" ".join)
def test_an_earlier_homework_whose_download_is_not_graded_yet_holds_late_totals(course, first):
    course.set_late_days(3)
    course.put("roster.csv", "id\nann\nbob\n")
    course.put("bob.ipynb", own_notebook("hw1"))
    course.run("grade", *first)
    course.hand_in_at("hw2", ann="10-20 10:00")
    assert exported_for_ann(course, "hw2") == ""
    course.hand_in_at("hw1", ann=TIMES["hw1"])
    assert exported_for_ann(course, "hw2") == "82.8"


@pytest.mark.parametrize(("answer", "total"), [("merge it", "82.8"), ("only a trial", "92")])
def test_work_in_a_second_folder_is_not_passed_over_in_silence(course, answer, total):
    course.set_late_days(3)
    course.hand_in("hw1", "--out", "../first", ann=92)
    course.run("date", "ann", "2 days")
    course.hand_in_at("hw2", ann="10-20 10:00")
    assert "leaves out the work for hw1 in ../first" in course.hand_in("hw1", bob=5, cy=6)
    course.run("date", "all", "on-time", "--assignment", "hw1")
    assert "left out: the work in ../first" in course.run("status")
    assert exported_for_ann(course, "hw2") == ""
    course.answer("holds more work", answer)
    assert exported_for_ann(course, "hw2") == total


def test_a_new_address_does_not_bring_new_free_days(course):
    course.set_late_days(3)
    course.hand_in("hw1", "--roster", course.put("1.csv", "id\nann\nbob\n"), ann=92, bob=92)
    course.run("date", "ann", "3 days")
    course.run("date", "all", "on-time")
    for name in ("hw2", "hw3"):
        course.hand_in(name, "--roster", course.put("2.csv", "id\nzed\nbob\n"), zed=92, bob=92)
        said = course.run("date", "zed", "1 day", "--assignment", name)
        course.run("date", "all", "on-time", "--assignment", name)
        assert ("are they ann" in said) == (name == "hw2")
        if name == "hw2":
            course.answer("are they ann", "the same student")
        assert course.totals_of(name)["zed"] == "82.8"
    course.run("status")
    table = rows(Path("term/grades.csv"))
    assert list(table) == ["bob", "zed"]
    assert (table["zed"]["hw1"], table["zed"]["late days left"]) == ("92", "0")
    course.run("drop", "zed", "--course")
    assert [list(course.totals_of(name)) for name in NAMES] == [["bob"]] * 3


def test_a_link_between_two_names_holds_both_ways(course):
    course.set_late_days(3)
    course.hand_in("hw1", ann=92, bob=92)
    course.hand_in("hw2", zed=92, bob=92)
    course.hand_in("hw3", ann=92, bob=92)
    for name, who, days in zip(NAMES, ["ann", "zed", "ann"], [1, 1, 2], strict=True):
        course.run("date", who, f"{days} days", "--assignment", name)
        course.run("date", "bob", "on-time", "--assignment", name)
    course.answer("are they ann", "the same student")
    assert exported_for_ann(course, "hw3") == "82.8"
    course.run("status")
    assert len(rows(Path("term/grades.csv"))) == 2


def test_two_namesakes_who_are_said_to_be_two_never_share_a_row(course):
    course.set_late_days(3)
    for name, address in (("hw1", "ann@example.org"), ("hw2", "zed@example.org")):
        roster = course.put("r.csv", f"email,name\n{address},Ann Sample\nbob@example.org,Bob S\n")
        course.hand_in(name, "--roster", roster, **{address: 92, "bob@example.org": 92})
        course.run("date", address, "2 days", "--assignment", name)
        course.run("date", "all", "on-time", "--assignment", name)
    course.answer("are they Ann", "somebody else")
    export = course.put("export.csv", "Student,ID,hw1 (1),hw2 (2)\nAnn Sample,101,,\nBob S,102,,\n")
    assert "graded, but not in the gradebook" in course.run("gradebook", export)
    assert Path("term/gradebook.csv").read_text().splitlines()[1:] == ["Bob S,102,92,92"]


def test_that_one_newcomer_is_somebody_else_says_nothing_of_the_next(course):
    course.set_late_days(3)
    course.hand_in("hw1", ann=92, bob=92)
    course.run("date", "ann", "3 days")
    course.run("date", "bob", "on-time")
    course.hand_in_at("hw2", ed="10-19 10:00")
    course.answer("are they ann", "somebody else")
    assert "zed: are they ann" in course.hand_in_at("hw2", zed="10-19 10:00")


def test_a_merge_tells_of_an_extension_that_only_the_copy_has(course):
    course.set_late_days(3)
    course.hand_in("hw1", ann=10)
    home = course.folder
    course.go_to(course.copy("ta"))
    course.set_late_days(3, more="extensions = { ann = 2026-10-12T23:59:00 }")
    course.go_to(home)
    assert "[hw1] differs in ../ta/course.toml" in course.run("merge", "../ta")


def test_one_merge_brings_a_whole_copy(course):
    course.hand_in("hw1", ann=10)
    home = course.folder
    course.go_to(course.copy("ta"))
    course.hand_in("hw3", ann=50)
    course.hand_in("hw2", "--out", "elsewhere", ann=30)
    course.run(
        "marks", course.put("b.csv", "student,question,mark\nann,adjustment,5\n"), "--out", "grades"
    )
    course.go_to(home)
    course.run("merge", "../ta")
    assert [course.totals_of(name)["ann"] for name in NAMES] == ["15", "30", "50"]


def test_a_folder_that_was_named_with_out_is_part_of_the_term_and_moves_with_it(course):
    course.hand_in("hw1", "--out", "first", "--roster", course.put("r.csv", ROSTER), **{"1": 10})
    course.move("moved")
    course.hand_in("hw2", **{"Ann Sample": 30})
    assert "`gpikit gradebook EXPORT.csv --assignment hw1 --out first`" in course.run("status")
    ann = rows(Path("term/grades.csv"))["1"]
    assert (ann["hw1"], ann["hw2"], ann["hw3"]) == ("10", "30", "")


def test_a_trial_beside_the_usual_folder_changes_no_other_homework(graded):
    graded.hand_in("hw1", "--out", "trial", "--roster", graded.put("r.csv", "id\nz\n"), z=1)
    with pytest.raises(KitError, match="do not go by trial"):
        graded.run("drop", "z", "--out", "trial", "--course")
    graded.run("status")
    assert list(graded.totals_of("hw2")) == ["1", "2"]


def test_status_leads_from_one_step_to_the_next(course):
    assert "hw1: built; not graded" in course.run("status")
    course.hand_in("hw1", ann=10)
    assert "`gpikit gradebook EXPORT.csv --assignment hw1`" in course.run("status")
    course.run("gradebook", course.put("export.csv", "id,hw1\nann,\n"))
    course.run("feedback", "--public")
    assert "`gpikit feedback --assignment hw1`" in course.run("status")
    course.run("feedback")
    assert "exported: gradebook and feedback.\n  Nothing is left" in course.run("status")
    question = Path(f"hw1/questions/{function_of('hw1')}.py")
    question.write_text(question.read_text().replace("2 * x", "3 * x"))
    assert "`gpikit build hw1`" in course.run("status")
    course.build("hw1")
    assert "`gpikit grade --assignment hw1`" in course.run("status")


def test_status_sees_a_mark_that_was_only_typed_and_is_the_same_in_a_copy(graded):
    sheet = graded.out("hw2") / "marks.csv"
    sheet.write_text("student,question,mark\n1,adjustment,5\n")
    graded.run("status")
    table = Path("term/grades.csv").read_text()
    assert "1,10,35,50,Ann Sample," in table
    os.chdir(shutil.copytree(graded.folder, "../copy", copy_function=shutil.copy))
    graded.run("status")
    assert Path("term/grades.csv").read_text() == table


def test_the_page_shows_who_is_falling_behind(course):
    course.hand_in("hw1", ann=90, bob=90, cy=90)
    course.hand_in("hw2", ann=88, **{"bob": 50, "<b>dee": 92})
    course.run("status")
    behind = (
        Path("term/report.html").read_text().partition('id="behind"')[2].partition("</table>")[0]
    )
    assert "54% in hw2, after 98% before it" in behind
    assert "no work for hw2" in behind
    assert ">ann<" not in behind
    assert "<b>dee" not in Path("term/report.html").read_text()


def test_the_page_shows_a_mistake_that_comes_back(course):
    def with_a_mistake(judge, work, *arguments):
        verdict = pretend(judge, work, *arguments)
        for id, result in verdict.questions.items():
            if result.score(92) < 92:
                result.mistake, result.hint = f"{id}-no-discount", "Where is gamma?"
        return verdict

    with mock.patch.object(Judge, "grade", with_a_mistake):
        course.hand_in("hw1", ann=50, bob=50)
        course.hand_in("hw2", ann=50, bob=92)
    course.run("status")
    table = Path("term/report.html").read_text().partition('id="recurring"')[2].split("</table>")[0]
    assert "2 in hw1<br>1 in hw2" in table
    assert "ann" in table
    assert "bob" not in table


def test_at_a_terminal_the_homework_is_asked_for(graded):
    with (
        mock.patch.object(acting, "is_at_a_terminal", lambda: True),
        mock.patch("builtins.input", side_effect=["", "hw9", "2"]),
    ):
        assert "Assignment: hw2" in graded.run("drop", "1")
    assert [len(graded.totals_of(name)) for name in NAMES] == [2, 1, 2]


def test_limits_for_one_homework_leave_the_others_built(course):
    new_course(course.folder, more="[hw2.limits]\nmemory_mb = 900\n")
    edits = {}
    for name in NAMES:
        built = built_homework(course.folder, name)
        edits[name] = unbuilt_edits(built, built.build)
    assert edits == {"hw1": [], "hw2": ["course.toml"], "hw3": []}
    assert built_homework(course.folder, "hw2").limits.memory_mb == 400
    course.build("hw2")
    limits = built_homework(course.folder, "hw2").limits
    assert (limits.memory_mb, limits.call_seconds) == (900, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[hw2.limits]\nmemory_mb = -1", "hw2.limits.memory_mb must be a number"),
        ("[hw2.limits]\nmemory = 1", "memory_mb"),
        ("[term]\nlate_days = 1.5", "term.late_days must be a whole number"),
    ],
)
def test_a_bad_setting_of_the_term_is_named(course, text, message):
    with pytest.raises(KitError, match=message):
        new_course(course.folder, more=text, name="hw2")


def test_the_settings_hold_only_the_homeworks_that_are_used(tmp_path):
    create_course(tmp_path)
    path = tmp_path / "course.toml"
    assert set(tomllib.loads(path.read_text())) == {"format", "secret", "limits", "gradescope"}
    without = load_homework(tmp_path, "policy-iteration")
    (tmp_path / "mine/questions").mkdir(parents=True)
    for name in ("policy-iteration", "mine", "mine"):
        add_table(tmp_path, name)
    assert list(tomllib.loads(path.read_text()))[4:] == ["policy-iteration", "mine"]
    assert load_homework(tmp_path, "policy-iteration").questions == without.questions
    assert path.stat().st_mode & 0o077 == 0


def test_grades_in_a_folder_called_term_are_left_alone(course):
    course.hand_in("hw1", "--out", "term", ann=10, bob=20)
    before = Path("term/grades.csv").read_text()
    course.hand_in("hw2", ann=30)
    with pytest.raises(KitError, match="give it another name"):
        course.run("status")
    assert Path("term/grades.csv").read_text() == before


def test_an_assignment_called_term_still_grades(course):
    course.add_homework("term")
    new_course(course.folder, more="[term.points]\ntimes_term = 46")
    course.hand_in("hw1", ann=10)
    course.hand_in("term", ann=92)
    assert course.totals_of("term") == {"ann": "46"}


def test_a_damaged_backup_or_trial_stops_no_command(graded):
    graded.hand_in("hw1", "--out", "trial", z=1)
    for folder in ("trial", "grades-backup"):
        graded.put(f"{folder}/ledger.sqlite", b"SQLite format 3\0" + 100 * b"x")
    assert "hw3: built; graded: 2 of 2" in graded.run("status")
