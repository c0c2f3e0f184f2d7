"""A penalty rests on a time that the system wrote, for that very attempt. Otherwise it waits."""

import json
import re

import pytest

from gpikit.common.errors import KitError
from helpers import new_course
from moodle_site import Participant, Site, at
from term import SETTINGS, nb

ZONE = 'zone = "America/New_York"\n'


def rule(term, more=ZONE, due="2026-10-05T23:59:00"):
    late = f"[policy-iteration.late]\ndue = {due}\npercent_a_day = 10\nmost_percent = 35\n"
    new_course(term.folder, more=SETTINGS + late + more)


def exported(term, export, at=None):
    """The marks that reach the gradebook, by the student's name."""
    term.zero_the_rest()
    header, *lines = term.gradebook(export)[1]
    at = at or header.index("Grade" if "Grade" in header else "Bewertung")
    return {line[1].split()[0]: float(line[at]) for line in lines if line[at]}


@pytest.fixture
def site():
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
    term.put("A.zip", site.download()), term.put("a.csv", site.worksheet())
    site.people[1] = Participant("Ann Sample", at("10-08 11:00"), score=90)
    term.put("B.zip", site.download()), term.put("b.csv", site.worksheet("Asia/Tokyo"))
    for step in steps:
        term.run("grade", *([f"{step}.zip"] if step.isupper() else ["--roster", f"{step}.csv"]))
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
    assert (term.totals()["1"], "later" in term.flags("1")) == (50, True)


def test_the_day_on_which_the_clocks_go_back_is_one_day(term):
    rule(term, due="2026-10-31T23:59:00")
    times = {"Ann": "11-01 23:30", "Bob": "11-02 00:30", "Cy": "10-31 23:00"}
    site = Site(at("10-31 23:59"), *(Participant(f"{n} S", at(t)) for n, t in times.items()))
    term.grade("class.zip", site.download())
    assert exported(term, site.worksheet()) == {"Ann": 40, "Bob": 30, "Cy": 50}


@pytest.mark.parametrize("order", [1, -1])
def test_a_group_has_the_longest_of_its_members_extensions(term, order):
    extensions = ['"Ann Sample" = 2026-10-09T23:59:00', '"Bob Sample" = 2026-10-06T23:59:00']
    rule(term, f"{ZONE}extensions = {{ {', '.join(extensions[::order])} }}")
    groups = {"Ann": "Red", "Bob": "Red", "Cy": "Blue", "Dee": "Blue", "Eve": "Green"}
    people = [Participant(f"{n} Sample", at("10-08 10:00"), group=g) for n, g in groups.items()]
    people[2:4][::order][0].extension = at("10-09 23:59")
    site = Site(at("10-05 23:59"), *people[::order], groups={"Red": 1, "Blue": 2, "Green": 3})
    term.grade("class.zip", site.download())
    assert exported(term, site.worksheet()) == dict.fromkeys(groups, 50) | {"Eve": 20}


def brightspace(**times):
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
    assert "-10: late by 1 day" in (term.folder / "grades/students/2/feedback.html").read_text()
    assert json.loads((term.folder / "grades/students/2/results.json").read_text())["score"] == 40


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


def test_canvas_applies_its_own_rule(term):
    rule(term)
    term.grade("class", {"ann_LATE_101_9001_hw.ipynb": nb(50), "bob_102_9002_hw.ipynb": nb(50)})
    assert term.totals() == {"101": 50, "102": 50}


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


def test_two_copies_that_date_one_attempt_differently_wait(term):
    rule(term)
    term.grade("ann.ipynb", nb(50))
    other = term.copy("other")
    term.run("date", "ann", "on-time")
    term.go_to(other)
    term.run("date", "ann", "2026-10-07 10:00")
    term.run("merge", other.with_name("course"))
    assert exported(term, "id,name,Policy iteration\nann,Ann Sample,", at=2) == {}
