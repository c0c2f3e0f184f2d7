"""A penalty rests on a time that the system wrote, for that very attempt. Otherwise it waits."""

import io
import json
import re
import zipfile
from dataclasses import replace

import pytest

from gpikit.common.errors import KitError
from helpers import new_course, zip_of
from moodle_site import Participant, Site, at
from term import SETTINGS, nb

ZONE = 'zone = "America/New_York"\n'


def rule(term, more=ZONE, due="2026-10-05T23:59:00"):
    """Set the late rule: 10% a day, and at most 35%."""
    late = f"[policy-iteration.late]\ndue = {due}\npercent_a_day = 10\nmost_percent = 35\n"
    new_course(term.folder, more=SETTINGS + late + more)


def exported(term, export, at=None):
    """Finish the marking, and return the totals that reach the gradebook, by first name."""
    term.zero_the_rest()
    header, *lines = term.gradebook(export)[1]
    at = at or header.index("Grade" if "Grade" in header else "Bewertung")
    return {line[1].split()[0]: float(line[at]) for line in lines if line[at]}


@pytest.fixture
def site():
    """Return a Moodle class with a student for each way of being on time or late."""
    return Site(
        at("10-05 23:59"),
        Participant("Ann Sample", at("10-05 22:30")),
        Participant("Bob Sample", at("10-06 02:00")),
        Participant("Cy Sample", at("10-07 12:00"), extension=at("10-09 23:59")),
        Participant("Dee Sample", at("10-07 13:00"), override=at("10-09 23:59")),
        Participant("Eve Sample", at("10-05 12:00"), draft=True),
        Participant("Fay Sample", at("10-08 09:00"), extension=at("10-06 23:59")),
        Participant("Gus Sample"),
    )


RIGHT = {"Ann": 50, "Bob": 40, "Cy": 50, "Dee": 50, "Fay": 30}


@pytest.mark.parametrize("german", [False, True])
@pytest.mark.parametrize("zone", ["America/New_York", "America/Los_Angeles", "Asia/Kolkata"])
def test_moodles_verdict_holds_on_anyones_clock(term, site, zone, german):
    rule(term)
    worksheet = site.worksheet(zone, german)
    term.grade("class.zip", site.download(), roster=worksheet)
    assert exported(term, worksheet) == RIGHT
    assert "draft" in term.flags("5")
    term.run("date", "all", "as-stated")
    assert exported(term, worksheet) == RIGHT | {"Eve": 50}


def test_a_draft_waits_without_a_late_rule_too(term, site):
    term.grade("class.zip", site.download())
    assert "Eve" not in exported(term, site.worksheet())


@pytest.mark.parametrize("steps", ["AaBb", "BbAa", "BAab", "abBA", "bABa"])
def test_each_attempt_keeps_its_own_time_in_any_order(term, site, steps):
    rule(term)
    term.put("A.zip", site.download())
    term.put("a.csv", site.worksheet())
    site.people[1] = Participant("Ann Sample", at("10-08 11:00"), score=90)
    term.put("B.zip", site.download())
    term.put("b.csv", site.worksheet("Asia/Tokyo"))
    for step in steps:
        if step.isupper():
            term.run("grade", f"{step}.zip")
        else:
            term.run("grade", "--roster", f"{step}.csv")
    assert term.totals()["1"] == 60
    first = re.search(r"attempt (\d+): A/", term.run("history", 1))[1]
    term.run("choose", 1, first)
    assert term.totals()["1"] == 50


def test_an_old_worksheet_does_not_date_a_resubmission(term, site):
    rule(term)
    old = site.worksheet()
    term.grade("one.zip", site.download(), roster=old)
    site.people[1] = Participant("Ann Sample", at("10-08 11:00"), score=90)
    term.grade("two.zip", site.download())
    assert "Ann" not in exported(term, old)
    term.run("date", "all", "as-stated")
    assert "Ann" not in exported(term, old)
    assert exported(term, site.worksheet())["Ann"] == 60


def test_an_upload_that_was_never_downloaded_costs_the_earlier_work_nothing(term, site):
    rule(term)
    term.grade("one.zip", site.download(), roster=site.worksheet())
    site.people[1] = Participant("Ann Sample", at("10-08 11:00"), score=90)
    assert "Ann" not in exported(term, site.worksheet())
    assert term.totals()["1"] == 50
    assert "later" in term.flags("1")


def test_the_day_on_which_the_clocks_go_back_is_one_day(term):
    rule(term, due="2026-10-31T23:59:00")
    times = {"Ann": "11-01 23:30", "Bob": "11-02 00:30", "Cy": "10-31 23:00"}
    site = Site(at("10-31 23:59"), *(Participant(f"{n} S", at(t)) for n, t in times.items()))
    term.grade("class.zip", site.download(), roster=site.worksheet())
    term.answer("stand to the site's", "as the clocks changed")
    assert exported(term, site.worksheet()) == {"Ann": 40, "Bob": 30, "Cy": 50}


