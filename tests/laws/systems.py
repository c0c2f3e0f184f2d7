"""Learning management systems, imitated: what each holds, and the files that it gives a teacher."""

from datetime import UTC, timedelta

from helpers import zip_of
from moodle_site import Participant, Site, at
from term import nb

from .model import QUIZ_POINTS, TITLE, Rules

DUE = at("10-05 23:59")


def notebook_of(student, remark=""):
    """Return the notebook that holds this student's work."""
    return nb(student.score, student.answer, f"# times {student.factor}\n{remark}")


def time_of(student, serial):
    """Return a time that is as late as the student is. A higher serial gives a later time."""
    if student.days_late:
        return DUE + timedelta(days=student.days_late - 1, hours=2, minutes=serial)
    return DUE - timedelta(days=4) + timedelta(minutes=serial)


class Canvas:
    """Canvas numbers its uploads, and says whether they are late but not by how much."""

    first_id = 101
    team_size = 1
    states_days = False

    def __init__(self):
        self.people, self.uploads = {}, {}

    def enrol(self, student):
        """Put a student on the class list."""
        self.people[student.id] = student.name

    def upload(self, student, serial, remark=""):
        """Take a student's work in place of any that they handed in before."""
        self.uploads[student.id] = self.file_name(student, serial), notebook_of(student, remark)

    def file_name(self, student, serial):
        """Return the name that a download gives an upload."""
        name = "".join(student.name.lower().split()[::-1])
        late = "_LATE" if student.days_late else ""
        return f"{name}{late}_{student.id}_{9000 + serial}_hw.ipynb"

    def download(self):
        """Return the zip of everyone's last upload."""
        return zip_of(dict(self.uploads.values()))

    def export(self):
        """Return the gradebook, which is also the roster."""
        lines = [f"Student,ID,SIS Login ID,{TITLE} (1)"]
        for id, name in self.people.items():
            lines.append(f"{name},{id},login{id},")
        return "\n".join(lines)

    def cells_in(self, row):
        """Return the id and the total in a row of the filled export."""
        return row["ID"], row[f"{TITLE} (1)"]


class Gradescope(Canvas):
    """Gradescope states the time of each submission, and its members."""

    states_days = True

    def upload(self, student, serial, remark="", members=(), time=None):
        """Take a student's work, which other `members` may share."""
        index = f"submission_{serial}:\n  :submitters:\n"
        for member in (student, *members):
            index += f"  - :name: {member.name}\n    :sid: {member.id}\n"
        time = (time or time_of(student, serial)).astimezone(UTC)
        index += f"  :created_at: {time:%Y-%m-%d %H:%M:%S}.0 Z\n"
        self.uploads[student.id] = serial, index, notebook_of(student, remark)

    def download(self):
        """Return the export of everyone's last submission."""
        files = {"submission_metadata.yml": ""}
        for serial, index, notebook in self.uploads.values():
            files["submission_metadata.yml"] += index
            files[f"submission_{serial}/hw.ipynb"] = notebook
        return zip_of(files)

    def export(self):
        """Return a plain list of the class, with a column for the totals."""
        lines = [f"{id},{name}," for id, name in self.people.items()]
        return "\n".join([f"id,name,{TITLE}", *lines])

    def cells_in(self, row):
        """Return the id and the total in a row of the filled export."""
        return row["id"], row[TITLE]


class Moodle:
    """Moodle dates each file in its download, and gives its verdict in a worksheet."""

    first_id = 1
    team_size = 1
    states_days = True

    def __init__(self):
        self.site = Site(DUE)

    def enrol(self, student):
        """Put a student on the class list."""
        self.site.people[int(student.id)] = Participant(student.name, group=student.group)

    def participant(self, student):
        """Return what the site holds of a student, which a story may change."""
        return self.site.people[int(student.id)]

    def upload(self, student, serial, remark=""):
        """Take a student's work in place of any that they, or their group, handed in before."""
        for person in self.site.people.values():
            if person.name == student.name or (student.group and person.group == student.group):
                person.time, person.submitted = time_of(student, serial), None
                person.notebook = notebook_of(student, remark)

    def download(self):
        """Return the zip of everyone's last upload."""
        return self.site.download()

    def export(self):
        """Return the grading worksheet, which is also the roster."""
        return self.site.worksheet().replace("100.00", f"{Rules().points + QUIZ_POINTS}.00")

    def cells_in(self, row):
        """Return the id and the total in a row of the filled export."""
        return row["Identifier"].removeprefix("Participant "), row["Grade"]


class MoodleGroups(Moodle):
    """In this Moodle class, students hand in as pairs."""

    team_size = 2

    def enrol(self, student):
        """Put a student on the class list, and give their group a number."""
        super().enrol(student)
        self.site.groups = self.site.groups or {}
        self.site.groups.setdefault(student.group, 500 + len(self.site.groups))
