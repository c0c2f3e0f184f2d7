"""term/report.html and term/grades.csv, which show each student across the homeworks."""

import os
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ...common.pages import page, shown
from ...common.tables import as_text, csv_text
from ...term.students import Enrolled
from .stages import Stage

PAGE, TABLE = "report.html", "grades.csv"
LOW = 0.5  # of the marks
FALL = 0.25


@dataclass
class Recurring:
    """This is one mistake that was made in several homeworks."""

    name: str
    hint: str
    counts: dict[str, int] = field(default_factory=dict)  # of students, by homework
    again: list[Enrolled] = field(default_factory=list)  # who made it in more than one


def term_table(stages: Sequence[Stage], students: Sequence[Enrolled], free_days: int) -> bytes:
    """Return the table. Each total is the one in that homework's own grades.csv."""
    names = [stage.name for stage in stages if stage.is_built or stage.out]
    rows = [["student", *names, "name", "not final"]]
    if free_days:
        rows[0].append("late days left")
    for student in students:
        totals = []
        not_final = []
        for name in names:
            line = student.lines.get(name)
            totals.append(shown(line.total) if line else "")
            if line and not line.is_final and (line.has_work or line.total is not None):
                not_final.append(name)
        row = [as_text(student.id), *totals, as_text(student.name), " ".join(not_final)]
        if free_days:
            row.append(str(days_left(student, free_days)))
        rows.append(row)
    return csv_text(rows).encode(errors="replace")


def days_left(student: Enrolled, free_days: int) -> int:
    """Return how many free late days the graded homeworks have left them."""
    return max(0, free_days - sum(line.spent for line in student.lines.values()))


def term_report(
    stages: Sequence[Stage], students: Sequence[Enrolled], free_days: int, folder: Path
) -> bytes:
    """Return the page, which is to lie in `folder`."""
    graded = []
    links = {}
    for stage in stages:
        if stage.overview and stage.out and any(line.has_work for line in stage.overview.lines):
            graded.append(stage)
            links[stage.name] = quote(os.fsencode(os.path.relpath(stage.out, folder)))
    behind = []
    for student in students:
        reasons = why_behind(student, [stage.name for stage in graded])
        if reasons:
            behind.append((student, reasons))
    return page(
        "term",
        ["report.js"],
        stages=stages,
        graded=graded,
        links=links,
        students=students,
        behind=sorted(behind, key=lambda pair: -len(pair[1])),
        recurring=recurring_mistakes(graded, students),
        free_days=free_days,
        days_left=days_left,
        low=LOW,
        fall=FALL,
    )


def why_behind(student: Enrolled, names: Sequence[str]) -> list[str]:
    """Return why a student may be falling behind. The homeworks come in the order of the term."""
    missing = []
    shares = []
    for name in names:
        line = student.lines.get(name)
        if not line or not line.has_work:
            missing.append(name)
        elif line.share is not None:
            shares.append((name, line.share))
    reasons = []
    if len(missing) > 1 or (missing and missing[0] == names[-1]):
        reasons.append(f"no work for {', '.join(missing)}")
    if shares:
        *earlier, (name, last) = shares
        usual = statistics.fmean(share for _, share in earlier) if earlier else last
        if usual - last >= FALL:
            reasons.append(f"{last:.0%} in {name}, after {usual:.0%} before it")
        elif last < LOW:
            reasons.append(f"{last:.0%} in {name}")
    return reasons


def recurring_mistakes(graded: Sequence[Stage], students: Sequence[Enrolled]) -> list[Recurring]:
    """Return the mistakes that were made in several homeworks, the commonest first."""
    found: dict[str, Recurring] = {}
    for stage in graded:
        for id, hint in stage.overview.hints.items() if stage.overview else ():
            found[_name_of_mistake(id)] = Recurring(_name_of_mistake(id), hint)
    for student in students:
        made_in = defaultdict(set)
        for homework, line in student.lines.items():
            for id in line.mistakes:
                made_in[_name_of_mistake(id)].add(homework)
        for name, homeworks in made_in.items():
            counts = found[name].counts
            for homework in homeworks:
                counts[homework] = counts.get(homework, 0) + 1
            if len(homeworks) > 1:
                found[name].again.append(student)
    recurring = [mistake for mistake in found.values() if len(mistake.counts) > 1]
    return sorted(recurring, key=lambda mistake: (-sum(mistake.counts.values()), mistake.name))


def _name_of_mistake(id: str) -> str:
    """Return a mistake's id less its first word, which says in which question it was made."""
    return id.partition("-")[2] or id
