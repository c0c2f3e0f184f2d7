"""Who handed in what. Each notebook here only says which one it is."""

import json
import os
import zipfile

import pytest

from gpikit.common.errors import UnreadableError
from gpikit.common.files import write_tree
from gpikit.submissions.choose import choose
from gpikit.submissions.discover import Discovery
from helpers import code, new_course, zip_of

FUNCTIONS = "def check_transitions(): evaluate_policy, q_from_v, improve_policy, policy_iteration"


def nb(mark, source=FUNCTIONS):
    return json.dumps({"cells": [code(f"# {mark}"), code(source)]}).encode()


@pytest.fixture
def find(tmp_path):
    homework = new_course(tmp_path / "course")

    def found(files, *paths, zipped=False):
        """By student: the mark of the file that is graded, or why none is; and the flags."""
        root = tmp_path / "in"
        write_tree(root, {"submissions.zip": zip_of(files)} if zipped else files)
        for second, name in enumerate(() if zipped else files):
            os.utime(root / name, (second, second))
        discovery = Discovery(homework, [root / p for p in paths or ["submissions.zip" * zipped]])
        found.left_out, found.files, found.flags, marks = discovery.left_out, {}, {}, {}
        for submission in discovery.submissions:
            try:
                work, _, flags = choose(submission, homework.assignment.functions)
                marks[submission.student] = work.all_code.splitlines()[0][2:]
                found.files[submission.student] = list(work.files)
                found.flags[submission.student] = " ".join(flags + submission.flags)
            except UnreadableError as error:
                marks[submission.student] = str(error)
        return marks

    return found


@pytest.mark.parametrize("zipped", [False, True])
def test_an_untidy_class(find, zipped):
    files = {
        "ann (1).ipynb": nb("a"),
        "bob.ipynb.json": nb("b"),
        "CAT.IPYNB": nb("c"),
        "dan [a]/hw1.ipynb": nb("d"),
        "dan [a]/scratch.ipynb": nb("no", "x = 1"),
        "dan [a]/helper.py": b"x = 1",
        "dan [a]/.ipynb_checkpoints/hw1-checkpoint.ipynb": nb("no"),
        "__MACOSX/._bob.ipynb": b"\0",
        "Zoe\u0308.zip": zip_of({"inner.zip": zip_of({"hw/hw1.ipynb": nb("z")})}),
        "fay.py": f"# f\n{FUNCTIONS}".encode(),
        "gus/hw1.pdf": b"%PDF",
        "readme.txt": b"",
    }
    marks = find(files, zipped=zipped)
    assert "hw1.pdf" in marks.pop("gus")
    assert marks == {"ann (1)": "a", "bob": "b", "CAT": "c", "dan [a]": "d", "Zoë": "z", "fay": "f"}
    assert find.files["dan [a]"] == ["helper.py"]
    assert list(find.left_out) == ["readme.txt"]


@pytest.mark.parametrize("zipped", [False, True])
def test_canvas(find, zipped):
    files = {
        "de_la_cruz_LATE_101_9005_hw1.ipynb": nb("second"),
        "de_la_cruz_101_9001_hw1-2.ipynb": nb("first"),
        "sample_102_9002_hw_1_2_final.ipynb": nb("b"),
        "sample_102_9003_helper-1.py": b"x = 1",
        "LATE_anon_x7Kq_9004_hw1_2026_12_31T09_00_00_123456.zip": zip_of({"hw1.ipynb": nb("c")}),
    }
    assert find(files, zipped=zipped) == {"101": "second", "102": "b", "x7Kq": "c"}
    assert "late" in find.flags["101"].split()
    assert "and not hw1-2.ipynb" in find.flags["101"]
    assert "late" in find.flags["x7Kq"]
    assert find.files["102"] == ["helper.py"]


def test_moodle(find):
    files = {
        "Ann Sample_4001_assignsubmission_file_/hw1.ipynb": nb("a"),
        "Bob Sample_4002_assignsubmission_file/hw1.ipynb": nb("b"),
        "Cat Sample_4003_assignsubmission_file_hw1.ipynb": nb("c"),
    }
    assert find(files, zipped=True) == {"4001": "a", "4002": "b", "4003": "c"}


def test_gradescope(find):
    index = b"""---
submission_1:
  :submitters:
  - {:name: Ann Sample, :sid: '007', :email: ann@example.org}
  - {:name: Bob Sample, :sid: , :email: bob@example.org}
  :created_at: 2026-12-01 10:00:00.000000000 Z
...
submission_2:
  :submitters:
  - :name: Cat Sample
    :sid: 010
"""
    index = index.replace(b"- {", b"- ").replace(b", :", b"\n    :").replace(b"}", b"")
    files = {"export/submission_metadata.yml": index, "export/submission_1/hw.ipynb": nb("a")}
    marks = find(files, zipped=True)
    assert "no notebook" in marks.pop("010")
    assert marks == {"007": "a", "bob@example.org": "a"}


