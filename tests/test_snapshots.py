"""Moodle's newest worksheet is its word, and it is joined to a download by evidence alone."""

import io
import zipfile
from dataclasses import replace

import pytest

from moodle_site import Participant, Site, at
from term import nb
from test_lateness import ZONE, brightspace, exported, rule

ZONES = ["America/New_York", "Asia/Kolkata"]


@pytest.fixture
def site():
    return Site(
        at("10-05 23:59"),
        Participant("Ann Sample", at("10-05 23:55")),
        Participant("Bob Sample", at("10-06 02:07")),
        Participant("Cy Sample", at("10-04 12:00")),
    )


def snapshot(term, site, name="class.zip", zone=ZONES[0]):
    return term.grade(name, site.download(), roster=site.worksheet(zone))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("is_shown_to_be_newer", [False, True])
def test_an_extension_that_is_taken_back_no_longer_holds(term, site, zone, is_shown_to_be_newer):
    rule(term)
    site.people[2].extension = at("10-09 23:59")
    snapshot(term, site, zone=zone)
    site.people[2].extension = None
    if is_shown_to_be_newer:
        site.people[3] = Participant("Cy Sample", at("10-05 12:03"), score=60)
    snapshot(term, site, "later.zip", zone)
    if not is_shown_to_be_newer:
        assert "Bob" not in exported(term, site.worksheet(zone))
        term.answer("Which is the newer", "passed last")
    assert exported(term, site.worksheet(zone))["Bob"] == 40


def test_an_older_worksheet_that_is_passed_late_is_known_by_its_times(term, site):
    rule(term)
    old = site.worksheet()
    site.people[2].extension = at("10-09 23:59")
    site.people[3].time = at("10-05 12:03")
    snapshot(term, site)
    assert exported(term, old) == {"Ann": 50, "Bob": 50, "Cy": 50}


def test_an_extension_counts_after_the_systems_word_was_taken(term, site):
    rule(term)
    snapshot(term, site)
    term.run("date", 2, "2026-10-08 10:00")
    term.run("date", 2, "as-stated")
    assert term.totals()["2"] == 40
    site.people[2].extension = at("10-09 23:59")
    assert exported(term, site.worksheet())["Bob"] == 50


def test_a_deadline_that_was_moved_by_a_day_is_no_time_zone(term, site):
    rule(term, f'{ZONE}extensions = {{ "Bob Sample" = 2026-10-07T23:59:00 }}')
    site.due = at("10-04 23:59")
    site.people[2].time = at("10-07 20:00")
    snapshot(term, site)
    assert "Bob" not in exported(term, site.worksheet())
    term.answer("in which zone", "in the course's zone")
    assert exported(term, site.worksheet()) == {"Ann": 40, "Bob": 50, "Cy": 50}


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("is_one_command", [False, True])
def test_a_file_that_is_replaced_minutes_later_gives_the_old_one_no_penalty(
    term, site, zone, is_one_command
):
    rule(term)
    site.people[2].time = at("10-03 02:07")
    download = site.download()
    site.people[1] = Participant("Ann Sample", at("10-06 00:02"), score=90)
    term.grade("class.zip", download, roster=site.worksheet(zone) if is_one_command else None)
    assert exported(term, site.worksheet(zone)) == {"Bob": 50, "Cy": 50}
    other = term.copy("other")
    term.answer("later change", "at its own time")
    assert exported(term, site.worksheet(zone))["Ann"] == 50
    term.go_to(other)
    snapshot(term, site, "later.zip", zone)
    assert exported(term, site.worksheet(zone))["Ann"] == 80


def test_an_override_that_turns_the_due_date_off_costs_nothing(term, site):
    rule(term)
    site.people[3].override = at("10-09 23:59")
    due = '"Monday, 5 October 2026, 11:59 PM"'
    rows = [row.replace(due, "") if "Bob" in row else row for row in site.worksheet().split("\n")]
    term.grade("class.zip", site.download())
    assert exported(term, "\n".join(rows)) == {"Ann": 50, "Bob": 50, "Cy": 50}


@pytest.mark.parametrize("has_a_rule", [False, True])
def test_a_press_of_submit_after_the_upload_waits_for_nothing(term, site, has_a_rule):
    if has_a_rule:
        rule(term)
    site.people[2].time = at("10-03 02:07")
    download = site.download()
    site.people[1].time, site.people[2].time = at("10-05 23:57"), at("10-04 09:41")
    term.grade("class.zip", download, roster=site.worksheet())
    assert exported(term, site.worksheet()) == {"Ann": 50, "Bob": 50, "Cy": 50}


