"""Where one student's files end and the next one's begin."""

import json
import zipfile

import pytest

from gpikit.common.errors import KitError
from helpers import code, zip_of
from term import nb

SCRATCH = json.dumps({"cells": [code("x = 1")]}).encode()
SCRIPT = b"# scores 6\ndef q_from_v(): pass"


@pytest.mark.parametrize("where", ["class", "class.zip"])
def test_an_untidy_class(term, where):
    files = {
        "ann (1).ipynb": nb(1),
        "bob.ipynb.json": nb(2),
        "CAT.IPYNB": nb(3),
        "dan [a]/hw1.ipynb": nb(4),
        "dan [a]/scratch.ipynb": SCRATCH,
        "dan [a]/helper.py": b"x = 1",
        "dan [a]/.ipynb_checkpoints/hw1-checkpoint.ipynb": nb(90),
        "__MACOSX/._bob.ipynb": b"\0",
        "Zoe\u0308.zip": zip_of({"inner.zip": zip_of({"hw/hw1.ipynb": nb(5)})}),
        "fay.py": SCRIPT,
        "gus/hw1.pdf": b"%PDF",
        "hal/hw.ipynb": nb(7),
        "hal/pyvenv.cfg": b"",
        "hal/lib/other.ipynb": nb(90),
        "ida/hw.ipynb": nb(8),
        "ida/hw_2026_12_31T09.zip": zip_of({"hw.ipynb": nb(1), "__zip_filename__": ""}),
        "readme.txt": b"",
    }
    said = term.grade(where, files)
    assert term.totals() == {
        **{"ann (1)": 1, "bob": 2, "CAT": 3, "dan [a]": 4, "Zoë": 5},
        **{"fay": 6, "gus": None, "hal": 7, "ida": 8},
    }
    assert "hw1.pdf" in term.flags("gus")
    assert "beside it: helper.py" in term.flags("dan [a]")
    assert "class/readme.txt" in said


def test_a_file_that_was_not_graded_stays_listed_until_it_is_settled(term):
    term.grade("class", {"ann.ipynb": nb(1), "notes.pdf": b"%PDF"})
    assert "attempt 2: class/notes.pdf" in term.grade("bob.ipynb", nb(2))
    assert "notes.pdf" not in term.run("drop", "--attempt", 2)
    assert "notes.pdf" in term.run("undo")


def test_one_notebook_with_the_handouts_name_does_not_make_a_class_one_student(term):
    files = {f"s{n}.ipynb": nb(n) for n in range(1, 9)} | {"policy-iteration.ipynb": nb(9)}
    term.grade("hw3.zip", files)
    assert sorted(term.totals().values()) == list(range(1, 10))
    assert "whose is it?" in term.flags("policy-iteration")


TWO_WAYS = {"ann/hw.ipynb": nb(1), "jo/RL_hw.ipynb": nb(3), "jo/backup.ipynb": nb(2)}


@pytest.mark.parametrize(
    ("options", "roster", "totals"),
    [
        (["--layout", "folders"], None, {"ann": 1, "jo": 3}),
        (["--layout", "sections"], None, {"hw": 1, "RL_hw": 3, "backup": 2}),
        (["--layout", "files"], None, {"hw": 1, "RL_hw": 3, "backup": 2}),
        (["--layout", "one"], None, {"class": 3}),
        ([], "id\nann\njo", {"ann": 1, "jo": 3}),
        ([], "id\nann\nbackup\nRL_hw", {"ann": 1, "RL_hw": 3, "backup": 2}),
    ],
)
def test_a_folder_that_can_be_read_in_two_ways(term, options, roster, totals):
    with pytest.raises(KitError, match=r"(?s)class/jo .*one student, jo.*RL_hw, backup.*--layout"):
        term.grade("class", TWO_WAYS)
    assert not (term.folder / "grades").exists()
    term.grade("class", None, *options, roster=roster)
    assert term.totals() == totals


def test_a_layout_need_not_be_given_twice(term):
    term.grade("class", TWO_WAYS, "--layout", "folders")
    term.grade("class")
    assert term.totals() == {"ann": 1, "jo": 3}


def test_a_sections_folder_is_never_one_student(term):
    files = {f"tue/{name}.ipynb": nb(len(name)) for name in ("goldberg", "patel", "wu")}
    with pytest.raises(KitError, match="3 students: goldberg, patel, wu"):
        term.grade("class", files)
    term.grade("zipped.zip", files)
    assert term.totals() == {"goldberg": 8, "patel": 5, "wu": 2}


