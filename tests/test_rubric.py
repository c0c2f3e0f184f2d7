"""A rubric that changes after marking has begun, in the ledger and in real browsers."""

import shutil

import pytest

from browsers import firefox, keys, opened, saved
from gpikit.common.errors import KitError
from gpikit.course.assignments.loading import built_in
from gpikit.course.assignments.rubric import rubric_items
from gpikit.course.builds.as_built import built_homework
from term import SETTINGS, nb

ABC = "- 50%: Apples.\n- 25%: Berries.\n- 25%: Cherries."


def set_rubric(term, rubric):
    """Give `patience` this rubric, and keep its prompt."""
    prompt = next(q.prompt for q in built_in("policy-iteration").questions if q.id == "patience")
    text = f"---\n---\n{prompt}\n## Answer\nSo.\n## Rubric\n{rubric}\n"
    term.put("policy-iteration/questions/patience.md", text)


def set_points(term, points):
    """Set what `patience` is worth."""
    path = term.folder / "course.toml"
    start = path.read_text().partition("[policy-iteration]")[0]
    path.write_text(f"{start}{SETTINGS}patience = {points}\n")


@pytest.fixture
def marking(browser, term):
    """Yield the page of three students, at the first answer to a question of 8 points."""
    set_rubric(term, ABC)
    set_points(term, 8)
    term.grade("class", {f"{name}.ipynb": nb(10, f"By {name}.") for name in ("ann", "bob", "cy")})
    page = opened(browser, term.folder / "grades/written.html")
    yield page
    assert page.faults == []


def visit(page, name):
    """Go to this student's answer to `patience`."""
    page.get_by_label("Question").select_option("patience")
    keys(page, "ArrowLeft", "ArrowLeft")
    for _ in range(2):
        if f"By {name}" not in page.inner_text("#answer"):
            keys(page, "ArrowRight")
    assert f"By {name}" in page.inner_text("#answer")


def mark(page, **pressed):
    """Go to each named student's answer, and press these keys there."""
    for name, own in pressed.items():
        visit(page, name)
        keys(page, *own)


def merged(term, page, marker="Al"):
    """Save the page's sheet, take it in, and return what is printed."""
    return term.run("marks", saved(page, marker, term.folder))


def marks(term):
    """Return each student's mark for `patience`."""
    return {name: row["patience"] for name, row in term.table().items()}


def waiting(term):
    """Return the students who have a mark that waits."""
    return [name for name in term.table() if "waits" in term.flags(name)]


def feedback(term, name):
    """Return the HTML of a student's feedback."""
    return (term.folder / f"grades/students/{name}/feedback.html").read_text()


def test_new_weights_and_new_points_reach_everyone(marking, term):
    mark(marking, ann="1", bob="23", cy="f")
    merged(term, marking)
    set_rubric(term, "- 15%: Cherries.\n- 75%: Apples.\n- 10%: Berries.")
    said = term.run("marks")
    assert marks(term) == {"ann": "6", "bob": "2", "cy": "8"}
    assert "ann: 14 -> 16 (patience)\n  bob: 14 -> 12 (patience)\n" in said
    assert "not built" not in said
    assert "✓ 6</td><td><p>Apples" in feedback(term, "ann")
    set_points(term, 10)
    term.run("marks")
    assert (marks(term), waiting(term)) == ({"ann": "7.5", "bob": "2.5", "cy": "10"}, [])


def test_a_comment_in_the_sheet_leaves_the_ticks(marking, term):
    mark(marking, ann="1")
    merged(term, marking)
    term.sheet.write_text(term.edited({("ann", "patience"): {"comment": "Good."}}))
    set_rubric(term, "- 75%: Apples.\n- 10%: Berries.\n- 15%: Cherries.")
    term.run("marks")
    assert marks(term)["ann"] == "6"
    term.mark("ann", "patience", 4)
    set_rubric(term, ABC.replace("50", "40").replace("25", "30"))
    term.run("marks")
    assert marks(term)["ann"] == "4"


