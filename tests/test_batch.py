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

from gpikit.common.files import write_tree
from gpikit.course.settings.reading import load_homework
from gpikit.ledger.folder import opened
from helpers import (
    FULL,
    WRITTEN_POINTS,
    blank,
    gpikit,
    mistake,
    new_course,
    rows,
    snapshot,
    solved,
    succeeding,
    zip_of,
)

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
    """Return a course folder in which a class of five was graded."""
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
    """Return a copy of that course, which a test may change."""
    return load_homework(shutil.copytree(first_run, tmp_path / "course"), "policy-iteration")


def add_marks(homework, text):
    """Add rows to the kit's sheet of marks."""
    with (homework.folder / "grades/marks.csv").open("a") as sheet:
        sheet.write(text)


def mark_anns_answers(homework, taken_off):
    """Give each of Ann's written answers its points, less this many."""
    for id, points in WRITTEN_POINTS.items():
        add_marks(homework, f"101,{id},{points},{points - taken_off},\n")


def test_the_grades(first_run):
    table = rows(first_run / "grades/grades.csv")
    assert {id: row["status"] for id, row in table.items()} == {
        "101": "graded",
        "102": "graded",
        "103": "not attempted",
        "104": "unreadable",
        "105": "missing",
    }
    assert [table[id]["total"] for id in ("101", "103", "104", "105")] == [str(FULL), "0", "", ""]
    assert "late" in table["102"]["flags"]
    results = json.loads((first_run / "grades/students/102/results.json").read_text())
    # Bob keeps the 3.9 of 6 points that the checks of improve_policy give him.
    assert results["score"] == float(table["102"]["total"]) == pytest.approx(FULL - 6 + 3.9)
    failed = [test["extra_data"] for test in results["tests"] if test["status"] == "failed"]
    assert failed[0] == {"question": "improve_policy", "mistake": "improve-random-on-tie"}


def test_grading_again_with_one_job_needs_no_download_and_changes_nothing(graded):
    before = snapshot(graded.folder / "grades")
    shutil.rmtree(graded.folder / "in")
    done = gpikit(graded.folder, "grade", "--jobs", 1)
    assert "4 already up to date" in done.stdout
    assert snapshot(graded.folder / "grades") == before


def test_canvas_gradebook(graded):
    mark_anns_answers(graded, taken_off=0.5)
    done = gpikit(graded.folder, "gradebook", "roster.csv")
    assert (graded.folder / "grades/gradebook.csv").read_bytes().decode() == (
        "\ufeffStudent;ID;SIS User ID;SIS Login ID;Section;Policy iteration (123)\r\n"
        ";;;;;Manual Posting\r\n    Points Possible;;;;;100,00\r\n"
        "Sample, Ann;101;0071;ann;A;97,5\r\n"
    )
    for line in ("to mark: Sample, Bob", "assigned: Sample, Cat", "(unreadable): Sample, Dan"):
        assert line in done.stdout


def test_the_best_of_an_uploads_files_counts(graded):
    final = solved(graded, after="# raise NotImplementedError\n" * 9)
    unanswered = solved(graded, **dict.fromkeys(WRITTEN_POINTS, ""))
    stale = zip_of({"hw.ipynb": solved(graded, detour="Old."), "__zip_filename__": ""})
    environment = {f".venv/lib/{n}.py": "" for n in range(3000)}
    files = {
        "ann_101_9100_hw.zip": zip_of({"final.ipynb": final, "z.ipynb": unanswered, **environment}),
        "bob_102_9101_hw.ipynb": solved(graded, detour="New."),
        "bob_102_9102_hw_export.zip": stale,
    }
    write_tree(graded.folder / "late", files)
    succeeding(graded.folder, "grade", "late")
    table = rows(graded.folder / "grades/grades.csv")
    assert "graded hw.zip/final.ipynb" in table["101"]["flags"]
    assert "graded hw.ipynb" in table["102"]["flags"]


