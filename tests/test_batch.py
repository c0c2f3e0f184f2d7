"""A class from the download to the gradebook."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.settings import load_homework
from gpikit.ledger.staging import GradesFolder
from gpikit.lms.roster import Person
from gpikit.reports.gradebook import fill_gradebook
from gpikit.workflows.grade_class import grade_class, merge_marks
from helpers import FULL, blank, gpikit, mistake, new_course, rows, snapshot, solved

WRITTEN = ("patience", "self_greedy", "improvement_theorem", "safe_gap")
CANVAS = (
    "\ufeffStudent;ID;SIS User ID;SIS Login ID;Section;Quiz (7);Policy iteration (123)\r\n"
    ";;;;;;Manual Posting\r\n"
    "    Points Possible;;;;;10,00;100,00\r\n"
    "Sample, Ann;101;0071;ann;A;9,50;{}\r\n"
    "Sample, Bob;102;0072;bob;A;N/A;\r\n"
    "Sample, Cat;103;0073;cat;A;;EX\r\n"
    "Sample, Dan;104;0074;dan;A;;55,00\r\n"
    "Sample, Eve;105;0075;eve;A;;\r\n"
)


@pytest.fixture(scope="module")
def first_run(homework, tmp_path_factory):
    folder = shutil.copytree(homework.folder, tmp_path_factory.mktemp("batch") / "course")
    files = {
        "ann_101_9001_hw.ipynb": solved(homework),
        "bob_LATE_102_9002_hw.ipynb": solved(
            homework, **mistake(homework, "improve-random-on-tie")
        ),
        "cat_103_9003_hw.ipynb": blank(homework),
        "dan_104_9004_hw.ipynb": b"",
    }
    write_tree(folder / "in", files)
    (folder / "roster.csv").write_bytes(CANVAS.format("").encode())
    done = gpikit(folder, "grade", "in", "--roster", "roster.csv", "--jobs", 2)
    assert done.returncode == 0, done.stderr
    assert "4 of 4 done" in done.stderr
    assert snapshot(folder / "in") == files
    return folder


@pytest.fixture
def graded(first_run, tmp_path):
    return load_homework(shutil.copytree(first_run, tmp_path / "course"), "policy-iteration")


def add_marks(homework, text):
    with (homework.folder / "grades/marks.csv").open("a") as sheet:
        sheet.write(text)


def test_the_grades(first_run):
    table = rows(first_run / "grades/grades.csv")
    assert {id: row["status"] for id, row in table.items()} == {
        **{"101": "graded", "102": "graded", "103": "not attempted"},
        **{"104": "unreadable", "105": "missing"},
    }
    assert [table[id]["total"] for id in ("101", "103", "104", "105")] == [str(FULL), "0", "", ""]
    assert "late" in table["102"]["flags"]
    results = json.loads((first_run / "grades/students/102/results.json").read_text())
    assert results["score"] == float(table["102"]["total"]) < FULL
    failed = [test["extra_data"] for test in results["tests"] if test["status"] == "failed"]
    assert failed[0] == {"question": "improve_policy", "mistake": "improve-random-on-tie"}


def test_one_job_gives_the_same_files_as_two(graded):
    before = snapshot(graded.folder / "grades")
    done = gpikit(graded.folder, "grade", "in", "--roster", "roster.csv", "--jobs", 1)
    assert "changed" not in done.stdout
    assert snapshot(graded.folder / "grades") == before


def test_marks_are_merged_and_the_sheet_is_only_ever_added_to(graded):
    sheet = graded.folder / "grades/marks.csv"
    mine = (
        "Week 3\r\nStudent;Question;Mark;Comment;Marker\r\n"
        "101;patience;3,5;<b>Good</b>;TA\r\n102;improve_policy;8;;TA"
    )
    sheet.write_bytes(mine.encode())
    write_tree(graded.folder, {"late/eve_105_9009_hw.ipynb": solved(graded)})
    summary = grade_class(graded, [graded.folder / "late"], sheet.parent)
    table = rows(sheet.with_name("grades.csv"))
    assert [table[id]["total"] for id in ("101", "102", "105")] == ["87.5", "84", "84"]
    assert summary.changes[0] == "101: 84 -> 87.5 (patience)"
    assert sheet.read_bytes().startswith(mine.encode() + b"\r\n")
    assert b"105;safe_gap;;;\r\n" in sheet.read_bytes()
    assert "&lt;b&gt;Good" in (sheet.parent / "students/101/feedback.html").read_text()
    assert json.loads((sheet.parent / "students/102/results.json").read_text())["score"] == 84


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("101,patience,4,4.5,", 'row 10: "4.5" is not a mark from 0 to 4'),
        ("101,patience,4,good,", 'row 10: "good" is not a mark'),
        ("999,patience,4,1,", 'row 10: there is no student "999"'),
        ("101,patients,4,1,", 'row 10: there is no question "patients"'),
        ("101,patience,5,1,", "row 10: the mark is out of 5"),
        ("101,patience,4,3,5,fine", "row 10: it has more cells"),
        ("101,patience,4,3,5", "row 10: .*decimal comma"),
        ("101,patience,4,1,\n101,patience,4,2,", "row 11: 101 has patience in row 10 too"),
    ],
)
def test_a_bad_mark_names_its_row_and_changes_nothing(graded, row, said):
    add_marks(graded, row)
    before = snapshot(graded.folder / "grades")
    with pytest.raises(KitError, match=said):
        merge_marks(graded, graded.folder / "grades")
    assert snapshot(graded.folder / "grades") == before


def test_a_change_of_points_says_whose_marks_changed(graded):
    changed = new_course(graded.folder, more="[policy-iteration.points]\nq_from_v = 7")
    changes = merge_marks(changed, graded.folder / "grades")[0].changes
    assert changes[0] == "101: 84 -> 85 (q_from_v)"
    assert len(changes) == 2


def test_an_unreadable_resubmission_does_not_wipe_a_grade(graded):
    write_tree(graded.folder, {"late/ann_101_9100_hw.ipynb": b""})
    grade_class(graded, [graded.folder / "late"], graded.folder / "grades")
    row = rows(graded.folder / "grades/grades.csv")["101"]
    assert row["total"] == str(FULL)
    assert "keeps its earlier marks" in row["flags"]


def test_an_older_attempt_does_not_replace_a_newer_one(graded):
    write_tree(graded.folder, {"old/ann_101_8000_hw.ipynb": blank(graded)})
    before = (graded.folder / "grades/students/101/written.json").read_bytes()
    summary = grade_class(graded, [graded.folder / "old"], graded.folder / "grades")
    assert summary.changes == []
    assert "an older attempt" in summary.attention["101"][0]
    assert (graded.folder / "grades/students/101/written.json").read_bytes() == before


def test_work_that_changes_after_it_was_marked_is_flagged_until_marked_again(graded):
    add_marks(graded, "101,patience,4,4,\n")
    write_tree(graded.folder, {"late/ann_101_9100_hw.ipynb": solved(graded, patience="Other.")})
    out = graded.folder / "grades"
    assert (
        "has changed since"
        in grade_class(graded, [graded.folder / "late"], out).attention["101"][0]
    )
    assert "101" in merge_marks(graded, out)[0].attention
    add_marks(graded, "101,safe_gap,4,1,\n")
    assert "101" not in merge_marks(graded, out)[0].attention


def test_a_roster_that_comes_later_takes_over_the_student_and_their_marks(graded):
    write_tree(graded.folder, {"subs/ann.ipynb": solved(graded)})
    paths, out = [graded.folder / "subs"], graded.folder / "other"
    grade_class(graded, paths, out)
    with (out / "marks.csv").open("a") as sheet:
        sheet.write("ann,patience,4,3,\n")
    for roster in ([Person("101", aliases=("ann",))], []):
        grade_class(graded, paths, out, roster)
        assert {id: row["total"] for id, row in rows(out / "grades.csv").items()} == {"101": "87"}


def test_a_later_roster_does_not_let_an_unreadable_file_wipe_a_grade(graded):
    write_tree(graded.folder, {"subs/ann.ipynb": solved(graded, patience="My own words.")})
    paths, out = [graded.folder / "subs"], graded.folder / "other"
    grade_class(graded, paths, out)
    write_tree(graded.folder, {"subs/ann.ipynb": b""})
    grade_class(graded, paths, out, [Person("101", aliases=("ann",))])
    assert {id: row["total"] for id, row in rows(out / "grades.csv").items()} == {"101": str(FULL)}
    assert "My own words." in (out / "written.html").read_text()


def test_late_files_under_the_handouts_name_do_not_overwrite_each_other(graded):
    for name in ("ann", "bob", "bob"):
        write_tree(graded.folder / name, {"policy-iteration.ipynb": solved(graded)})
        grade_class(
            graded, [graded.folder / name / "policy-iteration.ipynb"], graded.folder / "other"
        )
    assert list(rows(graded.folder / "other/grades.csv")) == [
        "bob-policy-iteration",
        "policy-iteration",
    ]


def test_canvas_gradebook(graded):
    add_marks(
        graded,
        "".join(f"101,{id},4,{mark},\n" for id, mark in zip(WRITTEN, (4, 4, 4, 3.5), strict=True)),
    )
    done = gpikit(graded.folder, "gradebook", "roster.csv")
    assert (graded.folder / "grades/gradebook.csv").read_bytes() == CANVAS.format("99,5").encode()
    for line in (
        "still to mark: Sample, Bob",
        "assigned: Sample, Cat",
        "(unreadable): Sample, Dan",
    ):
        assert line in done.stdout


@pytest.mark.parametrize(
    "header",
    [
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Feedback comments",
        "Identifiant,Nom complet,Courriel,Statut,Note,Note maximale,Commentaire",
    ],
)
def test_moodle_worksheet_and_scaling(graded, header):
    add_marks(graded, "".join(f"101,{id},4,0,\n" for id in WRITTEN))
    records = merge_marks(graded, graded.folder / "grades")[1]
    text = header + (
        "\nParticipant 101,Ann,a@example.org,Done,{},10.00,\n"
        "Participant 102,Bob,b@example.org,Done,,10.00,hi\n"
    )
    (path := graded.folder / "worksheet.csv").write_text(text.format(""))
    with pytest.raises(KitError, match="--scale"):
        fill_gradebook(path, graded, records, None, scale=False)
    assert (
        fill_gradebook(path, graded, records, None, scale=True).data == text.format("8.4").encode()
    )


def test_another_assignments_column_is_never_guessed(graded):
    (path := graded.folder / "book.csv").write_text(
        "Student,ID,SIS Login ID,Quiz (7)\nAnn,101,ann,9\n"
    )
    with pytest.raises(KitError, match="--column"):
        fill_gradebook(path, graded, {}, None, scale=False)


def test_a_name_stays_text_in_a_spreadsheet_and_unconfined_is_recorded(graded):
    write_tree(graded.folder, {"odd/=1+1.ipynb": solved(graded)})
    out = graded.folder / "other"
    grade_class(graded, [graded.folder / "odd"], out, [Person("@x")], confined=False)
    assert list(rows(out / "grades.csv")) == ["'=1+1", "'@x"]
    assert list(rows(out / "marks.csv")) == ["'=1+1"]
    assert "--unconfined" in (out / "report.html").read_text()


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_leaves_the_grades_whole_and_no_process(graded, blow, jobs):
    before = snapshot(graded.folder / "grades")
    spin = solved(graded, before="open('spinning', 'w').close()\nwhile True: pass")
    write_tree(
        graded.folder / "slow", {"ann_101_9100_hw.ipynb": spin, "bob_102_9101_hw.ipynb": spin}
    )
    command = [sys.executable, "-m", "gpikit", "grade", "slow", "--jobs", str(jobs)]
    (scratch := graded.folder / "tmp").mkdir()
    judge = psutil.Popen(
        command, cwd=graded.folder, env={"TMPDIR": str(scratch)}, stderr=subprocess.PIPE
    )
    while not list(scratch.glob("*/*/spinning")) and judge.poll() is None:
        time.sleep(0.05)
    family = judge.children(recursive=True)
    judge.send_signal(blow)
    assert b"Traceback" not in judge.communicate()[1]
    left = psutil.wait_procs(family, timeout=1)[1]
    assert len(family) >= 2
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    assert not list(scratch.iterdir())
    assert before.items() <= snapshot(graded.folder / "grades").items()


def test_a_full_disk_leaves_the_grades_whole(graded):
    before = snapshot(graded.folder / "grades")
    add = "[policy-iteration.points]\nq_from_v = 7"
    new_course(graded.folder, more=add)
    done = gpikit(
        graded.folder,
        "marks",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert snapshot(graded.folder / "grades") == before


def test_a_commit_that_was_cut_short_is_finished_by_the_next_run(graded):
    grades = graded.folder / "grades"
    write_tree(grades / ".ready", {"students/101/feedback.html": b"new"})
    with GradesFolder(grades):
        assert (grades / "students/101/feedback.html").read_bytes() == b"new"
        assert "Another gpikit" in gpikit(graded.folder, "marks").stderr
