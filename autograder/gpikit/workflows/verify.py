"""`gpikit verify`: every known mistake and every right style, through the real judge."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Check

from ..common.errors import KitError
from ..common.files import write_whole
from ..common.pages import page
from ..common.processes import in_parallel
from ..course.assignments.known_mistakes import forms
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.repair.definitions import Definitions
from ..grading.verdict import CheckResult
from ..release.proof import prove_one
from ..submissions.notebook import script_work
from .mutants import Mutants, mutants_of, mutants_of_cells
from .sureness import SECRETS, Luck, luck_of


class Specimen(NamedTuple):
    """A whole submission: the model answers with one known mistake, or in one right style."""

    id: str
    question: str  # the one that should lose marks; none for a right style
    source: str
    hint: str = ""


class Finding(NamedTuple):
    """What the judge made of a specimen."""

    specimen: Specimen
    failed: dict[str, list[str]]  # the checks' titles, by question
    named: str  # the id of the mistake that the judge saw in it

    @property
    def trouble(self) -> str:
        """Return what is wrong with the verdict on this specimen, if anything is."""
        question = self.specimen.question
        if question and question not in self.failed:
            return "not caught"
        others = [id for id in self.failed if id != question]
        if others:
            return f"loses marks in {', '.join(others)}"
        if question and self.named != self.specimen.id:
            return f"named as {self.named}" if self.named else "not named"
        return ""


def specimens(homework: Homework, every_form: bool, only: str = "") -> list[Specimen]:
    """Return a specimen of each known mistake, or of every form of it, and of each right style.

    They may be `only` those of one question.
    """
    answers = homework.answers
    found = []
    for form in forms(answers):
        mistake = form.mistake
        if mistake.question not in homework.functions or only not in ("", mistake.question):
            continue
        if every_form or form.edit is mistake.forms[0]:
            source = answers.script({mistake.question: form.source})
            hint = f"{mistake.kind.capitalize()}. {mistake.hint}"
            found.append(Specimen(mistake.id, mistake.question, source, hint))
    for style, sources in answers.styles.items():
        if not only or only in sources:
            found.append(Specimen(style, question="", source=answers.script(sources)))
    return found


@dataclass
class Examiner:
    """Grades one specimen at each call."""

    judge: Judge
    only: str = ""  # the one question to try, if not all

    def __call__(self, specimen: Specimen) -> Finding:
        work, questions = script_work(specimen.source), self._within_reach_of(specimen)
        verdict, _ = self.judge.examine(work, names=(), questions=questions, repair=False)
        results = verdict.questions
        failed = {}
        for id in questions:
            if results[id].passed:
                continue
            if specimen.question or self._must_suit(id, style=specimen.id):
                failed[id] = [_title(check) for check in results[id].checks if not check.passed]
        named = results[specimen.question].mistake if specimen.question else ""
        return Finding(specimen, failed, named)

    def _within_reach_of(self, specimen: Specimen) -> list[str]:
        """Return the functions that may run its code. The others are model answers throughout."""
        homework = self.judge.homework
        if self.only:
            return [self.only]
        if not specimen.question:
            return homework.functions
        definitions = Definitions(script_work(specimen.source))
        found = []
        for id in homework.functions:
            needed = [definition.name for definition in definitions.needed_by(id)]
            is_unknown = not needed  # as when it is too long to be parsed
            if specimen.question in (id, *needed) or is_unknown:
                found.append(id)
        return found

    def _must_suit(self, id: str, style: str) -> bool:
        """Return whether a question has to pass in this style.

        An instructor's answer need not suit a style that they did not write.
        """
        homework = self.judge.homework
        if not homework.question(id).is_added:
            return True
        restyled = homework.answers.styles[style]
        return any(question.is_added for question in homework.questions if question.id in restyled)


class Verified(NamedTuple):
    """All that `verify` finds."""

    findings: list[Finding]
    mutated: list[Mutants]
    luck: Luck


def verify(
    homework: Homework,
    every_form: bool,
    jobs: int,
    progress: Callable[[Iterator[Finding], int], Iterator[Finding]],
    only: str = "",
) -> Verified:
    """Return the findings on all specimens, and on the mutants of the instructor's own answers.

    They are also written to staff/verification.html, unless they are `only` on one question.
    """
    questions = [question for question in homework.autograded if only in ("", question.id)]
    if only and not questions:
        known = ", ".join(question.id for question in homework.autograded)
        raise KitError(f'There is no autograded question "{only}". Choose from: {known}.')
    judge = Judge(homework, confined=False)  # only the staff's own code runs
    to_grade = specimens(homework, every_form, only)
    try:
        if only:
            prove_one(judge, only)
        as_they_come = in_parallel(Examiner(judge, only), to_grade, jobs)
        findings = list(progress(as_they_come, len(to_grade)))
        placed = [question for question in questions if question.is_placed]
        of_cells = [mutants_of_cells(judge, question) for question in placed]
    finally:
        judge.server.close()
    findings.sort(key=lambda finding: to_grade.index(finding.specimen))

    own_questions = [each for each in questions if each.kind == "function" and each.file]
    mutated = [mutants_of(homework, question) for question in own_questions] + of_cells
    verified = Verified(findings, mutated, luck_of(homework, every_form, only))
    if not only:
        _write_page(homework, verified)
    return verified


def _write_page(homework: Homework, verified: Verified) -> None:
    catches = sorted(_catches(homework, verified.findings).items())
    html = page(
        "verification", homework=homework, catches=catches, secrets=SECRETS, **verified._asdict()
    )
    write_whole(homework.release / "staff" / "verification.html", html)


def _catches(homework: Homework, findings: list[Finding]) -> dict[tuple[str, str], list[str]]:
    """Return the mistakes that each check catches, by its question and title."""
    catches: dict[tuple[str, str], list[str]] = defaultdict(list)
    for check in homework.function_checks:
        catches[check.question, _title(check)] = []
    for finding in findings:
        specimen = finding.specimen
        for title in finding.failed.get(specimen.question, []):
            caught = catches[specimen.question, title]
            if specimen.id not in caught:  # the forms of one mistake share its id
                caught.append(specimen.id)
    return catches


def _title(check: Check | CheckResult) -> str:
    return f"{check.title} (hidden)" if check.hidden else check.title
