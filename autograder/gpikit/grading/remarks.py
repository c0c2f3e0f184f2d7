"""What a student or the staff should know beyond the verdicts."""

import re

from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending
from gpikit_assignments.coursekit.places import END, is_within
from gpikit_assignments.coursekit.rules import stopped_in_section

from ..course.spec import Question
from .policy import Trial
from .repair.definitions import Definitions
from .verdict import QuestionResult, Verdict

MOST_REMARKS = 8


def on_notebook(trial: Trial) -> list[str]:
    """The statements that failed while the notebook ran."""
    lines = {}
    for outcome in trial.troubles.values():
        if outcome.stopped:
            what = f"This statement {outcome.message}, and was left out."
        elif outcome.error == "SyntaxError":
            what = f"SyntaxError: {outcome.message}. The code around it could not run."
        elif outcome.error != "NotImplementedError":
            what = f"{outcome.error}: {outcome.message}"
        else:
            continue
        lines[f"At {outcome.where}\n  {what}"] = outcome.error == "SyntaxError"
    ranked = sorted(lines, key=lambda line: not lines[line])
    more = len(ranked) - MOST_REMARKS
    return ranked[:MOST_REMARKS] + [f"{more} more statements failed."] * (more > 0)


def on_question(trial: Trial, question: Question) -> list[str]:
    """These are shown before release, so they rest on the public checks alone."""
    public = [check for check in trial.checks[question.id] if not check.hidden]
    notes = []
    if question.kind == "function" and (callers := _helped(trial, question.id)):
        notes.append(
            f"The staff's version of this function stood in for yours in {', '.join(callers)}, "
            "so that one fault costs you once."
        )
    if question.kind == "experiment" and not all(check in trial.earned for check in public):
        notes += _stopped_within(trial, question.id)[:1]
    obstacles = (o.outcome.obstacle for c in public for o in trial.shown[c] if o.mismatch)
    if obstacle := next(filter(None, obstacles), ""):
        notes.append(f"This could not be run here ({obstacle}). Ask the staff to look at it.")
    undefined: dict[str, None] = {}
    for o in (o for check in public if check not in trial.earned for o in trial.shown[check]):
        if o.outcome.kind is Ending.MISSING:
            undefined[o.case.name] = None
        elif o.outcome.error == "NameError":
            undefined |= dict.fromkeys(re.findall(r"'(\w+)'", o.outcome.message)[:1])
    return notes + [note for name in undefined if (note := _why_undefined(trial, name))]


def _stopped_within(trial: Trial, question: str) -> list[str]:
    notes, span = [], trial.notebook.spans.get(question)
    for step, outcome in trial.troubles.items():
        if outcome.stopped and is_within(trial.own.positions.get(step, END), span):
            notes.append(stopped_in_section(outcome, trial.limits.statement_seconds))
    return notes


def _helped(trial: Trial, function: str) -> list[str]:
    """The questions whose code calls this function, if it has failed a public check."""
    if not any(o.mismatch for c in trial.checks[function] for o in trial.shown.get(c, ())):
        return []
    if not any(function in question.uses for question in trial.homework.of_kind("function")):
        return []
    definitions = Definitions(trial.notebook.work)
    return [
        question.id
        for question in trial.homework.of_kind("function")
        if function in question.uses
        and any(function in needed.reads for needed in definitions.needed_by(question.id))
    ]


def _why_undefined(trial: Trial, name: str) -> str:
    definition = re.compile(
        rf"^[ \t]{{0,8}}(def {name}\(|class {name}\b|{name} ?=(?! \.\.\.))", re.MULTILINE
    )
    for number, cell in reversed(list(enumerate(trial.notebook.work.cells, start=1))):
        if not (found := definition.search(cell["source"])):
            continue
        line = cell["source"].count("\n", 0, found.start()) + 1
        if cell.get("cell_type") != "code":
            return f"Cell {number} defines {name}, but is Markdown or raw text, so it never ran."
        for step, outcome in trial.troubles.items():
            # A script is all one cell, so only the line tells which statement it is.
            is_another = trial.notebook.work.is_script and step in trial.own.positions
            is_another = is_another and trial.own.positions[step][1] != line
            if step.cell == number and not is_another and outcome.error != "NotImplementedError":
                what = (
                    f"it {outcome.message}"
                    if outcome.stopped
                    else f"{outcome.error}: {outcome.message}"
                )
                return f"The code that defines {name} failed at {outcome.where} ({what})."
    return ""


def for_staff(trial: Trial, verdict: Verdict) -> list[str]:
    """Ways to lose marks that a person may want to look at."""
    if all(question.passed for question in verdict.questions.values()):
        return []
    failures = [o for id in verdict.questions for o in trial.failures(id)]
    outcomes = [o.outcome for o in failures]
    missing = [o for o in outcomes if o.kind is Ending.MISSING]
    flags = _stops(trial, verdict)
    names = {o.case.name for o in failures if o.outcome.kind is Ending.MISSING}
    attempted = (rf"\b{name}\b[\w ,)\]]{{0,200}}(=(?!=| *\.\.\.)|\()" for name in names)
    code = trial.notebook.work.all_code
    if trial.notebook.stopped and any(re.search(pattern, code) for pattern in attempted):
        flags.append("an answer is missing, perhaps because a statement was stopped")
    if len(missing) == len(outcomes) and not any(o.message for o in missing) and not trial.earned:
        flags.append("defines nothing that is asked for: is it the right file?")
    doubted = sorted({check.question for check in trial.unconfirmed})
    replayed = [id for id in doubted if _may_be_a_replay(trial, id, verdict.questions[id])]
    if replayed:
        flags.append(f"passes checks of {', '.join(replayed)} with the published numbers only")
    return flags


def _stops(trial: Trial, verdict: Verdict) -> list[str]:
    """Return the limits that cost marks, where no fault is known to be the cause."""
    flags = set()
    for id, result in verdict.questions.items():
        if result.faults:
            continue
        for check, outcome in zip(trial.checks[id], result.checks, strict=True):
            first = next((o for o in trial.evidence(check) if o.mismatch), None)
            is_lost = not outcome.counts and not outcome.carried
            if is_lost and first and first.outcome.stopped:
                flags.add(f"lost marks: {first.outcome.message}")
    return sorted(flags)[:2]


def _may_be_a_replay(trial: Trial, function: str, result: QuestionResult) -> bool:
    """Return whether the code shows no sign of working its results out.

    A cache with too short a key also passes the first cases that it meets, and fails later ones.
    """
    if result.mistake or result.faults or result.evidence:
        return False
    # A cache starts empty, so it is right on whichever case comes first.
    failures = [o for o in trial.failures(function) if o.outcome.returned]
    run = trial.run_with(trial.faulty(trial.homework.question(function)))
    for observation in failures[:2]:
        run.close()
        run.definitions = ()
        if not Observation(observation.case, run.probe(observation.case, 0)).mismatch:
            return False
    return True