@pytest.mark.parametrize("order", [1, -1])
def test_a_group_has_the_longest_of_its_members_extensions(term, order):
    extensions = ['"Ann Sample" = 2026-10-09T23:59:00', '"Bob Sample" = 2026-10-06T23:59:00']
    rule(term, f"{ZONE}extensions = {{ {', '.join(extensions[::order])} }}")
    groups = {"Ann": "Red", "Bob": "Red", "Cy": "Blue", "Dee": "Blue", "Eve": "Green"}
    people = [Participant(f"{n} Sample", at("10-08 10:00"), group=g) for n, g in groups.items()]
    cy_or_dee = people[2] if order == 1 else people[3]
    cy_or_dee.extension = at("10-09 23:59")
    site = Site(at("10-05 23:59"), *people[::order], groups={"Red": 1, "Blue": 2, "Green": 3})
    term.grade("class.zip", site.download())
    assert exported(term, site.worksheet()) == dict.fromkeys(groups, 50) | {"Eve": 20}


def brightspace(**times):
    """Return a Brightspace download in which each student handed in at that time in October."""
    return {
        f"{n}-8 - {name} Sample - Oct {time}/hw.ipynb": nb(50)
        for n, (name, time) in enumerate(times.items(), 1)
    }


def test_the_rule_with_an_extension_and_a_cap(term):
    rule(term, ZONE + 'extensions = { "Dee Sample" = 2026-10-09T23:59:00 }')
    late = "9, 2026 900 AM"
    term.grade(
        "class", brightspace(Ann="5, 2026 1159 PM", Bob="6, 2026 1201 AM", Cy=late, Dee=late)
    )
    assert term.totals() == {"1": 50, "2": 40, "3": 15, "4": 50}
    assert (
        "Lateness: late by 1 day" in (term.folder / "grades/students/2/feedback.html").read_text()
    )
    assert json.loads((term.folder / "grades/students/2/results.json").read_text())["score"] == 40
    rule(term)
    assert "4: 50 -> 15 (lateness)" in term.run("marks")


def test_a_zone_is_never_assumed_and_one_step_settles_the_class(term):
    rule(term, "")
    term.grade(
        "class", brightspace(Ann="1, 2026 900 AM", Bob="6, 2026 100 AM", Cy="5, 2026 900 PM")
    )
    assert ["zone" in term.flags(id) for id in "123"] == [False, True, True]
    term.run("date", "all", "as-stated")
    assert term.totals() == {"1": 50, "2": 40, "3": 50}
    assert not any("zone" in term.flags(id) for id in "123")


def test_gradescopes_times_are_brought_to_the_courses_clock(term):
    rule(term)
    index, files = "", {}
    for n, time in enumerate(["2026-10-06 03:58:00.0 Z", "2026-10-06 04:01:00.0 Z"], 1):
        index += f"submission_{n}:\n  :submitters:\n  - :name: S {n}\n    :sid: {n}\n"
        index += f"  :created_at: {time}\n"
        files[f"submission_{n}/hw.ipynb"] = nb(50)
    term.grade("export.zip", {"submission_metadata.yml": index, **files})
    assert term.totals() == {"1": 50, "2": 40}


def test_emailed_work_waits_until_a_person_dates_it(term):
    rule(term)
    export = "id,name,Policy iteration\nann,Ann Sample,"
    term.grade("ann.ipynb", nb(50))
    assert exported(term, export, at=2) == {}
    for when, mark in (("2026-10-07 10:00", 30), ("2026-10-06T04:30+01:00", 50), ("on-time", 50)):
        term.run("date", "ann", when)
        assert exported(term, export, at=2) == {"Ann": mark}
    with pytest.raises(KitError, match="is not a time"):
        term.run("date", "ann", "2026-10-07")


@pytest.mark.parametrize(("answer", "mark"), [("has moved", 40), ("mistyped", 30)])
def test_days_that_were_counted_before_the_due_date_changed_are_asked_about(term, answer, mark):
    export = "id,name,Policy iteration\nann,Ann Sample,"
    rule(term)
    term.grade("ann.ipynb", nb(50))
    term.run("date", "ann", "2 days")
    rule(term, due="2026-10-06T23:59:00")
    assert exported(term, export, at=2) == {}
    term.answer("before the due date was changed", answer)
    assert exported(term, export, at=2) == {"Ann": mark}


