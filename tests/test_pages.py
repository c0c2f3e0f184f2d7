"""The pages in real Chromium."""

import base64
import io
import os
import shutil

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from gpikit.common.files import write_tree
from gpikit.workflows.grade_class import Request, grade_class
from helpers import code, edited, mistake, solved

ATTACK = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
NAME = "<i>ann & #1?"


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="module")
def grades(homework, tmp_path_factory):
    png = io.BytesIO()
    Figure(figsize=(1, 1)).savefig(png, format="png")
    output = {
        "output_type": "display_data",
        "data": {"image/png": base64.b64encode(png.getvalue()).decode()},
    }

    def with_plot(notebook):
        at = [cell["id"] for cell in notebook["cells"]].index("answer-patience")
        notebook["cells"].insert(at + 1, {**code("pass"), "outputs": [output]})

    answer = (
        rf"{ATTACK} $\frac{{a}}{{b}}$ $\text{{{ATTACK}}}$ "
        rf"$\href{{javascript:1}}{{x}}$ [x](javascript:1) ![x](a.png)"
    )
    raising = f"def q_from_v(*a):\n    raise Exception({ATTACK!r})"
    files = {
        f"{NAME}.ipynb": edited(solved(homework, patience=answer, q_from_v=raising), with_plot),
        "bob.ipynb": solved(homework, **mistake(homework, "check-nan")),
    }
    write_tree(root := tmp_path_factory.mktemp("pages"), files)
    grade_class(homework, root / "grades", Request([root]))
    return root / "grades"


def test_the_report_leads_to_feedback_in_which_text_stays_text(page, grades):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((grades / "report.html").as_uri())
    assert "check-nan" in page.inner_text("body")
    assert page.locator(".bins .bar").count() == 10
    page.get_by_role("link", name=NAME).first.click()
    assert ATTACK in page.inner_text("body")
    assert page.locator("script, img, i").count() == 0
    assert [url.split(":")[0] for url in requests] == ["file", "file"]


def test_written_answers_show_mathematics_plots_and_the_rubric(page, grades):
    page.goto((grades / "written.html").as_uri())
    answer = page.locator("article").first
    assert ATTACK in answer.inner_text()
    assert answer.locator("mfrac").bounding_box()["height"] > 10
    assert answer.locator("script, [href^=javascript], [onerror]").count() == 0
    answer.locator("img").scroll_into_view_if_needed()
    assert (
        answer.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
        == 100
    )
    assert "Rubric" in page.locator("aside").first.inner_text()