def test_the_same_download_with_a_newer_worksheet_hides_no_resubmission(term, site):
    download = site.download()
    snapshot(term, site)
    site.people[1] = Participant("Ann Sample", at("10-08 00:02"), score=90)
    term.grade("class.zip", download, roster=site.worksheet())
    assert "Ann" not in exported(term, site.worksheet())


def groups(names):
    """Return a class of three groups with these names, which keep their numbers and members."""
    work = [(at("10-05 10:01"), 80), (at("10-05 11:38"), 60), (at("10-04 09:20"), 40)]
    people = []
    for members, name, (time, score) in zip(["Ann Al", "Bob Bo", "Cy"], names, work, strict=True):
        people += [Participant(f"{each} S", time, score, group=name) for each in members.split()]
    return Site(at("10-05 23:59"), *people, groups={name: n for n, name in enumerate(names, 1)})


BY_GROUP = {"Ann": 80, "Al": 80, "Bob": 60, "Bo": 60, "Cy": 40}
TEAMS = ["Team 1", "Team 2", "Team 3"]


@pytest.mark.parametrize("names", [["Red", "Blue", "Team 3"], ["Team 2", "Team 1", "Team 3"]])
@pytest.mark.parametrize("first", ["together", "apart"])
@pytest.mark.parametrize("has_a_new_download", [False, True])
def test_groups_keep_their_work_under_other_names(term, names, first, has_a_new_download):
    before, after = groups(TEAMS), groups(names)
    if first == "together":
        snapshot(term, before)
    else:
        term.grade("class.zip", before.download())
        term.run("grade", "--roster", term.put("first.csv", before.worksheet()))
    if has_a_new_download:
        snapshot(term, after, "later.zip")
    assert exported(term, after.worksheet()) == BY_GROUP


def test_names_that_were_swapped_before_any_worksheet_are_asked_about(term):
    term.grade("class.zip", groups(TEAMS).download())
    after = groups(["Team 2", "Team 1", "Team 3"])
    assert exported(term, after.worksheet()) == {"Cy": 40}
    assert "Withheld" in term.run("feedback")
    snapshot(term, after, "later.zip")
    assert exported(term, after.worksheet()) == BY_GROUP


def test_a_student_who_moves_to_a_renamed_group_gets_its_work(term):
    snapshot(term, groups(TEAMS))
    after = groups(["Red", "Blue", "Team 3"])
    after.people[2] = replace(after.people[3], name="Al S")
    snapshot(term, after, "later.zip")
    assert exported(term, after.worksheet()) == BY_GROUP | {"Al": 60}


def test_a_group_with_an_ampersand_gets_its_grade_and_its_feedback(term):
    download = groups(["Qamp;A", "Team 2", "Team 3"]).download()
    worksheet = groups(["Q&A", "Team 2", "Team 3"]).worksheet()
    term.grade("class.zip", download, roster=worksheet)
    assert exported(term, worksheet) == BY_GROUP
    term.run("feedback")
    archive = zipfile.ZipFile(io.BytesIO((term.folder / "grades/feedback.zip").read_bytes()))
    assert "Qamp A_1_assignsubmission_file_/feedback.html" in archive.namelist()


@pytest.mark.parametrize(("answer", "total"), [("Canvas deducts", 50), ("the kit deducts", 40)])
def test_whether_canvas_deducts_is_asked_once(term, answer, total):
    rule(term)
    names = ["ann_LATE_101_9001_hw.ipynb", "bob_102_9002_hw.ipynb", "cy_LATE_103_9003_hw.ipynb"]
    said = term.grade("class", dict.fromkeys(names, nb(50)))
    assert "101, 103: course.toml has a late rule. Does Canvas deduct" in said
    term.answer("Does Canvas", answer)
    if total < 50:
        term.answer("For all 2", "late by 1 day")
    assert (term.totals(), term.offers()) == ({"101": total, "102": 50, "103": total}, {})


@pytest.mark.parametrize("zone", ZONES)
def test_members_who_change_places_get_their_new_groups_work(term, zone):
    snapshot(term, groups(TEAMS))
    after = groups(TEAMS)
    for number, name in enumerate(["Bob S", "Bo S", "Ann S", "Al S"], start=1):
        after.people[number].name = name
    after.people = {number: after.people[old] for number, old in enumerate([3, 4, 1, 2, 5], 1)}
    moved = {"Ann": 60, "Al": 60, "Bob": 80, "Bo": 80, "Cy": 40}
    assert exported(term, after.worksheet(zone)) == (moved if zone == ZONES[0] else {"Cy": 40})


