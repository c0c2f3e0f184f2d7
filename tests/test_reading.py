"""What markers and students are shown: every word, every picture, and one total."""

import base64
import io
import json
import random
import re
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browsers import keys, opened, saved
from gpikit.common.files import write_tree
from gpikit.common.markup import rendered
from gpikit.reports.notebooks import pictures
from gpikit.reports.notebooks.answers import reading_of
from gpikit.submissions.notebook import read_work, script_work
from gpikit.submissions.written import written_answers
from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending, Outcome
from helpers import rows, solved, succeeding
from term import nb


def words_of(markup):
    """Return the words that a reader sees in some HTML."""
    return re.findall(r"\w+", re.sub(r"<[^>]*>|&\w+;", " ", markup))


@pytest.mark.parametrize(
    "text",
    [
        "If Q<max and Q>0 nothing changes here",
        "So a<b and c>d always",
        "<p and q\nboth hold",
        "Then x<style and y>z hold",
        "See <!-- the rest",
        "Take <s, a> and <script> next",
    ],
)
def test_no_word_is_taken_for_a_tag(text):
    written = re.findall(r"\w+", text)
    shown = words_of(rendered(text))
    assert [word for word in shown if word in written] == written


def test_a_quotation_and_a_subheading_stay_in_their_answer(homework):
    quoted = max(homework.question("detour").prompt.splitlines(), key=len)
    answer = (
        f"{quoted}\n\nYes.\n\n### Compared with (`safe_gap`)\nMore.\n\n#### Handing in late\nEnd."
    )
    answer += "\n### A gap that is safe (`safe_gap`, 7 points)\nPasted.\n## Handing in\nLast."
    work = read_work("a.ipynb", solved(homework, detour=answer, safe_gap="Its own."))
    found = written_answers(work, homework)
    assert [cell["source"] for cell in found["detour"]] == [answer]
    assert [cell["source"] for cell in found["safe_gap"]] == ["Its own."]


def test_a_quotation_in_the_questions_own_cell_stays(homework):
    prompt = homework.question("detour").prompt
    answer = f"You ask:\n{max(prompt.splitlines(), key=len)}\nYes."
    source = f'"""### Detour (`detour`, 8 points)\n{prompt}\n\n{answer}\n"""\n'
    assert written_answers(script_work(source), homework)["detour"][0]["source"] == answer


def test_a_students_macros_stay_in_their_answer(browser, term):
    macros = r"$\def\gamma{EVIL}\renewcommand{\pi}{EVIL}\let\frac\sqrt$ $\gamma$"
    term.grade("class", {"ann.ipynb": nb(10, macros), "bob.ipynb": nb(10, f"So {macros}")})
    page = opened(browser, term.folder / "grades/written.html")
    capital_l = "[data-c='1D43F']"
    for _ in range(2):
        expect(page.locator(f"#answer {capital_l}")).to_have_count(1)
        expect(page.locator("#model mjx-container").first).to_be_visible()
        keys(page, "1")
        assert page.locator(capital_l).count() == 1
        keys(page, "Enter")
    term.run("marks", saved(page, "Al", term.folder))
    page = opened(browser, term.folder / "grades/students/ann/feedback.html")
    expect(page.locator(".rubric mjx-container").first).to_be_visible()
    assert page.locator(capital_l).count() == 1


def photograph(seed, exif=b""):
    """Return Markdown that holds a large JPEG of noise."""
    noise = Image.frombytes("RGB", (2400, 400), random.Random(seed).randbytes(2400 * 400 * 3))
    buffer = io.BytesIO()
    noise.save(buffer, "JPEG", quality=90, exif=exif)
    return f"![](data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()})"


def test_a_photograph_with_a_mistyped_tag_is_shown_upright(homework):
    # It is to be turned by a quarter, and has text where its resolution should be a fraction.
    tags = b"\x12\x01\x03\0\1\0\0\0\6\0\0\0" + b"\x1a\x01\x02\0\4\0\0\0abc\0"
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + tags + b"\0\0\0\0"
    work = read_work("a.ipynb", solved(homework, detour=photograph(0, exif)))
    (picture,) = reading_of(work, homework, "").pictures
    assert Image.open(io.BytesIO(picture)).size == (341, 2048)


def test_an_answer_that_cannot_be_rendered_in_time_fails_alone(homework):
    data = solved(homework, detour="Words. " + r"\def \( \( " * 35_000, safe_gap="**Fine.**")
    answers = json.loads(reading_of(read_work("a.ipynb", data), homework, "").reading)["answers"]
    assert "Words." in answers["detour"]["html"]
    assert "<strong>Fine." in answers["safe_gap"]["html"]