def test_otters_export_names_are_not_taken_for_canvas(find):
    files = {f"hw_2026_12_31T09_00_0{n}_123456.zip": zip_of({"hw.ipynb": nb(n)}) for n in (1, 2)}
    assert sorted(find(files).values()) == ["1", "2"]


def test_two_attempts_and_the_blank(find):
    untouched = nb("blank", FUNCTIONS + "; raise NotImplementedError" * 6)
    files = {
        "ann/hw1.ipynb": nb("old"),
        "ann/hw1 (1).ipynb": nb("new"),
        "ann/hw1-Copy1.ipynb": untouched,
    }
    assert find(files, "ann") == {"ann": "new"}
    assert "and not" in find.flags["ann"]


def test_files_that_share_a_name_are_not_merged(find):
    files = {
        "a/hw.ipynb": nb("a"),
        "b/hw.ipynb": nb("b"),
        "c/hw1_ann.ipynb": nb("c"),
        "c/hw1_bob.ipynb": nb("d"),
    }
    assert find(files, "a/hw.ipynb", "b/hw.ipynb", "c") == {
        "a-hw": "a",
        "b-hw": "b",
        "hw1_ann": "c",
        "hw1_bob": "d",
    }


def test_numbered_files_are_separate_students(find):
    files = {f"w/submission_{n}.ipynb": nb(n) for n in (1, 2, 3)}
    assert len(find(files, "w")) == 3


def test_a_loose_helper_is_shared_but_a_classmates_script_is_not(find):
    files = {
        "ann.ipynb": nb("a", f"import util, bob\nimport bob\n{FUNCTIONS}"),
        "util.py": b"x = 1",
        "bob.py": f"# b\n{FUNCTIONS}".encode(),
    }
    assert find(files) == {"ann": "a", "bob": "b"}
    assert find.files["ann"] == ["util.py"]


def test_one_students_side_files_do_not_make_a_class(find):
    files = {"hw1.ipynb": nb("a"), "plots.ipynb": nb("no", "x = 1"), "run_3_1000_a.png": b""}
    assert find({"ann.zip": zip_of(files)}, "ann.zip") == {"ann": "a"}
    assert find({f"week/bob/{name}": data for name, data in files.items()}, "week") == {"bob": "a"}


@pytest.mark.parametrize(
    "names",
    [
        ["math_301_2026_ann.ipynb", "math_301_2026_bob.ipynb"],
        ["hw_3_20260114_ann.ipynb", "hw_3_20260115_bob.ipynb"],
        ["ann_2026_1231_hw.ipynb", "bob_2026_1231_hw.ipynb"],
        ["mon/ann.ipynb", "mon/bob.ipynb", "tue/cat.ipynb", "tue/dan.ipynb"],
    ],
)
def test_lookalike_names_and_section_folders_merge_nobody(find, names):
    expected = {name.split("/")[-1].removesuffix(".ipynb"): name for name in names}
    assert find({name: nb(name) for name in names}) == expected


def test_a_students_folder_is_not_split(find):
    files = {
        "ann (section 2)/hw.ipynb": nb("a", f"import mdp\n{FUNCTIONS}"),
        "ann (section 2)/mdp.py": FUNCTIONS.encode(),
        "bob/first try.ipynb": nb("old"),
        "bob/final.ipynb": nb("b"),
        "cat_103_text.html": b"See my email.",
    }
    marks = find(files)
    assert "text.html" in marks.pop("103")
    assert marks == {"ann (section 2)": "a", "bob": "b"}
    assert not find.flags["ann (section 2)"]


def test_a_link_is_not_followed(find, tmp_path):
    (tmp_path / "solution.ipynb").write_bytes(nb("stolen"))
    (tmp_path / "in/ann").mkdir(parents=True)
    (tmp_path / "in/ann/hw.ipynb").symlink_to(tmp_path / "solution.ipynb")
    assert "is a link" in find({"bob.ipynb": nb("b")})["ann"]


def test_bad_archives_are_refused_one_student_at_a_time(find):
    nested = zip_of({"hw.ipynb": nb("deep")})
    for _ in range(5):
        nested = zip_of({"a.zip": nested})
    unusual = zipfile.ZipInfo("hw.ipynb")
    unusual.compress_type = zipfile.ZIP_BZIP2
    bad = {
        "leaves its folder": zip_of({"../../hw.ipynb": nb("x")}),
        "more than 2000 files": zip_of({str(n): b"" for n in range(2100)}),
        "200 MB": zip_of({"hw.ipynb": nb("x"), "bomb": bytes(201 * 2**20)}),
        "zips deep": nested,
        "damaged": b"PK\x03\x04 and no more",
        "unusual way": zip_of({unusual: nb("x")}),
    }
    marks = find(
        {"good.ipynb": nb("g"), **{f"{why}.zip": data for why, data in bad.items()}}, zipped=True
    )
    assert marks.pop("good") == "g"
    assert marks.keys() == bad.keys()
    assert all(why in cause.removeprefix(why) for why, cause in marks.items())
