"""A notebook is read against the handout that it came from."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from gpikit.common.files import write_tree
from gpikit.course.builds.handouts import record
from gpikit.course.lessons.notebook import notebook_bytes
from gpikit.course.settings.reading import load_homework
from gpikit.grading.judge import Judge
from gpikit.lms.people import Person
from gpikit.release import outputs, public_data
from gpikit.release.build import build
from gpikit.release.variants import issue_variants
from helpers import blank, grade, lesson, lost, new_course, no_progress, solved

FORMAT_1 = Path(__file__).parent / "format_1"
QUESTION = "---\ntitle: Why?\npoints: 2\n---\n{}\n## Answer\nSo.\n## Rubric\n- 100%: all of it."
FUNCTION = """'Twice x.'
TITLE, POINTS = "Twice", 2
def twice(x):
    return 2 * x
def cases(rng):
    yield rng.normal()
"""


def released(folder, files):
    """Record a handout with these questions of the instructor's, and return the homework."""
    write_tree(folder / "policy-iteration/questions", {n: t.encode() for n, t in files.items()})
    homework = new_course(folder)
    record(homework.release, lesson(homework).variant.code, lesson(homework).filled({}))
    return new_course(folder)


def test_a_corrected_prompt_is_nobodys_answer(tmp_path):
    first = released(tmp_path, {"why.md": QUESTION.format("Why is the polcy greedy?")})
    untouched, answered = blank(first), solved(first, why="As it looks ahead.")
    second = released(tmp_path, {"why.md": QUESTION.format("Why is the policy greedy?")})
    with Judge(second, confined=True) as judge:
        assert grade(judge, untouched).status == "not attempted"
        verdicts = [grade(judge, n) for n in (answered, solved(second, why="As it looks ahead."))]
    assert verdicts[0].digests["why"] == verdicts[1].digests["why"]


def test_a_question_that_was_added_later_waits_for_a_person(tmp_path):
    early = solved(released(tmp_path, {}))
    later = released(tmp_path, {"why.md": QUESTION.format("Why?"), "twice.py": FUNCTION})
    with Judge(later, confined=True) as judge:
        verdict = grade(judge, early)
        assert grade(judge, solved(later)).flags == []
    assert verdict.flags == ["has an earlier handout, without twice, why"]
    assert [id for id, result in verdict.questions.items() if result.obstacle] == ["twice"]


@pytest.mark.parametrize("name", ["policy-iteration", "gpi"])
@pytest.mark.sampled
def test_a_handout_of_format_1_still_grades_after_a_new_build(tmp_path, name):
    shutil.copy(FORMAT_1 / "course.toml", tmp_path)
    shutil.copytree(FORMAT_1 / "handouts", tmp_path / "release")
    untouched = zipfile.ZipFile(tmp_path / f"release/{name}/handout.zip").read(f"{name}.ipynb")
    build(load_homework(tmp_path, name))
    homework = load_homework(tmp_path, name)
    assert [set(release.questions) for release in homework.releases] == 2 * [
        {question.id for question in homework.questions}
    ]
    assert homework.points == 100
    model = {cell["id"]: cell["source"] for cell in lesson(homework).solved()}
    cells = [
        cell | {"source": model[cell["id"]] if "answer" in cell["id"] else "".join(cell["source"])}
        for cell in json.loads(untouched)["cells"]
    ]
    with Judge(homework, confined=True) as judge:
        assert grade(judge, untouched).status == "not attempted"
        verdict = grade(judge, notebook_bytes(cells))
    assert (lost(verdict), verdict.flags, len(verdict.answered)) == ([], [], 4)


def test_a_build_says_that_separate_zips_are_stale(course):
    issue_variants(course, [Person.plain("001")], "keep", 1, no_progress)
    assert build(course) == []
    changed = new_course(course.folder, more="[policy-iteration.points]\ndetour = 5")
    assert "1 of the separate zips in variants/ are stale" in build(changed)[0]


def test_a_change_of_words_runs_no_code_again_and_shows_the_new_words(tmp_path, monkeypatch):
    mistaken = FUNCTION + "def slip_square(x):\n    'OLD HINT'\n    return x * x\n"
    path = tmp_path / "own/questions/twice.py"

    def built(source):
        write_tree(path.parent, {path.name: source.encode()})
        homework = new_course(tmp_path, name="own")
        build(homework)
        hints = (homework.release / "handout/coursekit/checks.json").read_text()
        return (homework.release / "staff/solution.ipynb").read_text() + hints

    def never(*_):
        raise AssertionError("it ran again")

    write_tree(tmp_path / "own", {"lesson.md": b"# Own\n"})
    assert "OLD HINT" in built(mistaken)
    monkeypatch.setattr(outputs, "_executed_cells", never)
    monkeypatch.setattr(public_data, "_suspects", never)
    reworded = mistaken.replace("Twice x", "Double x").replace("OLD", "NEW")
    text = built(reworded.replace("def twice(x):", "def twice(x):\n    'A docstring.'"))
    for words in ("Double x", "NEW HINT", '"output_type"'):
        assert words in text
    with pytest.raises(AssertionError, match="ran again"):
        built(reworded.replace("2 * x", "3 * x"))