def test_an_item_that_the_marker_did_not_see_makes_part_marks_wait(marking, term):
    mark(marking, ann="1", bob="0", cy="f")
    merged(term, marking)
    set_rubric(term, "- 25%: Dates.\n" + ABC.replace("50", "25"))
    term.run("marks")
    assert (marks(term), waiting(term)) == ({"ann": "4", "bob": "0", "cy": "8"}, ["ann"])
    marking.reload()
    visit(marking, "ann")
    (ticked,) = marking.locator("#rubric [aria-pressed=true]").all_inner_texts()
    assert "Apples" in ticked
    keys(marking, "k")
    merged(term, marking)
    assert (marks(term)["ann"], waiting(term)) == ("2", [])


def test_a_reworded_item_keeps_its_ticks_once_it_says_its_id(marking, term):
    mark(marking, ann="1")
    merged(term, marking)
    set_rubric(term, ABC.replace("Apples.", "Ripe apples."))
    tag = f"{{#{rubric_items(ABC)[0].id}}}"
    assert tag in term.run("marks")
    assert (marks(term)["ann"], waiting(term)) == ("4", ["ann"])
    set_rubric(term, ABC.replace("Apples.", f"Ripe apples. {tag}"))
    term.run("marks")
    assert (marks(term)["ann"], waiting(term)) == ("4", [])


@pytest.mark.parametrize("reloads", [True, False])
def test_unsaved_marks_follow_a_change_of_points_or_wait(marking, term, reloads):
    mark(marking, ann="f", bob="1", cy=["m", "3", "Enter"])
    set_points(term, 10)
    term.run("marks")
    if reloads:
        marking.reload()
        visit(marking, "ann")
        assert marking.input_value("#mark") == "10"
    merged(term, marking)
    assert (marks(term), waiting(term)) == ({"ann": "10", "bob": "5", "cy": "3"}, ["cy"])


def test_unsaved_work_follows_the_answer_into_a_new_attempt(marking, term):
    mark(marking, ann="1", bob="2")
    later = {"ann.ipynb": nb(20, "By ann."), "bob.ipynb": nb(10, "By bob, again.")}
    term.grade("later", later, "--latest")
    marking.reload()
    visit(marking, "ann")
    assert marking.input_value("#mark") == "4"
    visit(marking, "bob")
    assert "You gave 2 to an earlier version" in marking.inner_text("#note")
    merged(term, marking)
    assert (marks(term)["ann"], waiting(term)) == ("4", ["bob"])


@pytest.mark.parametrize(
    ("typed", "given"), [("10", "4"), ("3,5", "3.5"), ("3/4", "4"), ("3/8", "3"), ("-1", "4")]
)
def test_a_typed_mark_is_read_whole_or_refused(marking, term, typed, given):
    mark(marking, ann="1m")
    marking.keyboard.type(typed)
    assert marking.locator("#mark-trouble").is_visible() == (given == "4")
    merged(term, marking)
    assert marks(term)["ann"] == given


def test_a_number_beside_ticks_is_an_offset_that_all_can_see(marking, term):
    mark(marking, ann="f")
    mark(marking, ann=["m", "3", "Enter"])
    assert "The ticks give 8, and you have taken off 5" in marking.inner_text("#offset")
    merged(term, marking)
    assert "-5</td><td>The marker&#x27;s own adjustment" in feedback(term, "ann")


def test_a_comment_settles_no_conflict(browser, marking, term):
    other = opened(browser, term.folder / "grades/written.html")
    mark(marking, ann="1")
    mark(other, ann="2")
    merged(term, marking)
    merged(term, other, "Bo")
    marking.reload()
    mark(marking, ann=["c", "X", "Escape"])
    merged(term, marking)
    assert waiting(term) == ["ann"]