def test_namesakes_in_one_download_are_two_students_until_a_person_joins_them(term):
    files = {"secA/li.ipynb": nb(1), "secA/wu.ipynb": nb(3), "secB/li.ipynb": nb(2)}
    term.grade("class", files, "--layout", "sections")
    assert term.totals() == {"li": 1, "secB-li": 2, "wu": 3}
    assert "has the same name" in term.flags("li")
    term.grade("later.zip", files | {"secB/li.ipynb": nb(4)}, "--layout", "sections", "--latest")
    assert term.totals() == {"li": 1, "secB-li": 4, "wu": 3}
    term.grade("li.ipynb", nb(5))
    assert all("whose is attempt 5" in term.flags(id) for id in ("li", "secB-li"))
    term.run("assign", 5, "li")
    assert term.totals() == {"li": 5, "secB-li": 4, "wu": 3}


def test_namesakes_in_two_downloads_wait_for_a_person(term):
    term.grade("secA", {"li.ipynb": nb(1), "wu.ipynb": nb(3)})
    term.grade("secB", {"li.ipynb": nb(2), "xu.ipynb": nb(4)})
    assert "If one is another student's" in term.flags("li")
    term.run("assign", 3, "li-2", "--new")
    assert term.totals() == {"li": 1, "li-2": 2, "wu": 3, "xu": 4}
    assert term.flags("li") == "2 still to mark"


def test_namesakes_wait_where_the_roster_has_two_who_could_be_meant(term):
    roster = "username,name\nli,Wei Li\njli,Jo Li"
    term.grade("secA", {"li.ipynb": nb(1)}, roster=roster)
    term.grade("secB", {"li.ipynb": nb(2)})
    assert term.totals()["li"] is term.totals()["jli"] is None
    term.run("assign", 1, "Jo Li")
    term.run("assign", 2, "Wei Li")
    assert term.totals() == {"jli": 1, "li": 2}


def test_late_files_under_one_name_do_not_overwrite_each_other(term):
    for number, name in enumerate(("ann", "bob", "bob"), start=1):
        term.grade(f"{name}/hw.ipynb", nb(number))
    assert "is attempt 1 (ann/hw.ipynb) or 2 (bob/hw.ipynb) or 3" in term.flags("hw")


def test_a_students_own_zip_or_folder(term):
    term.grade("ann.zip", {"hw1.ipynb": nb(1), "plots.ipynb": SCRATCH, "run_3_1000_a.png": b""})
    term.grade("bob", {"policy-iteration.ipynb": nb(2)})
    term.grade("submissions.zip", {"cat.ipynb": nb(3)})
    assert term.totals() == {"ann": 1, "bob": 2, "cat": 3}


@pytest.mark.parametrize(
    "names",
    [
        ["math_301_2026_ann", "math_301_2026_bob"],
        ["hw_3_20260114_ann", "hw_3_20260115_bob"],
        ["ann_2026_1231_hw", "bob_2026_1231_hw"],
        ["submission_1", "submission_2"],
        ["hw_2026_12_31T09_00_01_123456", "hw_2026_12_31T09_00_02_123456"],
    ],
)
def test_names_that_only_look_like_canvass_merge_nobody(term, names):
    term.grade("class", {f"{name}.ipynb": nb(n) for n, name in enumerate(names, start=1)})
    assert term.totals() == {name: n for n, name in enumerate(names, start=1)}


def test_a_loose_helper_is_shared_but_a_classmates_script_is_not(term):
    files = {"ann.ipynb": nb(1, more="import util\nimport bob"), "util.py": b"x", "bob.py": SCRIPT}
    assert "Not graded" not in term.grade("class", files)
    assert term.totals() == {"ann": 1, "bob": 6}
    assert "beside it: util.py;" in term.flags("ann")


def test_a_link_is_not_followed(term):
    term.put("class", {"bob.ipynb": nb(1)})
    (term.folder / "class/ann.ipynb").symlink_to(term.folder / term.put("solution.ipynb", nb(9)))
    term.grade("class")
    assert "is a link" in term.flags("ann")


def test_bad_archives_are_refused_one_student_at_a_time(term):
    nested = zip_of({"hw.ipynb": nb(1)})
    for _ in range(5):
        nested = zip_of({"a.zip": nested})
    unusual = zipfile.ZipInfo("hw.ipynb")
    unusual.compress_type = zipfile.ZIP_BZIP2
    bad = {
        "leaves its folder": zip_of({"../../hw.ipynb": nb(1)}),
        "2000 files": zip_of({str(n): b"" for n in range(2100)}),
        "200 MB": zip_of({"hw.ipynb": bytes(201 * 2**20)}),
        "zips deep": nested,
        "damaged": b"PK\x03\x04 and no more",
        "unusual way": zip_of({unusual: nb(1)}),
    }
    term.grade(
        "class.zip", {"good.ipynb": nb(1), **{f"{why}.zip": data for why, data in bad.items()}}
    )
    assert term.totals() == {"good": 1, **dict.fromkeys(bad)}
    assert all(why in term.flags(why).replace(f"{why}.zip", "") for why in bad)


def test_a_damaged_download_is_refused(term):
    with pytest.raises(KitError, match=r"damaged.*Download it again"):
        term.grade("class.zip", b"PK\x03\x04")
