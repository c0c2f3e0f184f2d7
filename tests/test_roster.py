import pytest

from gpikit.common.errors import KitError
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
    assert read(tmp_path, participants)[0][:2] == ("ann@example.org", "Ann Sample")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id\na\n\nA\n", "row 4: the id A is already in row 2"),
        ("id,name\n1,Ann\n,Bob\n", 'row 3: the column "id" is empty'),
        ("id\n1.23E+11\n", "row 2: a spreadsheet has rounded"),
        ("name\nAnn\n", "no header row with an id or an email column"),
        ("id\n", "lists no students"),
        ('id,name\n1,"Ann\n2,Bob\n', "quotation mark"),
        ("id\nJosé\n".encode("latin-1"), "CSV UTF-8"),
    ],
)
def test_a_bad_roster_gets_a_message(tmp_path, text, said):
    with pytest.raises(KitError, match=said):
        read(tmp_path, text)