def test_comments_keep_their_keys_and_are_reworded_everywhere(marking, term):
    mark(marking, ann=["1", "c", "A", "Shift+Enter", "B", "Escape"])
    mark(marking, bob=["Shift+Digit2"], cy=["Shift+Digit2"])
    merged(term, marking)
    marking.reload()
    marking.get_by_label("List the answers with comment 2").click()
    assert marking.locator("#list li").count() == 3
    keys(marking, "Escape")
    marking.get_by_label("Reword comment 2").click()
    marking.get_by_label("Words").fill("Better.")
    keys(marking, "Enter")
    merged(term, marking, "Bo")
    assert all("Better.</div>" in feedback(term, name) for name in ("ann", "bob", "cy"))
    assert "4 from Al" in term.run("history", "ann")
    assert "4 from Bo" not in term.run("history", "ann")


def test_a_markers_own_item_is_live_too(browser, marking, term):
    mark(marking, ann="12a")
    marking.get_by_label("Words").fill("<b>Untidy")
    marking.get_by_label("Points").fill("-1")
    keys(marking, "Enter")
    mark(marking, bob="14")
    merged(term, marking)
    assert marks(term) == {"ann": "5", "bob": "3", "cy": ""}
    assert "-1</td><td>&lt;b&gt;Untidy" in feedback(term, "bob")
    other = opened(browser, term.folder / "grades/written.html")
    visit(other, "cy")
    other.get_by_label("Change item 4").click()
    other.get_by_label("Points").fill("-2")
    keys(other, "Enter")
    merged(term, other, "Bo")
    assert (marks(term), waiting(term)) == ({"ann": "4", "bob": "2", "cy": ""}, [])


def test_the_marks_of_an_undone_sheet_stay_undone(marking, term):
    mark(marking, ann="1")
    merged(term, marking)
    term.run("undo")
    mark(marking, bob="1")
    merged(term, marking)
    assert marks(term) == {"ann": "", "bob": "4", "cy": ""}


def test_another_copy_of_the_page_loads_a_saved_sheet(browser, marking, term):
    mark(marking, ann=["1", "c", "=", '"', ",", "Shift+Enter", "x", "Escape"], bob="f")
    sheet = saved(marking, "Al", term.folder)
    other = opened(browser, term.folder / "grades/written.html")
    other.set_input_files("#sheet", term.put("no.txt", "a,b\n1,2"))
    other.get_by_text("Nothing was loaded").wait_for()
    other.set_input_files("#sheet", sheet)
    other.get_by_text("Rows loaded: 2").wait_for()
    mark(other, ann="2")
    assert other.input_value("#comment") == '=",\nx'
    term.run("marks", saved(other, "Al", term.folder), sheet)
    assert (marks(term), waiting(term)) == ({"ann": "6", "bob": "8", "cy": ""}, [])


def test_a_sheet_says_which_assignment_it_is_for(marking, term):
    mark(marking, ann="1")
    sheet = saved(marking, "Al", term.folder)
    sheet.write_text(sheet.read_text().replace('"policy-iteration"', '"gpi"'))
    with pytest.raises(KitError, match="There are no grades in grades-gpi"):
        term.run("marks", sheet)


def test_students_keep_their_marker_after_a_drop(term):
    term.grade("class", {f"s{number}.ipynb": nb(10, f"By s{number}.") for number in range(7)})

    def shares():
        term.run("share", "--parts", 3)
        pages = [path.read_text() for path in sorted(term.folder.glob("grades/shares/*"))]
        return [{n for n in range(9) if f"By s{n}." in page} for page in pages]

    before = shares()
    term.run("drop", "s0")
    term.grade("late", {"s1.ipynb": nb(20, "By s1."), "s8.ipynb": nb(10, "By s8.")}, "--latest")
    assert [own - {8} for own in shares()] == [own - {0} for own in before]


