"""The pages in real Chromium."""

import base64
import io
import socket
import subprocess
import sys
import time

import pytest
from PIL import Image
from playwright.sync_api import expect

from browsers import keys, opened, saved
from gpikit.common.files import write_tree
from gpikit.course.lessons.notebook import notebook_bytes
from gpikit.workflows.grade_class import GradeRequest, grade_class
from helpers import code, edited, mistake, place, solved
from term import nb

ATTACK = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
NAME = "<i>ann & #1?"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>alert(1)</script></svg>'
PROOFS = [
    "We have\n$$\nQ(s,a) = r(s,a)\n+ \\gamma V(s')\n$$",
    r"$\arg\max_a Q$, $\operatorname*{argmax}_a Q$ and $$x = 1 \tag{3}$$",
    "\\begin{align}\na &= b \\\\\n- c &\\le d_1 * e_2 * f\n\\end{align}",
    r"$\newcommand{\E}{\mathbb{E}}$ So $\E[X] < \mbox{one}$, and $V^*$ is *not* $Q^*$.",
    "\\begin{eqnarray}a &=& b\\end{eqnarray}\n\n1. one $a_1$\n2. two `$a_2$`\n\n```\n$b$\n```",
    "| a | b |\n|---|---|\n| $|x|$ | **2** |",
    "It costs $5.\n\nOr \\\\(y_1\\\\), ~~not~~ <b>z</b>.",
]


def picture(width, kind="png"):
    """Return the bytes of a picture that a test can recognise by its width."""
    buffer = io.BytesIO()
    Image.new("RGB", (width, 5)).save(buffer, kind)
    return buffer.getvalue()


def encoded(*arguments):
    """Return such a picture in base64."""
    return base64.b64encode(picture(*arguments)).decode()


@pytest.fixture(scope="module")
def grades(homework, tmp_path_factory):
    """Return the grades folder of two students: one with pictures and markup, one with formulas."""

    def with_outputs(notebook):
        at = [cell["id"] for cell in notebook["cells"]].index("answer-detour")
        notebook["cells"][at]["attachments"] = {"a b.png": {"image/png": encoded(11)}}
        bundles = [{"image/png": encoded(15)}, {"image/svg+xml": SVG}, {"text/latex": "$\\R^2$"}]
        outputs = [{"output_type": "display_data", "data": bundle} for bundle in bundles]
        notebook["cells"].insert(at + 1, {**code("pass"), "outputs": outputs})
        notebook["cells"].insert(0, {"cell_type": "markdown", "source": "$\\def\\R{\\mathbb R}$"})

    answer = (
        f"![](attachment:a%20b.png) ![](data:image/png;base64,{encoded(12)}) ![](figs/c.png) "
        f'<img src="data:image/gif;base64,{encoded(14, "gif")}"> ![](http://127.0.0.1:9/d.png) '
        rf"![](lost.png) {ATTACK} $\href{{javascript:1}}{{x}}$ [x](javascript:1) $\frac{{1$ "
        r'$\mmlToken{mi}[href="javascript:1"]{y}$ <p style="background:url(//127.0.0.1:9)">End.'
    )
    raising = f"def q_from_v(*a):\n    raise Exception({ATTACK!r})"
    files = {
        f"{NAME}/hw.ipynb": edited(solved(homework, detour=answer, q_from_v=raising), with_outputs),
        f"{NAME}/figs/c.png": picture(13),
        "bob.ipynb": solved(homework, detour="\n\n".join(PROOFS), **mistake(homework, "check-nan")),
    }
    write_tree(root := tmp_path_factory.mktemp("pages"), files)
    grade_class(place(homework, root / "grades"), GradeRequest([root]))
    return root / "grades"


def showing(page, student):
    """Go to a student's answer on the marking page, and return it once it is typeset."""
    page.get_by_label("Show names").check()
    if student not in page.inner_text("#who"):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#answer mjx-container").last).to_be_visible()
    return page.locator("#answer")


def test_the_report_leads_to_feedback_in_which_text_stays_text(browser, grades):
    page = opened(browser, grades / "report.html", viewport={"width": 375, "height": 700})
    assert "check-nan" in page.inner_text("body")
    page.get_by_role("button", name="Total").click()
    assert page.locator("#students tbody a").all_inner_texts() == [NAME, "bob"]
    page.get_by_label("Search").fill("Q_FROM")
    assert page.locator("#students tbody tr:visible").count() == 1
    page.get_by_role("link", name=NAME).last.click()
    expect(page.locator(".answer").get_by_role("img", name="\\R^2")).to_be_visible()
    assert ATTACK in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert (page.title(), page.faults) == ("Policy iteration: feedback", [])


