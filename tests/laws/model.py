"""What each total must be, by what people said and what the system held.

Nothing here comes from the kit, apart from the names of the kinds of wait.
"""

from dataclasses import dataclass, field, replace

from gpikit.ledger.flags.kinds import FlagKind

HOMEWORK, TITLE = "policy-iteration", "Policy iteration"
EARLIER = "warm-up"  # a second homework, which is due a week before
CODE_POINTS, TIMES_POINTS, SAFE_GAP_POINTS = 92, 3, 4
QUIZ_POINTS, QUIZ_OUT_OF = 20, 10
MOST_PERCENT = 35  # that lateness can cost
USUAL_ANSWER = "An answer."
SHARED_IN_A_GROUP = ("score", "factor", "answer", "marks", "has_ticks", "days_late")


@dataclass(frozen=True)
class Student:
    """This is what is true of one student: the work that counts, and the marks that stand."""

    id: str
    name: str
    group: str = ""
    score: int | None = None  # of `check_transitions`. None if no work of theirs counts.
    factor: int = 2  # with which they answer `times`
    answer: str = USUAL_ANSWER  # to `patience`
    marks: dict = field(default_factory=dict)  # that people gave, by question
    has_ticks: bool = False  # the mark for `patience` is the rubric's first item
    days_late: int = 0
    days_late_before: int = 0  # with the earlier homework
    adjustments: tuple = ()
    quiz: float | str | None = None  # a mark, "absent" or "excused"
    is_dropped: bool = False

    def but(self, **changes):
        """Return the student with these changes."""
        return replace(self, **changes)

    def marked(self, question, mark, has_ticks=False):
        """Return the student with this mark in place of any other on that question."""
        if question != "patience":
            has_ticks = self.has_ticks
        return replace(self, marks=self.marks | {question: mark}, has_ticks=has_ticks)


@dataclass(frozen=True)
class Rules:
    """These are the settings that the instructor has chosen."""

    factor: int = 2  # of the model answer to `times`, in the last build
    patience_points: int = 4
    rubric: tuple = (("apples", 50), ("berries", 50))  # of `patience`, with percentages
    percent_a_day: int = 10
    zone: str = "America/New_York"
    extension_for: str = ""
    late_days: int = 0  # a course with any has the earlier homework too

    @property
    def points(self):
        """Return what the homework is worth without its quiz."""
        return CODE_POINTS + TIMES_POINTS + self.patience_points + SAFE_GAP_POINTS

    @property
    def first_items_worth(self):
        """Return the points for the first item of the rubric."""
        return self.patience_points * self.rubric[0][1] / 100


@dataclass(frozen=True)
class Export:
    """An answer can say that this export is the newest, so that it is the one to fill in."""

    text: str


@dataclass(eq=False)
class Doubt:
    """This is something that only a person can decide, and what each decision leads to.

    `answers` has some words of each answer that the kit must print, and `typed` has values that a
    person may type. Each leads to a list of the students as they then are, and of any new doubts.
    An answer that only leads to None is advice, and leaves the doubt open.
    """

    kind: FlagKind
    students: list  # whose totals must wait
    answers: dict
    typed: dict = field(default_factory=dict)

    @property
    def ids(self):
        """Return the ids of the students whose totals must wait."""
        return {student.id for student in self.students}


@dataclass
class Model:
    """This is what is true of a class."""

    rules: Rules = field(default_factory=Rules)
    students: dict = field(default_factory=dict)  # by id
    doubts: list = field(default_factory=list)
    said: list = field(default_factory=list)  # each mark ever given: id, question and number

    def copy(self):
        """Return a model that can change without changing this one."""
        return Model(self.rules, dict(self.students), list(self.doubts), list(self.said))

    def learn(self, *news):
        """Take in doubts, and students as they now are. A group shares its work."""
        for each in news:
            if isinstance(each, Doubt):
                self.doubts.append(each)
                continue
            self.students[each.id] = each
            shared = {name: getattr(each, name) for name in SHARED_IN_A_GROUP}
            for member in self.team_of(each):
                self.students[member.id] = member.but(**shared)

    def team_of(self, student):
        """Return all who share this student's work, with the student among them."""
        if not student.group:
            return [self.students[student.id]]
        return [other for other in self.students.values() if other.group == student.group]

    def with_work(self):
        """Return the students who have work that counts."""
        present = [student for student in self.students.values() if not student.is_dropped]
        return [student for student in present if student.score]

    def doubts_on(self, student):
        """Return the kinds of doubt for which this student's total must wait."""
        return {doubt.kind for doubt in self.doubts if student.id in doubt.ids}

    def marks_of(self, student):
        """Return the mark for each question: a person's, or else the judge's."""
        is_right = student.score and student.factor == self.rules.factor
        by_the_judge = {"check_transitions": student.score, "times": TIMES_POINTS * bool(is_right)}
        return by_the_judge | student.marks

    def total_of(self, student):
        """Return the total that may reach the gradebook, or None if none may."""
        if student.is_dropped or student.score is None or self.doubts_on(student):
            return None
        earned = sum(self.marks_of(student).values())
        free = max(0, self.rules.late_days - student.days_late_before)
        percent = min(MOST_PERCENT, max(0, student.days_late - free) * self.rules.percent_a_day)
        penalty = min(earned, percent * self.rules.points / 100)
        if student.quiz == "excused":
            share = earned / self.rules.points
        elif student.quiz == "absent":
            share = 0
        else:
            share = student.quiz / QUIZ_OUT_OF
        total = earned - penalty + sum(student.adjustments) + round(share * QUIZ_POINTS, 2)
        return max(0, round(total, 2))
