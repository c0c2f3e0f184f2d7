"""Whether the staff's own solution leaves students enough time."""

from pathlib import Path

from gpikit_assignments.coursekit.cases import Check

from ..course.files.running import complaint
from ..grading.policy import Trial

LEAST_ROOM = 3  # a limit must be so many times what the solution takes
USUAL_ROOM = 8  # and this much is advised
ROUND_TIMES = (5, 10, 20, 30, 60, 120, 300, 600, 1200)  # seconds


def seconds_to_state(slowest: float, limit: float) -> float:
    """Return the time that a question should state, or 0 if the usual limit leaves room."""
    wanted = USUAL_ROOM * slowest
    if wanted <= limit:
        return 0
    return next((seconds for seconds in ROUND_TIMES if seconds >= wanted), ROUND_TIMES[-1])


def slowest_by_question(trial: Trial) -> dict[str, float]:
    """Return the longest that any one call or statement of each question took."""
    slowest = _slowest_statements(trial)
    for id, seconds in _slowest_calls(trial).items():
        slowest[id] = max(seconds, slowest.get(id, 0))
    return slowest


def _slowest_calls(trial: Trial) -> dict[str, float]:
    slowest: dict[str, float] = {}
    for what, seconds in trial.notebook.slowest.items():
        if isinstance(what, Check):
            slowest[what.question] = max(seconds, slowest.get(what.question, 0))
    return slowest


def _slowest_statements(trial: Trial) -> dict[str, float]:
    """Return them by experiment. One between two experiments counts for the later."""
    notebook = trial.notebook
    ends = {}
    for id in trial.homework.experiments:
        if id in notebook.spans:
            ends[id] = notebook.places.get(id, notebook.spans[id][1])
    slowest: dict[str, float] = {}
    for what, seconds in notebook.slowest.items():
        later = [] if isinstance(what, Check) else [id for id in ends if what < ends[id]]
        if later:
            id = min(later, key=ends.__getitem__)
            slowest[id] = max(seconds, slowest.get(id, 0))
    return slowest


def require_room(trial: Trial) -> None:
    """Raise KitError if a slower machine, or slower code that is right, would run out of time."""
    homework = trial.homework
    calls, statements = _slowest_calls(trial), _slowest_statements(trial)
    for question in homework.autograded:
        limits = homework.limits_of(question)
        for seconds, limit in (
            (calls.get(question.id, 0), limits.call_seconds),
            (statements.get(question.id, 0), limits.statement_seconds),
        ):
            if question.file and LEAST_ROOM * seconds > limit:
                why = (
                    f"the solution takes {seconds:.1f} of the {limit:g} seconds that students get "
                    "for one call or statement, so slower code that is right would fail. Add the "
                    f"line SECONDS = {seconds_to_state(seconds, limit):g}"
                )
                raise complaint(Path(question.file), None, why)
