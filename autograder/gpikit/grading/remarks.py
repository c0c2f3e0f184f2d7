"""What a student or the staff should know beyond the verdicts."""

import re
from collections.abc import Mapping

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import Observation, is_trivial
from gpikit_assignments.coursekit.outcome import Ending, Outcome
from gpikit_assignments.coursekit.places import END, is_within
from gpikit_assignments.coursekit.rules import stopped_in_section

from ..common.unique import unique
from ..course.assignments.question import Question
from ..course.homework import Homework
from ..submissions.notebook import Work
from ..submissions.written import lost_headings, not_handed_out
from .notebook import Task
from .policy import Trial, mismatches
from .repair.definitions import Definitions
from .verdict import QuestionResult

MOST_REMARKS = 8


def on_notebook(trial: Trial) -> list[str]:
    """Return a remark on each statement that failed while the notebook ran, syntax errors first."""
    is_syntax_error = {}  # by remark
    for outcome in trial.troubles.values():
        if outcome.stopped:
            what = f"This statement {outcome.message}, and was left out."
        elif outcome.error == "SyntaxError":
            what = f"SyntaxError: {outcome.message}. The code around it could not run."
        elif outcome.error != "NotImplementedError":
            what = f"{outcome.error}: {outcome.message}"
        else:
            continue
        is_syntax_error[f"At {outcome.where}\n  {what}"] = outcome.error == "SyntaxError"
    remarks = sorted(is_syntax_error, key=lambda remark: not is_syntax_error[remark])
    left_out = len(remarks) - MOST_REMARKS
    if left_out > 0:
        return [*remarks[:MOST_REMARKS], f"{left_out} more statements failed."]
    return remarks


def on_given_files(work: Work, homework: Homework) -> list[str]:
    """Return a remark on each file that was handed out, and that the student has altered."""
    remarks = []
    for name, data in homework.assignment.given.files.items():
        if name in work.files and work.files[name] != data:
            remarks.append(f"Your {name} differs from the one handed out, which was used.")
    return remarks


def on_lost_headings(work: Work, homework: Homework) -> list[str]:
    """Return a flag for the staff, if a heading is gone that the notebook's handout had."""
    added_later = not_handed_out(work, homework)
    lost = [id for id in lost_headings(work, homework) if id not in added_later]
    if not lost:
        return []
    return [f"has lost the heading of {', '.join(lost)}: look in the notebook"]


def on_question(trial: Trial, question: Question) -> list[str]:
    """Return the notes on a question. They are shown before release, so rest on public checks."""
    public = [check for check in trial.checks[question.id] if not check.hidden]
    lost = [check for check in public if check not in trial.earned]
    notes = []
    if question.kind == "function":
        callers = _callers_given_a_stand_in(trial, question.id)
        if callers:
            notes.append(
                "The staff's version of this function stood in for yours in "
                f"{', '.join(callers)}, so that one fault costs you once."
            )
    was_saved_by_a_stand_in = any(trial.earned.get(check) for check in public)
    lent = [trial.earned.get(check, ()) for check in public] if question.is_placed else []
    if any(lent):
        names = ", ".join(sorted(set().union(*lent)))
        notes.append(f"This passes once the staff's answer to {names} stands in for yours.")
    if question.kind == "experiment" and not was_saved_by_a_stand_in:
        notes += _stopped_within(trial, question.id)[:1]
    obstacle = first_obstacle(_shown(trial, public))
    if obstacle:
        notes.append(f"This could not be run here ({obstacle}). Ask the staff to look at it.")
    for name in _undefined_names(_shown(trial, lost)):
        reason = _why_undefined(trial, name)
        if reason:
            notes.append(reason)
    return notes


def first_obstacle(seen: list[Observation]) -> str:
    """Return the first thing that a failing case needed and that cannot be run here, if any."""
    for failure in mismatches(seen):
        if failure.outcome.obstacle:
            return failure.outcome.obstacle
    return ""


def _shown(trial: Trial, checks: list[Check]) -> list[Observation]:
    """Return what a student may read of these checks before release."""
    seen = []
    for check in checks:
        seen += trial.shown.get(check, [])
    return seen


def _stopped_within(trial: Trial, question: str) -> list[str]:
    """Return a note on each statement in a question's section that had to be stopped."""
    span = trial.notebook.spans.get(question)
    notes = []
    for task, outcome in trial.troubles.items():
        if outcome.stopped and is_within(trial.own.positions.get(task, END), span):
            notes.append(stopped_in_section(outcome, trial.limits.statement_seconds))
    return notes


