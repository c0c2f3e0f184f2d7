"""`gpikit verify`: every known mistake and every right style, through the real judge."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..common.files import write_whole
from ..common.pages import page
from ..common.processes import in_parallel
from ..course.homework import Homework
from ..course.known_mistakes import forms
from ..grading.judge import Judge
from ..submissions.notebook import script_work
from .mutants import Mutants, mutants_of


class Specimen(NamedTuple):
    id: str
    question: str  # the one that should lose marks; none for a right style
    source: str
    hint: str = ""


class Finding(NamedTuple):
    specimen: Specimen
    failed: dict[str, list[str]]  # the checks' titles, by question
    named: str

    @property
    def trouble(self) -> str:
        question = self.specimen.question
        if question and question not in self.failed:
            return "not caught"
        if others := [id for id in self.failed if id != question]:
            return f"loses marks in {', '.join(others)}"
        if question and self.named != self.specimen.id:
            return f"named as {self.named}" if self.named else "not named"
        return ""


def specimens(homework: Homework, every_form: bool) -> list[Specimen]:
    answers = homework.answers
    wrong = [
        Specimen(
            f.mistake.id,
            f.mistake.question,
            answers.script({f.mistake.question: f.source}),
            f"{f.mistake.kind.capitalize()}. {f.mistake.hint}",
        )
        for f in forms(answers)
        if f.mistake.question in homework.functions and (every_form or f.edit is f.mistake.forms[0])
    ]
    return wrong + [Specimen(name, "", answers.script(own)) for name, own in answers.styles.items()]


@dataclass
class Examiner:
    judge: Judge

    def __call__(self, specimen: Specimen) -> Finding:
        questions = self.judge.grade(script_work(specimen.source), repair=False).questions
        failed = {}
        for id in self.judge.homework.functions:
            if not questions[id].passed and (specimen.question or self._must_suit(id, specimen.id)):
                lost = [check for check in questions[id].checks if not check.passed]
                failed[id] = [check.title + " (hidden)" * check.hidden for check in lost]
        named = questions[specimen.question].mistake if specimen.question else ""
        return Finding(specimen, failed, named)

    def _must_suit(self, id: str, style: str) -> bool:
        """An instructor's answer need not suit a style that they did not write."""
        homework = self.judge.homework
        in_style = [q for q in homework.questions if q.id in homework.answers.styles[style]]
        return not homework.question(id).is_added or any(q.is_added for q in in_style)


def verify(
    homework: Homework,
    every_form: bool,
    jobs: int,
    progress: Callable[[Iterator[Finding], int], Iterator[Finding]],
) -> tuple[list[Finding], list[Mutants]]:
    """Also writes staff/verification.html."""
    judge = Judge(homework, confined=False)  # only the staff's own code runs
    work = specimens(homework, every_form)
    try:
        findings = sorted(
            progress(in_parallel(Examiner(judge), work, jobs), len(work)),
            key=lambda f: work.index(f.specimen),
        )
    finally:
        judge.server.close()
    catches: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for check in homework.function_checks:
        catches[check.question, check.title + " (hidden)" * check.hidden] = {}
    for finding in findings:
        for title in finding.failed.get(finding.specimen.question, []):
            catches[finding.specimen.question, title][finding.specimen.id] = None
    mutated = [mutants_of(homework, q) for q in homework.of_kind("function") if q.file]
    by_check = sorted(catches.items())
    html = page(
        "verification", homework=homework, findings=findings, catches=by_check, mutated=mutated
    )
    write_whole(homework.release / "staff" / "verification.html", html)
    return findings, mutated
