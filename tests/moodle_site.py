"""A Moodle assignment, imitated: what its download and its worksheet hold at any moment."""

import csv
import io
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from term import nb

NEW_YORK = ZoneInfo("America/New_York")
SITE = ZoneInfo("Europe/London")  # the server's clock, on which the zip's times are


def at(text):
    """Return a time in New York in 2026, such as "10-05 23:59"."""
    return datetime.fromisoformat(f"2026-{text}").replace(tzinfo=NEW_YORK)


@dataclass
class Participant:
    """A student, with the time and score of what they handed in, if anything."""

    name: str
    time: datetime | None = None
    score: int = 50
    draft: bool = False
    extension: datetime | None = None
    override: datetime | None = None
    group: str = ""
    notebook: bytes = b""  # in place of one that only has the score
    submitted: datetime | None = None  # if Submit was pressed later than the upload


class Site:
    """One assignment on a Moodle site."""

    def __init__(self, due, *participants, groups=None):
        """Participants are numbered from 1. `groups` gives each group's number."""
        self.due, self.people, self.groups = due, dict(enumerate(participants, 1)), groups

    def download(self):
        """Return the zip that Moodle would give a teacher now."""
        buffer, folders = io.BytesIO(), {}
        for number, person in self.people.items():
            if person.time and self.groups:
                folders[f"{person.group}_{self.groups[person.group]}"] = person
            elif person.time:
                folders[f"{person.name}_{number}"] = person
        with zipfile.ZipFile(buffer, "w") as archive:
            for folder, person in folders.items():
                time = person.time.astimezone(SITE).timetuple()[:6]
                info = zipfile.ZipInfo(f"{folder}_assignsubmission_file/hw.ipynb", time)
                archive.writestr(info, person.notebook or nb(person.score))
        return buffer.getvalue()

    def worksheet(self, zone="America/New_York", german=False):
        """Return the worksheet of a teacher in this zone. The German one has a marking workflow."""
        words = GERMAN if german else ENGLISH
        zone = ZoneInfo(zone)
        has_dates = any(person.override for person in self.people.values())

        def row(start, dates, group, grade, workflow, end):
            cells = list(start)
            if has_dates:
                cells += dates
            if self.groups:
                cells.append(group)
            cells += grade
            if german:
                cells.append(workflow)
            return [*cells, *end]

        def shown(time):
            return words["date"](time.astimezone(zone)) if time else "-"

        lines = [row(*words["titles"])]
        for number, person in self.people.items():
            who = [f"{words['participant']}{number}", person.name, f"p{number}@example.org"]
            start = [*who, self._status(person, words, shown)]
            dates = ["", shown(person.override or self.due), ""]
            end = [words["yes"], shown(person.submitted or person.time), "-", ""]
            lines.append(row(start, dates, person.group, ["", words["most"]], "Unbewertet", end))
        out = io.StringIO()
        csv.writer(out).writerows(lines)
        return out.getvalue()

    def _status(self, person, words, shown):
        """Return a participant's cell in the column Status."""
        if person.draft:
            phrases = [words["draft"]]
        elif person.time:
            phrases = [words["submitted"]]
        else:
            phrases = [words["nothing"]]
        due = person.extension or person.override or self.due
        over = (person.submitted or person.time or due).astimezone(UTC) - due.astimezone(UTC)
        if over > timedelta() and not person.draft:
            sizes = over.days, over.seconds // 3600, over.seconds // 60 % 60
            days, hours, minutes = zip(sizes, words["units"], strict=True)
            parts = [days, hours] if over.days else [hours, minutes]
            phrases.append(words["late"].format(" ".join(f"{n} {u}" for n, u in parts if n)))
        if person.extension:
            phrases.append(words["extension"].format(shown(person.extension)))
        return " - ".join(phrases)


ENGLISH = {
    "titles": (
        ["Identifier", "Full name", "Email address", "Status"],
        ["Allow submissions from", "Due date", "Cut-off date"],
        "Group",
        ["Grade", "Maximum Grade"],
        "",
        ["Grade can be changed", "Last modified (submission)", "Last modified (grade)", "Feedback"],
    ),
    "participant": "Participant ",
    "yes": "Yes",
    "most": "100.00",
    "nothing": "No submission",
    "draft": "Draft (not submitted)",
    "submitted": "Submitted for grading",
    "late": "{} late",
    "units": ("days", "hours", "mins"),
    "extension": "Extension granted until: {}",
    "date": lambda time: f"{time:%A}, {time.day} {time:%B %Y, %-I:%M %p}",
}
GERMAN = {
    "titles": (
        ["ID", "Vollständiger Name", "E-Mail-Adresse", "Status"],
        ["Abgabebeginn", "Fälligkeitsdatum", "Letzte Abgabemöglichkeit"],
        "Gruppe",
        ["Bewertung", "Bestwertung"],
        "Bewertungsworkflow",
        ["Änderbar", "Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)", "Feedback"],
    ),
    "participant": "Teilnehmer/in",
    "yes": "Ja",
    "most": "100,00",
    "nothing": "Keine Abgabe",
    "draft": "Entwurf (nicht abgegeben)",
    "submitted": "Zur Bewertung abgegeben",
    "late": "{} zu spät",
    "units": ("Tage", "Stunden", "Minuten"),
    "extension": "Verlängert bis: {}",
    "date": lambda time: f"Montag, {time.day}. Oktober {time:%Y, %H:%M}",
}