def test_firefox_keeps_unsaved_work_and_a_second_copy_loads_the_sheet(marking, term, tmp_path):
    mark(marking, ann="1", bob="1", cy="1")
    sheet, page = saved(marking, "Al", term.folder), term.folder / "grades/written.html"
    with firefox(tmp_path / "profile") as send:

        def element(selector):
            return next(
                iter(send("WebDriver:FindElement", using="css selector", value=selector).values())
            )

        def text(selector):
            return send("WebDriver:GetElementText", id=element(selector))

        send("WebDriver:Navigate", url=page.as_uri())
        send("WebDriver:ElementSendKeys", id=element("body"), text="f0z2")
        term.grade("later", {"ann.ipynb": nb(20, "By ann.")}, "--latest")
        send("WebDriver:Refresh")
        assert "2 unsaved" in text("#save")
        send("WebDriver:Navigate", url=shutil.copy(page, tmp_path / "copy.html").as_uri())
        send("WebDriver:ElementSendKeys", id=element("#sheet"), text=str(sheet))
        assert any("3 of 6 in all" in text("#progress") for _ in range(200))


def test_all_ticks_with_a_reservation_are_not_full_marks(marking, term):
    mark(marking, ann=["1", "2", "3", "m", "6", "Enter"])
    merged(term, marking)
    set_rubric(term, "- 25%: Dates.\n" + ABC.replace("50", "25"))
    term.run("marks")
    assert waiting(term) == ["ann"]


def test_a_row_of_the_kits_sheet_states_only_the_cell_that_was_edited(marking, term):
    mark(marking, ann="1", bob=["1", "c", "A", "Escape"])
    merged(term, marking)
    marking.reload()
    mark(marking, ann="2", bob=["c", "End", "B", "Escape"])
    edits = {("ann", "patience"): {"comment": "See me."}, ("bob", "patience"): {"mark": 1}}
    term.sheet.write_text(term.edited(edits))
    merged(term, marking)
    assert (marks(term), waiting(term)) == ({"ann": "6", "bob": "1", "cy": ""}, [])
    assert "See me." in feedback(term, "ann")
    assert "</b> A\nB</div>" in feedback(term, "bob")


WHY = "policy-iteration/questions/why.md"
BUILT = f"""---
title: Why
points: 8
---
Say why it ends.
## Answer
So.
## Rubric
{ABC}
"""
REWEIGHTED = BUILT.replace("50%", "80%").replace("25%", "10%")
WORKED = "## For this student\n```python\n{}\n```\n"
EXPORT = "id,Policy iteration\nann,\n"


def tick_the_first_item(term, question, mark):
    """Take in a sheet on which Ann has the first item of this question, worth this mark."""
    sheet = f"student,question,mark,rubric\nann,{question},{mark},1\n"
    term.run("marks", term.put("ticks.csv", sheet))


@pytest.fixture
def reweighted(term):
    """Return a term in which Ann's tick on `why` was worth 4 as built, and is worth 6.4 now."""
    term.put(WHY, BUILT)
    term.build()
    answer = "An answer.\n### (`why`)\nBecause."
    term.grade("class", {"ann.ipynb": nb(10, answer), "bob.ipynb": nb(10)})
    tick_the_first_item(term, "why", 4)
    term.zero_the_rest()
    term.put(WHY, REWEIGHTED)
    said = term.run("marks")
    assert "ann: 14 -> 16.4 (why)" in said
    assert "not built" not in said
    return term


@pytest.mark.parametrize(
    "text",
    [
        REWEIGHTED.replace("it ends", "it stops"),
        REWEIGHTED.replace("title: Why", "title: How"),
        REWEIGHTED.replace("title: Why\n", ""),
        REWEIGHTED.replace("points: 8", "points: 8\nminutes: 5\nneeds: patience"),
        REWEIGHTED.replace("points: 8", "points: 8\nminutes: a few\nauthor: Al"),
        REWEIGHTED + WORKED.format("def worked(problem): return 1"),
        REWEIGHTED + WORKED.format("def worked(problem:"),
        REWEIGHTED + WORKED.format("raise ValueError"),
        REWEIGHTED + "## For this student\n```python\ndef worked(problem):\n",
        REWEIGHTED.replace("## Rubric", "## For this student\nTo do.\n## Rubric"),
    ],
    ids=range(10),
)
def test_todays_rubric_counts_whatever_else_is_not_built(reweighted, text):
    reweighted.put(WHY, text.replace("So.", "Just so."))
    said, rows = reweighted.gradebook(EXPORT)
    assert rows[1] == ["ann", "16.4"]
    assert "not built" in said
    assert WHY in said
    homework = built_homework(reweighted.folder, "policy-iteration")
    question = homework.question("why")
    assert (question.title, question.prompt) == ("Why", "Say why it ends.")
    assert homework.answers.written["why"].answer == "Just so."
    assert [item.text for item in question.rubric] == ["Apples.", "Berries.", "Cherries."]


