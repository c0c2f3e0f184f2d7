"""Reading course.toml into a `Homework`."""

import difflib
import tomllib
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...common.errors import KitError
from ...sandbox.limits import Limits
from ..assignments.assignment import Assignment
from ..assignments.loading import assignment_names, load_assignment
from ..assignments.question import DEDUCTIONS, Defaults, Question, Size
from ..assignments.rubric import rubric_items
from ..homework import Homework
from .chosen_questions import picked
from .late_rule import LateRule, zone_named
from .quiz_rule import QuizRule
from .schema import COURSE_FILE, FORMAT, TERM, Settings, validated, validated_lateness


def load_homework(course_folder: Path, name: str, size: Size | None = None) -> Homework:
    """Return the assignment as the course folder has it now, whether or not it was built."""
    assignment = load_assignment(course_folder, name)
    return homework_from(course_folder, assignment, read_settings(course_folder), size)


def read_settings(course_folder: Path) -> Settings:
    """Return what course.toml holds. Its keys are not checked yet."""
    path = course_folder / COURSE_FILE
    if not path.is_file():
        raise KitError(
            f"There is no {COURSE_FILE} in {course_folder.resolve()}. Go to your course folder, "
            "or start one here with `gpikit build`."
        )
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KitError(f"{path} is not valid TOML: {error}") from None
    version = stored.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    return stored


def homework_from(
    course_folder: Path, assignment: Assignment, stored: Settings, size: Size | None = None
) -> Homework:
    """Return the assignment as these settings set it."""
    name = assignment.name
    defaults = assignment.defaults_for(_format_of(stored))
    other_names = [other for other in assignment_names(course_folder) if other in stored]
    settings = validated(_with_todays_names(stored), assignment, defaults, other_names)
    own = settings[name]
    own_limits = {key: value for key, value in own["limits"].items() if value is not None}
    questions = _questions_as_set(assignment, defaults, own)
    return Homework(
        folder=course_folder.resolve(),
        assignment=assignment,
        secret=settings["secret"],
        limits=_with_stated_times(Limits(**settings["limits"] | own_limits), questions),
        hidden_visibility=settings["gradescope"]["hidden_checks"],
        questions=questions,
        size=size or {key: own[key] for key in assignment.dimensions},
        late=_late_rule(name, own["late"], settings[TERM].get("late_days", 0)),
        reload=partial(load_homework, course_folder.resolve(), name),
        settings=stored,
        quiz=_quiz_rule(own["quiz"]),
        new_key_only=tuple(own["new_key_only"] or ()),
    )


def _with_stated_times(limits: Limits, questions: tuple[Question, ...]) -> Limits:
    """Return limits under which any statement may take as long as the slowest cells may.

    So no mark depends on which heading a statement stands under.
    """
    stated = [question.seconds for question in questions if question.kind != "function"]
    return limits._replace(
        statement_seconds=max([limits.statement_seconds, *stated]),
        notebook_seconds=limits.notebook_seconds + sum(stated),
    )


def _format_of(stored: Settings) -> int:
    """Return the format of these settings. An invalid one counts as 1, until it is refused."""
    version = stored.get("format")
    return int(version) if version in (2, FORMAT) else 1


def _with_todays_names(stored: Settings) -> Settings:
    """Return the settings with the old name that formats 1 and 2 may use translated.

    `submission_seconds` was one budget for all questions, and each question now gets that much.
    `stored` is left as it is, because a build's edition is named after the settings as written.
    """
    limits = stored.get("limits")
    if _format_of(stored) > 2 or not isinstance(limits, dict):
        return stored
    limits = dict(limits)
    if "submission_seconds" in limits and "question_seconds" not in limits:
        limits["question_seconds"] = limits.pop("submission_seconds")
    return stored | {"limits": limits}


def _questions_as_set(
    assignment: Assignment, defaults: Defaults, own: Settings
) -> tuple[Question, ...]:
    """Return the questions that the course picks, with its points, deductions and rubrics."""
    chosen = picked(assignment, defaults, own)
    chosen_ids = {question.id for question in chosen}
    deductions = _deductions(assignment, own)
    questions = []
    for question in chosen:
        written = assignment.answers.written.get(question.id)
        as_set = replace(
            question,
            points=own["points"][question.id],
            uses=tuple(id for id in question.uses if id in chosen_ids),
            deductions=deductions,
            rubric=rubric_items(written.rubric) if written else (),
        )
        questions.append(as_set)
    return tuple(questions)


def _deductions(assignment: Assignment, own: Settings) -> dict[str, float]:
    mistake_ids = [mistake.id for mistake in assignment.answers.mistakes]
    known = [*DEDUCTIONS, *mistake_ids]
    for key in own["deductions"]:
        if key not in known:
            near = difflib.get_close_matches(key, known, 1) or ["slip"]
            where = f"{assignment.name}.deductions.{key}"
            raise KitError(f"{COURSE_FILE}: unknown key {where}. Did you mean {near[0]}?")
    return {**DEDUCTIONS, **own["deductions"]}


def late_rule_in(stored: Settings, name: str) -> LateRule | None:
    """Return an assignment's late rule, without loading the assignment."""
    return _late_rule(name, *validated_lateness(stored, name))


def _late_rule(name: str, late: Settings, late_days: int) -> LateRule | None:
    has_a_rule = late["percent_a_day"] or late["extensions"]
    if has_a_rule and not late["due"]:
        raise KitError(f"{COURSE_FILE}: {name}.late has a rule, but no `due` date.")
    if late["zone"]:
        late["zone"] = zone_named(late["zone"], f"{COURSE_FILE}: {name}.late.zone")
    if not late["due"]:
        return None
    # No free day is spent on lateness that would cost nothing.
    costs = late["percent_a_day"] and late["most_percent"]
    return LateRule(**late, free_days=late_days if costs else 0)


def _quiz_rule(quiz: Settings) -> QuizRule:
    items = None if quiz["items"] is None else tuple(quiz["items"])
    return QuizRule(
        points=quiz["points"], items=items, bank=quiz["bank"], far_below=quiz["far_below"]
    )