@pytest.mark.parametrize(("due", "mark"), [("2026-10-12T23:59:00", 50), (None, 30)])
def test_emailed_work_waits_if_the_deadline_was_moved_in_moodle_alone(term, due, mark):
    rule(term)
    bob = Participant("Bob Sample", at("10-08 09:00"))
    site = Site(at("10-12 23:59"), bob, Participant("Ann Sample"))
    term.grade("all.zip", site.download(), roster=site.worksheet())
    term.grade("Ann Sample.ipynb", nb(50))
    term.run("date", "Ann Sample", "2026-10-07 10:00")
    assert "Ann" not in exported(term, site.worksheet())
    if due:
        rule(term, due=due)
    else:
        term.answer("a later deadline", "counts for emailed")
    assert exported(term, site.worksheet())["Ann"] == mark


def test_an_extension_comes_off_once(term):
    rule(term, ZONE + "extensions = { ann = 2026-10-07T23:59:00 }")
    term.grade("ann.ipynb", nb(50))
    term.answer("when it was handed in", "late by 1 day, after their extension")
    assert term.totals() == {"ann": 40}
    term.run("date", "ann", "4 days")
    assert term.totals() == {"ann": 30}


def test_two_copies_that_date_one_attempt_differently_wait(term):
    rule(term)
    term.grade("ann.ipynb", nb(50))
    other = term.copy("other")
    term.run("date", "ann", "on-time")
    term.go_to(other)
    term.run("date", "ann", "2026-10-07 10:00")
    term.run("merge", other.with_name("course"))
    assert exported(term, "id,name,Policy iteration\nann,Ann Sample,", at=2) == {}


def zipped_again(download):
    """Return a download as it is after unpacking and zipping, which loses its times."""
    archive = zipfile.ZipFile(io.BytesIO(download))
    return zip_of({name: archive.read(name) for name in archive.namelist()})


def test_an_old_download_that_was_zipped_again_displaces_nothing(term, site):
    rule(term)
    old = site.download()
    term.grade("one.zip", old, roster=site.worksheet())
    site.people[1] = Participant("Ann Sample", at("10-08 11:00"), score=90)
    term.grade("two.zip", site.download(), roster=site.worksheet())
    term.grade("again.zip", zipped_again(old))
    assert exported(term, site.worksheet())["Ann"] == 60


def test_a_late_change_that_the_download_does_not_show_waits(term, site):
    rule(term)
    term.grade("one.zip", site.download())
    site.people[1].time = at("10-06 00:16")
    assert "Ann" not in exported(term, site.worksheet())


def test_a_deadline_that_moves_in_moodle_lifts_a_penalty_and_asks_before_it_adds_one(term):
    rule(term)
    times = {"Ann": "10-06 01:00", "Bob": "10-04 10:00", "Cy": "10-07 10:00"}
    site = Site(at("10-05 23:59"), *(Participant(f"{n} S", at(t)) for n, t in times.items()))
    term.grade("class.zip", site.download(), roster=site.worksheet())
    site.due = at("10-07 23:59")
    assert exported(term, site.worksheet()) == {"Ann": 50, "Bob": 50, "Cy": 50}
    site.due = at("10-06 23:59")
    assert exported(term, site.worksheet()) == {"Ann": 50, "Bob": 50}
    term.run("date", "all", "as-stated")
    assert exported(term, site.worksheet())["Cy"] == 40


@pytest.mark.parametrize(("due", "extension", "mark"), [("09", "07", 50), ("03", "04", 40)])
def test_an_extension_is_a_date_even_if_moodle_has_another_due_date(
    term, site, due, extension, mark
):
    more = f'{ZONE}extensions = {{ "Bob Sample" = 2026-10-{extension}T23:59:00 }}'
    rule(term, more, due=f"2026-10-{due}T23:59:00")
    site.people[4].override = None
    term.grade("class.zip", site.download())
    assert exported(term, site.worksheet())["Bob"] == mark


def test_accepting_a_draft_says_nothing_of_its_later_submission(term, site):
    rule(term)
    term.grade("one.zip", site.download(), roster=site.worksheet())
    term.run("date", "all", "as-stated")
    site.people[5] = Participant("Eve Sample", at("10-08 11:00"))
    term.grade("two.zip", site.download())
    assert exported(term, site.worksheet())["Eve"] == 20


def test_as_stated_goes_back_to_the_systems_time(term):
    rule(term)
    term.grade("class", brightspace(Ann="6, 2026 900 AM", Bob="1, 2026 900 AM"))
    term.run("date", 1, "2026-10-20 10:00")
    term.run("date", 1, "as-stated")
    assert term.totals()["1"] == 40