def test_many_photographs_lie_beside_the_page_and_a_share_is_one_file(browser, term, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_IN_A_PAGE", 400_000)
    term.grade("class", {f"s{n}.ipynb": nb(10, photograph(n)) for n in range(3)})
    term.run("share")
    (share,) = term.folder.glob("grades/shares/*")
    zipfile.ZipFile(share).extractall(term.folder / "sent")
    for path in ("grades/written.html", "sent/all.html", "grades/students/s0/feedback.html"):
        assert b"data:image/jpeg" not in (term.folder / path).read_bytes()
        image = opened(browser, term.folder / path).locator("img")
        assert image.evaluate("i => i.decode().then(() => i.naturalWidth)") == 2048
    term.run("feedback")
    assert b"data:image/jpeg" in zipfile.ZipFile("grades/feedback.zip").read("s0.html")
    term.run("drop", "s0")
    assert len(list(term.folder.glob("grades/pictures/*"))) == 2


def test_a_large_array_shows_the_entries_that_differ():
    expected, actual = np.zeros((20, 20)), np.zeros((20, 20))
    actual[17, 3] = 2.5
    seen = Observation(Case("large", "f", {}, expected), Outcome(Ending.RETURNED, actual))
    assert "differ: 1 of 400.\n  at index 17, 3: expected 0, yours 2.5" in seen.text


def test_every_page_shows_one_statement_whose_lines_add_up(browser, term):
    term.grade("class", {"Søren.ipynb": nb(50), "ann.ipynb": nb(90), "cy.pdf": b"%PDF"})
    term.mark("Søren", "patience", 3)
    sheet = "student,question,mark,comment\nSøren,check_transitions,60,\nSøren,adjustment,-7,Why"
    term.run("marks", term.put("more.csv", sheet))
    lines = ["+50", "+10", "+3", "-7", "56"]
    page = opened(browser, term.folder / "grades/students/Søren/feedback.html")
    assert page.locator("#statement td.number").all_inner_texts() == lines
    assert page.locator("#losses td.number").all_inner_texts() == ["32 of 92", "1 of 4", "7"]
    assert "leaves" not in page.inner_text("body")
    assert re.findall(r"(?m)^ +([+-]\d+)  ", term.run("history", "Søren")) == lines[:-1]
    page.goto((term.folder / "grades/report.html").as_uri())
    assert "The median is 73." in page.inner_text("body")
    page.get_by_label("Search").fill("soren")
    assert (
        page.locator("#students > tbody > tr:visible .statement .number").all_text_contents()
        == lines
    )


# It works out a lookahead of its own kind, which nothing in the kit can explain.
ODD = """def q_from_v(P, r, gamma, V):
    {0} = np.sort(P * V, axis=2)
    return np.cos({0}[:, :, -1].T)"""


@pytest.fixture(scope="module")
def unexplained(homework, tmp_path_factory):
    """Return a graded course folder in which three students have that function."""
    course = shutil.copytree(homework.folder, tmp_path_factory.mktemp("odd") / "course")
    script = homework.answers.script({"q_from_v": ODD.format("c")}).replace(
        "gamma * P_pi", "gamma * P_pi.T", 1
    )
    files = {
        "in/ann_101_9001_hw.ipynb": solved(homework, q_from_v=ODD.format("a")),
        "in/bob_102_9002_hw.ipynb": solved(homework, q_from_v=ODD.format("b")),
        "in/cy_103_9003_hw.py": script.encode(),
    }
    write_tree(course, files)
    assert "that nobody looked at: 3" in succeeding(course, "grade", "in")
    return course


def test_one_key_marks_all_who_have_the_same_results(browser, unexplained, homework):
    page = opened(browser, unexplained / "grades/written.html")
    page.get_by_label("Question").select_option("q_from_v")
    page.get_by_label("Show names").check()
    assert "These 3 give the same results" in page.inner_text("#answer")
    assert "The arguments were" in page.inner_text("#answer")
    page.get_by_role("button", name="a = np.sort").click()
    keys(page, "2", "c", "Z", "Escape")
    said = succeeding(unexplained, "marks", saved(page, "Al", unexplained))
    assert "nobody looked" not in said
    table = rows(unexplained / "grades/grades.csv")
    assert [row["q_from_v"] for row in table.values()] == ["2", "2", "2"]
    text = (unexplained / "grades/students/101/feedback.html").read_text()
    assert re.search(r"The staff point at cell \d+, line 2: a = np.sort", text)
    assert "✓ 2</td><td><p>A missed rule" in text
    assert page.faults == []

    moved = json.loads(solved(homework, q_from_v=ODD.format("a")))
    moved["cells"].insert(0, {"cell_type": "markdown", "source": "Now with a title."})
    write_tree(unexplained, {"later/ann_101_9004_hw.ipynb": json.dumps(moved).encode()})
    succeeding(unexplained, "grade", "later", "--latest")
    text = (unexplained / "grades/students/101/feedback.html").read_text()
    assert re.search(r"The staff point at cell \d+, line 2: a = np.sort", text)

    succeeding(unexplained, "feedback")
    returned = zipfile.ZipFile(unexplained / "grades/feedback.zip")
    cells = read_work("a.ipynb", returned.read("ann_101_9004_feedback.ipynb")).cells
    (number,) = re.findall(r"point at cell (\d+), line 2", "".join(c["source"] for c in cells))
    assert cells[int(number) - 1]["source"] == ODD.format("a")
    assert "Feedback on q_from_v" in cells[int(number)]["source"]
    script = returned.read("cy_103_9003_feedback.py").decode()
    (number,) = re.findall(r"One change in line (\d+)", script)
    assert "gamma * P_pi.T" in script.split("\n")[int(number) - 1]
    compile(script, "returned", "exec")  # raises unless it is still Python