def test_what_cannot_be_run_here_stays_out_of_the_gradebook_until_someone_has_looked(graded):
    work = solved(graded, shift="import absent\nsmallest_shift = absent.answer")
    write_tree(graded.folder, {"ann_101_9100_hw.ipynb": work})
    succeeding(graded.folder, "grade", "ann_101_9100_hw.ipynb")
    mark_anns_answers(graded, taken_off=0)
    assert "No module named 'absent'" in succeeding(graded.folder, "gradebook", "roster.csv")
    assert "Ann" not in (graded.folder / "grades/gradebook.csv").read_text()
    add_marks(graded, "101,shift,3,0,\n")
    succeeding(graded.folder, "gradebook", "roster.csv")
    assert "ann;A;97" in (graded.folder / "grades/gradebook.csv").read_text()


def test_a_name_stays_text_in_a_spreadsheet_and_unconfined_is_recorded(graded):
    write_tree(graded.folder, {"odd/=1+1.ipynb": solved(graded), "odd.csv": b"id\n@x"})
    succeeding(
        graded.folder, "grade", "odd", "--out", "other", "--roster", "odd.csv", "--unconfined"
    )
    out = graded.folder / "other"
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
    scratch = graded.folder / "tmp"
    scratch.mkdir()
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
    del before["ledger.sqlite"]
    assert before.items() <= snapshot(graded.folder / "grades").items()
    assert "has not been graded yet" in succeeding(graded.folder, "marks")
    assert rows(graded.folder / "grades/grades.csv")["101"]["total"] == str(FULL)


def with_room(size):
    """Return the options of a process that can write no file larger than this."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_loses_no_mark(graded):
    add_marks(graded, "101,detour,8,3,\n")
    done = gpikit(graded.folder, "marks", **with_room(5000))
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "ledger.sqlite cannot be used" in done.stderr
    assert "Nothing in it was lost" in done.stderr
    assert f"101: {FULL} -> {FULL + 3}" in succeeding(graded.folder, "marks")


@pytest.mark.parametrize("size", [100, 60_000])
def test_a_full_disk_in_the_first_build_blocks_nothing(tmp_path, size):
    succeeding(tmp_path, "new", "hw")
    done = gpikit(tmp_path, "build", "hw", **with_room(size))
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("gpikit: File too large: ")
    assert "Someone" not in succeeding(tmp_path, "build", "hw")
    assert (tmp_path / "release/hw/handout.zip").exists()


def test_two_runs_of_variants_at_once_lose_nothing(graded):
    runs = []
    for name in ("ann", "bob"):
        (graded.folder / f"{name}.csv").write_text(f"id,email\n{name},{name}@example.org")
        command = [sys.executable, "-m", "gpikit", "variants", "--roster", f"{name}.csv"]
        runs.append(subprocess.Popen(command, cwd=graded.folder))
    assert [run.wait() for run in runs] == [0, 0]
    aliases = json.loads((graded.release / "staff/aliases.json").read_text())["aliases"]
    assert {"ann@example.org", "bob@example.org"} <= aliases.keys()


def test_one_command_at_a_time_writes_the_grades(graded):
    with opened(graded.folder / "grades", graded):
        assert "Another gpikit" in gpikit(graded.folder, "marks").stderr


@pytest.mark.parametrize("name", ["__init__.py", "runner.py"])
def test_a_file_that_only_imports_does_not_displace_the_notebook(tmp_path, name):
    homework = new_course(tmp_path)
    files = {"hw.ipynb": solved(homework, check_transitions="from pk.a import double")}
    files[f"pk/{name}"] = b"from .a import *\n"
    files["pk/a.py"] = b"def double(x): return 2 * x\n"
    cells = json.loads(files["hw.ipynb"])["cells"]
    code_alone = [cell for cell in cells if cell["cell_type"] == "code"]
    files["hw.ipynb"] = json.dumps({"cells": code_alone}).encode()
    write_tree(tmp_path / "class/ann", files)
    succeeding(tmp_path, "grade", "class")
    row = rows(tmp_path / "grades/grades.csv")["ann"]
    assert float(row["q_from_v"]) == homework.question("q_from_v").points
