"""Files as format 1 wrote them must open whole in every later release. Never edit these samples."""

import shutil
from pathlib import Path

import pytest

from gpikit.common.errors import KitError
from gpikit.course.problems import Store, draw_variant
from gpikit.course.settings import load_homework
from gpikit.grading.judge import Judge
from gpikit.workflows.grade_class import merge_marks
from helpers import grade, lost, rows, solved


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "course")
    return load_homework(folder, "policy-iteration")


def test_the_same_secret_and_id_still_give_the_same_bytes(stored):
    assert draw_variant(stored, "007").to_bytes() == Store(stored).path_of("007").read_bytes()


def test_a_stored_variant_is_graded(stored):
    with Judge(stored, confined=True) as judge:
        record = grade(judge, solved(stored, student="007"), student="sample@example.org")
    assert (lost(record), record.variant, record.flags) == ([], "007", [])


def test_stored_grades_and_marks_come_back_unchanged(stored):
    summary, _ = merge_marks(stored, stored.folder / "grades")
    row = rows(stored.folder / "grades/grades.csv")["007"]
    assert summary.changes == []
    assert (row["check_transitions"], row["patience"], row["total"]) == ("6", "3.5", "85.5")
    assert "A short answer" in (stored.folder / "grades/written.html").read_text()


@pytest.mark.parametrize(
    "pattern", ["course.toml", "release/*/staff/*/007.json", "grades/*/*/record.json"]
)
def test_a_newer_format_is_refused(stored, pattern):
    (path,) = stored.folder.glob(pattern)
    path.write_text(
        path.read_text().replace("format = 1", "format = 2").replace('"format": 1', '"format": 2')
    )
    with pytest.raises(KitError, match="needs a newer gpikit"):
        Store(load_homework(stored.folder, stored.name)).current("007")
        merge_marks(stored, stored.folder / "grades")