def test_pictures_keep_their_places_and_nothing_runs_or_loads(browser, grades):
    page = opened(browser, grades / "written.html")
    assert NAME not in page.inner_text("body")
    answer = showing(page, NAME)
    widths = "all => Promise.all(all.map(i => i.decode().then(() => i.naturalWidth)))"
    assert answer.locator("img").evaluate_all(widths) == [11, 12, 13, 14, 15, 7]
    for said in ("web is not loaded", "lost.png was not handed in", "script element", "End."):
        assert said in answer.inner_text()
    assert answer.locator("script, a[href], [onerror], [style*=url]").count() == 0
    assert answer.locator("mjx-container").last.locator("[fill=red]").count() == 0
    page.keyboard.press("s")
    assert "![](figs/c.png)" in answer.inner_text()
    page.keyboard.press("n")
    assert "def q_from_v(*a)" in page.inner_text("dialog")
    assert page.faults == []


SHAPE = """root => {
    const copy = root.cloneNode(true);
    const formulas = [...copy.querySelectorAll("mjx-container")].map(formula => {
        const error = formula.querySelector("mjx-merror, [fill=red], [style*=red]");
        const kind = formula.hasAttribute("display") ? "[block]" : "[inline]";
        formula.replaceWith(error ? "[error]" : kind);
    });
    for (const hidden of copy.querySelectorAll("[hidden], button")) hidden.remove();
    const marked = copy.querySelectorAll("li, em, strong, b, code, td, del, s");
    const tags = [...marked].map(element => element.localName);
    return [copy.textContent.replace(/\\s+/g, ""), tags.join().replaceAll("del", "s")];
}"""


def test_an_answer_reads_as_it_does_in_jupyterlab(browser, grades, tmp_path):
    cell = {"cell_type": "markdown", "id": "a", "metadata": {}, "source": "\n\n".join(PROOFS)}
    (tmp_path / "a.ipynb").write_bytes(notebook_bytes([cell]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=t",
    ]
    quiet = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        *options,
        *quiet,
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env={"HOME": str(tmp_path)}) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            lab = browser.new_page()
            lab.goto(f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token=t")
            theirs = lab.locator(".jp-RenderedMarkdown")
            expect(theirs.locator("mjx-container")).to_have_count(13, timeout=120_000)
            ours = showing(opened(browser, grades / "written.html"), "bob")
            assert ours.evaluate(SHAPE) == theirs.evaluate(SHAPE)
            assert "[error]" not in ours.evaluate(SHAPE)[0]
        finally:
            server.terminate()


def test_two_markers_from_first_key_to_merged_totals(browser, term):
    term.grade("class", {"ann.ipynb": nb(10), "bob.ipynb": nb(10, "So."), "cy.ipynb": nb(10, "")})
    term.run("share", "--question", "patience")
    term.run("share", "--question", "safe_gap")
    al, bo = (
        opened(browser, term.folder / f"grades/shares/{q}.html") for q in ("patience", "safe_gap")
    )
    al.get_by_role("button", name="Zero the blank").click()
    if "No answer" in al.inner_text("#answer"):
        keys(al, "u")
    keys(al, "1", "3", "c")
    al.keyboard.type('=Say "why", f.')
    keys(al, "Escape", "u", "2", "Shift+Digit1")
    al.reload()
    assert "3 unsaved" in al.inner_text("#save")
    bo.locator("#twins input:enabled").first.uncheck()
    keys(bo, "f", "u", "0")
    assert "3 of 3 in all" in bo.inner_text("#progress")
    first, other = saved(al, "Al", term.folder), saved(bo, "Bo", term.folder)
    assert al.inner_text("#save") == "Save sheet"
    term.run("marks", first, other)
    marks = {q: sorted(row[q] for row in term.table().values()) for q in ("patience", "safe_gap")}
    assert marks == {"patience": ["0", "1", "3"], "safe_gap": ["0", "4", "4"]}
    assert "&quot;why&quot;, f." in (term.folder / "grades/students/ann/feedback.html").read_text()

    keys(al, "1")  # second thoughts, and both sheets come in again
    term.run("marks", saved(al, "Al", term.folder), first)
    assert sorted(row["patience"] for row in term.table().values()) == ["0", "3", "3"]
    assert not any(row["flags"] for row in term.table().values())
    assert "from Al" in term.run("history", "ann")
    al.goto((term.folder / "grades/written.html").as_uri())
    assert (al.inner_text("#save"), al.faults, bo.faults) == ("Save sheet", [], [])
    assert "6 of 6 in all" in al.inner_text("#progress")