def test_todays_points_count_beside_a_new_prompt(reweighted):
    reweighted.put(WHY, REWEIGHTED.replace("points: 8", "points: 10").replace("ends", "stops"))
    assert "ann: 16.4 -> 18 (why)" in reweighted.run("marks")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("80%", "85%", "line 9: .* add up to 105%"),
        ("points: 8", "points: eight", "line 3: points must be a number"),
        ("points: 8", "point: 8", 'line 3: unknown key "point"'),
        ("points: 8\n", "", "line 1: there is no `points:`"),
        ("## Rubric", "## Marks", "line 5: it needs a prompt"),
        ("---", "", "line 1: it must begin with"),
    ],
)
def test_a_rubric_or_points_that_cannot_be_read_stop_all_totals(reweighted, old, new, said):
    reweighted.put(WHY, REWEIGHTED.replace(old, new))
    export = reweighted.put("export.csv", EXPORT)
    for command in (["marks"], ["grade"], ["gradebook", export], ["feedback"], ["build"]):
        with pytest.raises(KitError, match=f"why.md, {said}"):
            reweighted.run(*command)
    assert reweighted.totals()["ann"] == 16.4


def test_a_broken_file_of_a_question_that_is_not_set_stops_no_marking(reweighted):
    reweighted.put("policy-iteration/questions/detour.md", "To do.")
    assert "questions/detour.md" in reweighted.run("marks")
    assert reweighted.totals()["ann"] == 16.4


@pytest.mark.parametrize("new_name", ["how.md", "why.md.txt", "_why.md"])
def test_a_built_file_that_is_gone_stops_all_totals_until_it_is_back(reweighted, new_name):
    path = reweighted.folder / WHY
    moved = path.rename(path.with_name(new_name))
    with pytest.raises(KitError, match=r"why\.md: it is gone"):
        reweighted.gradebook(EXPORT)
    moved.rename(path)
    assert reweighted.gradebook(EXPORT)[1][1] == ["ann", "16.4"]


def test_a_build_goes_on_without_a_deleted_file(reweighted):
    (reweighted.folder / WHY).unlink()
    reweighted.build()
    assert "ann: 16.4 -> 10" in reweighted.run("grade")


def test_a_build_keeps_the_weights_that_counted_before_it(reweighted):
    reweighted.put(WHY, REWEIGHTED.replace("title: Why", "title: How"))
    reweighted.build()
    assert "not built" not in reweighted.run("grade")
    assert reweighted.totals()["ann"] == 16.4


def test_a_build_alone_as_in_autograder_zip_has_the_built_rubric(reweighted):
    shutil.rmtree(reweighted.folder / "policy-iteration")
    question = built_homework(reweighted.folder, "policy-iteration").question("why")
    assert [item.percent for item in question.rubric] == [50, 25, 25]


def test_deleting_a_copy_that_was_never_built_lists_the_marks_that_move(term):
    term.grade("class", {"ann.ipynb": nb(10), "bob.ipynb": nb(10)})
    path = term.folder / "policy-iteration/questions/patience.md"
    kits = rubric_items(built_in("policy-iteration").answers.written["patience"].rubric)
    lines = [f"- {0 if at else 100}%: {item.text}" for at, item in enumerate(kits)]
    set_rubric(term, "\n".join(lines))
    term.run("marks")
    tick_the_first_item(term, "patience", 4)
    term.zero_the_rest()
    path.unlink()
    said, _ = term.gradebook(EXPORT)
    assert f"ann: 14 -> {10 + 4 * kits[0].percent / 100:g} (patience)" in said
