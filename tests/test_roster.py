"""Rosters and dates, as people and systems write them."""

import pytest

from gpikit.common.errors import KitError
from gpikit.lms.dates import moment_in
from gpikit.lms.roster import read_roster

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (123)
,,,,,Manual Posting
    Points Possible,,,,,100.00
"Sample, Ann",101,0071,ann@example.org,A,
"Sample, Bob",102,0072,bob@example.org,A,EX
"Student, Test",999,,a1b2c3,A,
"""
MOODLE = """Kennung;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Zuletzt geändert
Teilnehmer/in101;Ann Sample;ann@example.org;Abgegeben;;100,00;-
Teilnehmer/in102;Bob Sample;bob@example.org;Abgegeben;;100,00;-
"""


def read(tmp_path, text):
    """Return the people in a roster with this text or these bytes."""
    (tmp_path / "roster.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    "text",
    [
        CANVAS,
        MOODLE,
        "\ufeffID;E-Mail\r\n101;ann@example.org\r\n102;bob@example.org\r\n",
        "Class list, autumn\n\nName\tStudent_ID\temail\nAnn\t 101 "
        "\tann@example.org\n\t\t\nBob\t102\t\n",
    ],
)
def test_rosters_as_people_save_them(tmp_path, text):
    persons = read(tmp_path, text)
    assert [person.id for person in persons] == ["101", "102"]
    assert "ann@example.org" in persons[0].aliases


def test_leading_zeros_stay_and_an_email_will_do(tmp_path):
    assert [p.id for p in read(tmp_path, "id\n007\n07\n")] == ["007", "07"]
    participants = "First name,Last name,ID number,Email address\nAnn,Sample,,ann@example.org\n"
    assert read(tmp_path, participants)[0].name == "Ann Sample"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id\na\n\nA\n", "row 4: the id A is already in row 2"),
        ("id,name\n1,Ann\n,Bob\n", 'row 3: the column "id" is empty'),
        ("id\n1.23E+11\n", "row 2: a spreadsheet has rounded"),
        ("name\nAnn\n", "no header row with an id or an email column"),
        (b"PK\x03\x04", r"is a workbook, such as \.xlsx"),
        ("name,email,sid\nAnn,a@example.org,1.2E+11\n", "rounded an id to 1.2E"),
        ("id\n", "lists no students"),
        ('id,name\n1,"Ann\n2,Bob\n', "quotation mark"),
        ("id\nJosé\n".encode("latin-1"), "CSV UTF-8"),
    ],
)
def test_a_bad_roster_gets_a_message(tmp_path, text, said):
    with pytest.raises(KitError, match=said):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "header",
    ["Vorname,Nachname,E-Mail-Adresse,Gruppen", 'Prénom,Nom,"Adresse de courriel",Groupes'],
)
def test_moodles_participants_in_any_language(tmp_path, header):
    (ann,) = read(tmp_path, f"{header}\nAnn,Sample,ann@example.org,Red\n")
    assert (ann.id, ann.name, ann.groups) == ("ann@example.org", "Ann Sample", ("Red",))


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("Oct 5, 2026 914 PM", "2026-10-05T21:14:00"),
        ("Oct 6, 2026 12:02 AM", "2026-10-06T00:02:00"),
        ("Monday, 5 October 2026, 9:14 PM", "2026-10-05T21:14:00"),
        ("Montag, 5. März 2026, 21:14", "2026-03-05T21:14:00"),
        ("mardi 6 octobre 2026, 09:14", "2026-10-06T09:14:00"),
        ("martes, 6 de octubre de 2026, 21:14", "2026-10-06T21:14:00"),
        ("2026年 10月 5日(月曜日) 21:14", "2026-10-05T21:14:00"),
        ("Monday, October 5, 2026 9:14:07 PM EDT", "2026-10-05T21:14:07"),
        ("5/10/2026 21:14", ""),
    ],
)
def test_times_as_the_systems_word_them(text, moment):
    assert moment_in(text) == moment