def _callers_given_a_stand_in(trial: Trial, function: str) -> list[str]:
    """Return the questions whose code calls this function, if it has failed a public check."""
    if not mismatches(_shown(trial, trial.checks[function])):
        return []
    functions = trial.homework.of_kind("function")
    users = [question.id for question in functions if function in question.uses]
    if not users:
        return []
    definitions = Definitions(trial.notebook.work)
    callers = []
    for user in users:
        if any(function in needed.reads for needed in definitions.needed_by(user)):
            callers.append(user)
    return callers


def _undefined_names(seen: list[Observation]) -> list[str]:
    """Return the names that these cases needed and did not find, each once."""
    names = []
    for observation in seen:
        outcome = observation.outcome
        if outcome.kind is Ending.MISSING:
            names.append(observation.case.name)
        elif outcome.error == "NameError":
            names += re.findall(r"'(\w+)'", outcome.message)[:1]
    return unique(names)


def _why_undefined(trial: Trial, name: str) -> str:
    """Return why a name is undefined although a cell defines it, if that can be told."""
    definition = re.compile(
        rf"^[ \t]{{0,8}}(def {name}\(|class {name}\b|{name} ?=(?! \.\.\.))", re.MULTILINE
    )
    cells = list(enumerate(trial.notebook.work.cells, start=1))
    for number, cell in reversed(cells):
        found = definition.search(cell["source"])
        if not found:
            continue
        if cell.get("cell_type") != "code":
            return f"Cell {number} defines {name}, but is Markdown or raw text, so it never ran."
        line = cell["source"].count("\n", 0, found.start()) + 1
        for task, outcome in trial.troubles.items():
            if _may_be_at(trial, task, number, line) and outcome.error != "NotImplementedError":
                cause = _cause(outcome)
                return f"The code that defines {name} failed at {outcome.where} ({cause})."
    return ""


def _may_be_at(trial: Trial, task: Task, cell: int, line: int) -> bool:
    """Return whether this step may be the one that holds a line of a cell."""
    if task.cell != cell:
        return False
    # A script is all one cell, so only the line tells which statement it is.
    if trial.notebook.work.is_script and task in trial.own.positions:
        _, its_line = trial.own.positions[task]
        return its_line == line
    return True


def _cause(outcome: Outcome) -> str:
    if outcome.stopped:
        return f"it {outcome.message}"
    return f"{outcome.error}: {outcome.message}"


def for_staff(trial: Trial, results: Mapping[str, QuestionResult]) -> list[str]:
    """Return a flag for each loss of marks that a person may want to look at."""
    if all(question.passed for question in results.values()):
        return []
    failures: list[Observation] = []
    for id in results:
        failures += trial.failures(id)
    missing = [failure for failure in failures if failure.outcome.kind is Ending.MISSING]

    flags = _stops(trial, results)
    if trial.notebook.stopped:
        names = {failure.case.name for failure in missing}
        if any(_is_attempted(name, trial.notebook.work.all_code) for name in names):
            flags.append("an answer is missing, perhaps because a statement was stopped")
    has_a_reason = any(failure.outcome.message for failure in missing)
    if len(missing) == len(failures) and not has_a_reason and not trial.earned:
        flags.append("defines nothing that is asked for: is it the right file?")
    doubted = sorted({check.question for check in trial.unconfirmed})
    replayed = [id for id in doubted if _may_be_a_replay(trial, id, results[id])]
    if replayed:
        flags.append(f"passes checks of {', '.join(replayed)} with the published numbers only")
    return flags


def _is_attempted(name: str, code: str) -> bool:
    """Return whether the code seems to define or call a name. `name = ...` does not count."""
    return re.search(rf"\b{name}\b[\w ,)\]]{{0,200}}(=(?!=| *\.\.\.)|\()", code) is not None


def _stops(trial: Trial, results: Mapping[str, QuestionResult]) -> list[str]:
    """Return the limits that cost marks, where no fault is known to be the cause."""
    flags = set()
    for id, result in results.items():
        if result.faults:
            continue
        for check, check_result in zip(trial.checks[id], result.checks, strict=True):
            if check_result.counts or check_result.carried:
                continue
            failures = mismatches(trial.evidence(check))
            if failures and failures[0].outcome.stopped:
                flags.add(f"lost marks: {failures[0].outcome.message}")
    return sorted(flags)[:2]


def _may_be_a_replay(trial: Trial, function: str, result: QuestionResult) -> bool:
    """Return whether the code shows no sign of working its results out.

    A cache with too short a key also passes the first cases that it meets, and fails later ones.
    """
    if result.mistake or result.faults or result.evidence or is_trivial(trial.seen(function)):
        return False
    # A cache starts empty, so it is right on whichever case comes first.
    wrong_results = [failure for failure in trial.failures(function) if failure.outcome.returned]
    run = trial.run_for(function)
    for failure in wrong_results[:2]:
        run.close()
        run.definitions = ()
        afresh = Observation(failure.case, run.probe(failure.case, fuel=0))
        if not afresh.mismatch:
            return False
    return True