def test_the_advice_of_the_gradebook_can_be_followed(term, site):
    rule(term)
    term.grade("class.zip", zipped_again(site.download()))
    assert exported(term, site.worksheet()) == {}
    term.run("date", "all", "as-stated")
    assert exported(term, site.worksheet()) == RIGHT | {"Eve": 50}


@pytest.mark.parametrize(
    ("course", "zone", "mark"),
    [
        ("America/New_York", "BST", None),
        ("Europe/London", "BST", 40),
        ("America/New_York", "GMT+02:00", 50),
    ],
)
def test_the_zone_on_a_blackboard_receipt_is_never_dropped(term, course, zone, mark):
    rule(term, f'zone = "{course}"')
    start = "HW_ann_attempt_2026-10-06-03-00-00"
    receipt = f"Name: Ann Sample (ann)\nDate Submitted: Tuesday, October 6, 2026 3:00:00 AM {zone}"
    term.grade("class", {f"{start}_hw.ipynb": nb(50), f"{start}.txt": receipt.encode()})
    assert exported(term, "id,name,Policy iteration\nann,Ann Sample,", at=2).get("Ann") == mark


def test_a_gradescope_student_can_go_back_to_an_earlier_submission(term):
    for number, score in ((25, 40), (15, 60)):
        index = f"submission_{number}:\n  :submitters:\n  - :name: S\n    :sid: 1\n"
        index += f"  :created_at: 2026-10-{number} 03:00:00.0 Z"
        files = {"submission_metadata.yml": index, f"submission_{number}/hw.ipynb": nb(score)}
        term.grade(f"{number}.zip", files, "--latest")
    assert term.totals() == {"1": 60}


def test_a_canvas_name_in_an_emailed_zip_does_not_escape_the_rule(term):
    rule(term)
    term.grade("class", {"ann_101_9001_hw.ipynb": nb(50), "bob_102_9002_hw.ipynb": nb(50)})
    term.grade("hw.zip", {"dee_104_9999_hw.ipynb": nb(50)})
    assert "a student could have made" in term.flags("104")


def test_a_date_holds_for_the_same_work_however_it_comes_again(term, site):
    rule(term)
    term.grade("2.ipynb", nb(50), roster=site.worksheet())
    term.run("date", 2, "on-time")
    term.grade("class.zip", site.download())
    assert exported(term, site.worksheet())["Bob"] == 50


def test_work_that_was_removed_from_moodle_waits(term, site):
    term.grade("class.zip", site.download(), roster=site.worksheet())
    site.people[1].time = None
    assert "Ann" not in exported(term, site.worksheet())


def test_a_student_who_changes_group_and_changes_back(term):
    rule(term)
    red = Participant("Ann S", at("10-05 10:00"), score=80, group="Red")
    blue = Participant("Bob S", at("10-06 02:00"), score=60, group="Blue")
    cy = replace(blue, name="Cy S")
    site = Site(at("10-05 23:59"), red, blue, cy, groups={"Red": 1, "Blue": 2})
    first = site.worksheet()
    term.grade("class.zip", site.download(), roster=first)
    site.people[3] = replace(red, name="Cy S")
    assert exported(term, site.worksheet()) == {"Ann": 80, "Bob": 50, "Cy": 80}
    with pytest.raises(KitError, match="--latest"):
        exported(term, first)
    term.run("grade", "--roster", "export.csv", "--latest")
    assert exported(term, first) == {"Ann": 80, "Bob": 50, "Cy": 50}


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize("kind", ["extension", "override"])
@pytest.mark.parametrize(("time", "mark"), [("10-09 23:00", 70), ("10-10 01:00", 60)])
def test_an_extension_in_moodle_holds_for_emailed_work(term, site, zone, kind, time, mark):
    rule(term)
    site.people[4].override = None
    setattr(site.people[7], kind, at("10-09 23:59"))
    term.grade("class.zip", site.download(), roster=site.worksheet(zone))
    term.grade("7.ipynb", nb(70))
    term.run("date", 7, f"2026-{time}")
    if zone != "America/New_York":
        _, id, _ = term.offers("in which zone")["in the course's zone"]
        term.run("settle", id, zone)
    assert exported(term, site.worksheet(zone))["Gus"] == mark


@pytest.mark.parametrize("score", [50, 20])
def test_an_extension_in_moodle_holds_for_an_earlier_attempt(term, site, score):
    rule(term)
    term.grade("one.zip", site.download(), roster=site.worksheet())
    site.people[2] = Participant(
        "Bob Sample", at("10-08 11:00"), score, extension=at("10-09 23:59")
    )
    term.grade("two.zip", site.download(), roster=site.worksheet())
    term.run("choose", 2, re.search(r"attempt (\d+): one/", term.run("history", 2))[1])
    assert exported(term, site.worksheet())["Bob"] == 50
