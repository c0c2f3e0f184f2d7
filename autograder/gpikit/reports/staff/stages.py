"""How far one homework has come, and what to run next."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...term.overview import Overview
from .commands import Commands, Offer


@dataclass(frozen=True)
class Stage:
    """This is where one homework stands."""

    name: str
    commands: Commands
    is_built: bool
    unbuilt_edits: Sequence[str] = ()
    sections: Sequence[str] = ()  # its folders of grades, if it has several
    apart: Sequence[str] = ()  # other folders with more work, beside its usual one
    out: Path | None = None  # its one folder of grades
    overview: Overview | None = None  # if that folder is up to date
    has_a_gradebook: bool = False
    has_feedback: bool = False

    @property
    def facts(self) -> list[str]:
        """Return what is built, graded, unmarked, waiting and exported."""
        facts = ["built" if self.is_built else "not built"]
        if self.unbuilt_edits:
            facts[0] += f", but not the edits to {', '.join(self.unbuilt_edits)}"
        if self.sections:
            return [*facts, f"graded in {' and '.join(self.sections)}, which the term leaves out"]
        if not self.overview:
            return [*facts, "its grades cannot be read" if self.out else "not graded"]
        overview = self.overview
        with_work = sum(line.has_work for line in overview.lines)
        facts.append(f"graded: {with_work} of {len(overview.lines)} students")
        if self.apart:
            facts.append(f"left out: the work in {' and '.join(self.apart)}")
        if overview.to_grade:
            facts.append(f"to grade again: {overview.to_grade}")
        facts.append(f"unmarked answers: {overview.to_mark}")
        facts.append(f"waiting questions: {overview.waiting}")
        exports = []
        if self.has_a_gradebook:
            exports.append("gradebook")
        if self.has_feedback:
            exports.append("feedback")
        return [*facts, f"exported: {' and '.join(exports) or 'nothing'}"]

    @property
    def next_step(self) -> Offer | None:
        """Return what to do next. A word in capitals stands for a file that only its user has."""
        line = self.commands.line
        overview = self.overview
        if self.unbuilt_edits or not (self.is_built or self.out or self.sections):
            return Offer("build it", shlex.join(["gpikit", "build", self.name]))
        if self.sections:
            command = line("merge", *self.sections)
            return Offer("bring them into one folder", command)
        if not self.out:
            return Offer("once the work has come, grade it", line("grade", "DOWNLOAD.zip"))
        if not overview:
            return Offer("mend what the error names, and then", line("marks"))
        if overview.to_grade:
            return Offer("bring the results up to date", line("grade"))
        if not any(each.has_work for each in overview.lines):
            return Offer("once the work has come, grade it", line("grade", "DOWNLOAD.zip"))
        if overview.to_mark:
            page = self.out / "written.html"
            return Offer(f"mark in {page}, and merge what it saves", line("marks", "SHEET.csv"))
        if overview.waiting:
            return Offer("answer the questions", line("settle"))
        if not self.has_a_gradebook:
            return Offer("fill in your gradebook", line("gradebook", "EXPORT.csv"))
        if not self.has_feedback:
            return Offer("write the feedback", line("feedback"))
        return None