def test_an_old_zip_that_is_passed_again_does_not_bring_its_old_names_back(term):
    before, after = groups(TEAMS), groups(["Team 2", "Team 1", "Team 3"])
    snapshot(term, before)
    term.grade("class.zip", before.download(), roster=after.worksheet())
    assert exported(term, after.worksheet()) == BY_GROUP


def test_a_draft_that_was_left_out_is_asked_about_once_it_is_submitted(term, site):
    site.people[3].draft = True
    download = site.download()
    snapshot(term, site)
    term.answer("a draft", "leave it out")
    site.people[3] = Participant("Cy Sample", at("10-05 22:03"))
    term.grade("later.zip", download, roster=site.worksheet())
    term.answer("was left out", "it counts")
    assert exported(term, site.worksheet())["Cy"] == 50


def test_a_change_after_a_snapshot_is_not_taken_for_a_press_of_submit(term, site):
    snapshot(term, site)
    site.people[3] = Participant("Cy Sample", at("10-05 10:04"), score=90)
    assert "Cy" not in exported(term, site.worksheet())


def test_a_download_from_another_zone_lifts_no_penalty(term):
    rule(term)
    term.grade("ours", brightspace(Ann="6, 2026 1205 AM", Bob="1, 2026 900 AM"))
    term.grade("theirs", brightspace(Ann="5, 2026 905 PM", Bob="1, 2026 600 AM"))
    term.answer("different zones", "2026-10-06 00:05")
    assert (term.totals(), term.offers()) == ({"1": 40, "2": 50}, {})


def pairs(first_name, second_time, second_score):
    """Return a site with two groups, of which the first has this name."""
    red = [
        Participant(name, at(second_time), second_score, group=first_name)
        for name in ("Ann S", "Bo S")
    ]
    blue = Participant("Cy S", at("10-04 09:00"), group="Blue")
    return Site(at("10-05 23:59"), *red, blue, groups={first_name: 3, "Blue": 4})


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("order", [1, -1])
def test_a_renamed_group_has_its_late_work_whichever_snapshot_comes_first(term, order, zone):
    rule(term)
    old, new = pairs("Red", "10-04 14:00", 60), pairs("Crimson", "10-07 11:00", 50)
    for name, site, its_zone in [("old.zip", old, zone), ("new.zip", new, ZONES[0])][::order]:
        snapshot(term, site, name, its_zone)
    assert exported(term, new.worksheet()) == {"Ann": 30, "Bo": 30, "Cy": 50}


def test_an_old_snapshot_does_not_put_a_student_back_into_their_old_group_unasked(term):
    old, new = pairs("Red", "10-04 14:00", 60), pairs("Red", "10-04 14:00", 60)
    new.people[2] = Participant("Bo S", at("10-05 11:00"), 20, group="Solo")
    new.groups["Solo"] = 9
    snapshot(term, new, "new.zip")
    snapshot(term, old, "old.zip")
    assert "Bo" not in exported(term, old.worksheet())
    term.answer("different groups", "with Solo")
    assert exported(term, new.worksheet()) == {"Ann": 60, "Bo": 20, "Cy": 50}


def test_a_new_group_with_an_old_name_is_another_group(term):
    old, new = pairs("Red", "10-04 14:00", 60), pairs("Crimson", "10-04 14:00", 60)
    new.people[2] = Participant("Bo S", at("10-05 11:00"), 20, group="Red")
    new.groups["Red"] = 9
    snapshot(term, new, "new.zip")
    snapshot(term, old, "old.zip")
    assert exported(term, old.worksheet()) == {"Ann": 60, "Cy": 50}


@pytest.mark.parametrize(("answer", "total"), [("on time", 50), ("was given stands", 40)])
def test_dated_work_that_canvas_no_longer_calls_late_is_asked_about(term, answer, total):
    rule(term)
    others = {"bob_102_9002_hw.ipynb": nb(50)}
    term.grade("first", {"ann_LATE_101_9001_hw.ipynb": nb(50)} | others)
    term.answer("Does Canvas deduct", "the kit deducts")
    term.run("date", "101", "1 day")
    term.grade("second", {"ann_101_9001_hw.ipynb": nb(50)} | others)
    term.answer("no longer calls it late", answer)
    assert term.totals()["101"] == total
