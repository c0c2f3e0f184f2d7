"""course.toml: writing the first one, and reading it strictly."""

import contextlib
import difflib
import secrets
import tomllib
import warnings
import zoneinfo
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from ..common.errors import KitError
from ..common.files import write_whole
from ..sandbox.limits import EXPLAINED, Limits
from .assignment import Assignment
from .homework import Homework
from .lateness import LateRule
from .loading import assignment_names, built_in, built_in_names, load_assignment
from .picking import PICKED, picked
from .quiz_rule import NO_QUIZ, QuizRule
from .rubric import rubric_items
from .spec import DEDUCTIONS, Defaults, Question, Size

FORMAT = 3  # the formats differ in the questions and points that they set by default
COURSE_FILE = "course.toml"
VISIBILITIES = ("after_published", "after_due_date", "visible", "hidden")
LATE = '{ due = 2027-01-31T23:59:00, zone = "America/New_York", percent_a_day = 10 }'
ZONE = 'the name of a time zone, such as "Europe/Berlin"'
MOMENT = "a date and time without quotes, such as 2027-01-31T23:59:00"


def create_course(folder: Path) -> bool:
    """Whether a new course.toml was written. An existing one is never touched."""
    path = folder / COURSE_FILE
    if path.exists():
        return False
    if (folder / "release").exists():
        raise KitError(
            f"{folder / 'release'} was made with a {COURSE_FILE} that is gone. A new secret would "
            "not match what was handed out. Restore the file (each staff/autograder.zip holds a "
            "copy), or move release/ away to start afresh."
        )
    write_whole(path, _first_text(secrets.token_hex(16)).encode(), mode=0o600)
    return True


def _first_text(secret: str) -> str:
    lines = [
        "# This course's settings. Keep this file from students, and keep a backup.",
        f"format = {FORMAT}",
        "",
        "# Hidden cases and variants are drawn from the secret. Do not change it during a course.",
        f'secret = "{secret}"',
        "",
        "# Seconds are the student's own computing and waiting, "
        "whatever else the machine is doing.",
        "[limits]",
        *(
            f"{f'{key} = {value}':25}# {EXPLAINED[key]}"
            for key, value in Limits()._asdict().items()
        ),
        "",
        "[gradescope]",
        f"# When students see hidden checks: {', '.join(VISIBILITIES)}.",
        f'hidden_checks = "{VISIBILITIES[0]}"',
    ]
    for assignment in map(built_in, built_in_names()):
        lines += ["", f"[{assignment.name}]"]
        tracks = assignment.defaults_for(FORMAT).tracks
        lines += [f"# The track picks experiments and written questions: {', '.join(tracks)}."]
        lines += [
            'track = "default"',
            "# A list here replaces the track's choice. It may be empty.",
        ]
        for key, kind in PICKED.items():
            ids = [f'"{q.id}"' for q in assignment.questions if q.kind == kind]
            lines.append(f"# {key} = [{', '.join(ids[:2])}]")
        if assignment.dimensions:
            lines.append("# The size of each student's own problem.")
        lines += [f"{key} = {d.usual}" for key, d in assignment.dimensions.items()]
        lines += ["# What lateness costs, where the download gives a time.", f"# late = {LATE}"]
        lines += ["# What `gpikit quiz` adds to the total.", "# quiz = { points = 20 }"]
        lines += ["", "# Only the questions that are picked count.", f"[{assignment.name}.points]"]
        lines += [
            f"{f'{q.id} = {q.points:g}':34} # {q.kind}: {q.title}" for q in assignment.questions
        ]
        lines += [
            "",
            "# The most that a fault costs, as a share of its question. Or use a mistake's id.",
            f"[{assignment.name}.deductions]",
            *(f"{kind} = {share}" for kind, share in DEDUCTIONS.items()),
        ]
    return "\n".join(lines) + "\n"


def load_homework(folder: Path, name: str, size: Size | None = None) -> Homework:
    """Return the assignment as the course folder has it now, whether or not it was built."""
    assignment = load_assignment(folder, name)
    return homework_from(folder, assignment, read_settings(folder), size)


def read_settings(folder: Path) -> dict[str, Any]:
    """Return what course.toml holds. Its keys are not checked yet."""
    path = folder / COURSE_FILE
    if not path.is_file():
        raise KitError(
            f"There is no {COURSE_FILE} in {folder.resolve()}. Go to your course folder, "
            "or start one here with `gpikit build`."
        )
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KitError(f"{path} is not valid TOML: {error}") from None
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
    return stored


def homework_from(
    folder: Path, assignment: Assignment, stored: dict[str, Any], size: Size | None = None
) -> Homework:
    """Return the assignment as these settings set it."""
    name = assignment.name
    defaults = assignment.defaults_for(
        stored["format"] if stored.get("format") in (2, FORMAT) else 1
    )
    schema = _schema(folder, assignment, defaults, stored)
    try:
        settings = schema.model_validate(stored).model_dump()
    except ValidationError as error:
        raise KitError(f"{COURSE_FILE}: {_complaint(schema, error.errors()[0])}") from None
    own = settings[name]
    questions, deductions = picked(assignment, defaults, own), _deductions(assignment, own)

    def as_set(question: Question) -> Question:
        uses = tuple(id for id in question.uses if id in {q.id for q in questions})
        points = own["points"][question.id]
        written = assignment.answers.written.get(question.id)
        rubric = rubric_items(written.rubric) if written else ()
        return replace(question, points=points, uses=uses, deductions=deductions, rubric=rubric)

    return Homework(
        folder=folder.resolve(),
        assignment=assignment,
        secret=settings["secret"],
        limits=Limits(**settings["limits"]),
        hidden_visibility=settings["gradescope"]["hidden_checks"],
        questions=tuple(map(as_set, questions)),
        size=size or {key: own[key] for key in assignment.dimensions},
        late=_late_rule(name, own["late"]),
        reload=partial(load_homework, folder.resolve(), name),
        settings=stored,
        quiz=_quiz_rule(own["quiz"]),
        new_key_only=tuple(own["new_key_only"] or ()),
    )


def _deductions(assignment: Assignment, own: dict[str, Any]) -> dict[str, float]:
    known = [*DEDUCTIONS, *(mistake.id for mistake in assignment.answers.mistakes)]
    for key in own["deductions"].keys() - set(known):
        near = difflib.get_close_matches(key, known, 1) or ["slip"]
        where = f"{assignment.name}.deductions.{key}"
        raise KitError(f"{COURSE_FILE}: unknown key {where}. Did you mean {near[0]}?")
    return {**DEDUCTIONS, **own["deductions"]}


def _late_rule(name: str, late: dict[str, Any]) -> LateRule | None:
    if not late["due"] and (late["percent_a_day"] or late["extensions"]):
        raise KitError(f"{COURSE_FILE}: {name}.late has a rule, but no `due` date.")
    if late["zone"]:
        late["zone"] = _zone_named(late["zone"], f"{name}.late.zone")
    return LateRule(**late) if late["due"] else None


def _quiz_rule(quiz: dict[str, Any]) -> QuizRule:
    items = None if quiz["items"] is None else tuple(quiz["items"])
    return QuizRule(**{**quiz, "items": items})


def _zone_named(text: str, setting: str) -> str:
    """Return the zone's name as the database spells it, whatever the case of its letters."""
    with contextlib.suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(text).key
    names = {name.casefold(): name for name in zoneinfo.available_timezones()}
    wanted = text.strip().replace(" ", "_").casefold()
    if wanted in names:
        return names[wanted]
    near = sorted(name for name in names if name.endswith(f"/{wanted}"))
    near += difflib.get_close_matches(wanted, names, 1)
    advice = f' Did you mean "{names[near[0]]}"?' if near else ""
    raise KitError(f"{COURSE_FILE}: {setting} must be {ZONE}, not {text!r}.{advice}")


Setting = tuple[Any, Any]  # a type, and a Field whose description completes "must be"


def _schema(
    folder: Path, assignment: Assignment, defaults: Defaults, stored: dict[str, Any]
) -> type[BaseModel]:
    """Another assignment's table is read when that is used, as its files may have to be run."""
    others = (name for name in assignment_names(folder) if name in stored)
    limits = {key: _number(usual, 0.01) for key, usual in Limits()._asdict().items()}
    # Format 1 had one budget for all questions, and each question now gets that much.
    names = AliasChoices("question_seconds", "submission_seconds")
    limits["question_seconds"] = _number(Limits().question_seconds, 0.01, validation_alias=names)
    settings = {
        "format": _one_of(1, (1, 2, FORMAT)),
        "secret": (str, Field(pattern=r"\S", description="some random text in quotes")),
        "limits": _table(limits),
        "gradescope": _table({"hidden_checks": _one_of(VISIBILITIES[0], VISIBILITIES)}),
        **{name: (dict[str, Any], Field({}, description="a table")) for name in others},
        assignment.name: _table(_settings_of(assignment, defaults)),
    }
    return _model(settings)


def _settings_of(assignment: Assignment, defaults: Defaults) -> dict[str, Setting]:
    settings = {
        "late": _table(
            {
                "due": (datetime | None, Field(None, description=MOMENT)),
                "zone": (str, Field("", description=ZONE)),
                "percent_a_day": _number(0, 0),
                "most_percent": _number(100, 0),
                "grace_minutes": _number(0, 0),
                "extensions": (dict[str, datetime], Field({}, description=f"a table of {MOMENT}")),
            }
        ),
        "quiz": _table(
            {
                "points": _number(NO_QUIZ.points, 0),
                "items": (list[str] | None, Field(None, description="a list of names in quotes")),
                "bank": (int, Field(NO_QUIZ.bank, ge=1, le=200, description="from 1 to 200")),
                "far_below": _number(NO_QUIZ.far_below, 0),
            }
        ),
        "track": _one_of("default", tuple(defaults.tracks)),
        "points": _table({q.id: _number(defaults.points_of(q), 0) for q in assignment.questions}),
    }
    shares = dict[str, Annotated[float, Field(gt=0, le=1)]]
    settings["deductions"] = shares, Field({}, description="a share above 0, and at most 1")
    for key, (usual, least, most) in assignment.dimensions.items():
        settings[key] = _one_of(usual, tuple(range(least, most + 1)))
    lists = {key: [kind] for key, kind in PICKED.items()}
    for key, kinds in {**lists, "new_key_only": ["function", "experiment"]}.items():
        ids = tuple(q.id for q in assignment.questions if q.kind in kinds)
        wanted = f"a list of some of {', '.join(map(repr, ids))}"
        item: Any = _one_of(None, ids or (None,))[0]
        settings[key] = list[item] | None, Field(None, description=wanted)
    return settings


def _model(settings: dict[str, Any]) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", strict=True, protected_namespaces=())
    # A question may be named like one of BaseModel's own attributes, such as `construct`.
    with warnings.catch_warnings(action="ignore"):
        return create_model("Table", __config__=config, **settings)


def _table(settings: dict[str, Setting]) -> Setting:
    model = _model(settings)
    return model, Field(default_factory=model, description="a table")


def _number(usual: float, least: float, **more: Any) -> Setting:
    wanted = f"a number from {least} to 100000, with two decimals at most"
    bounds = {"ge": least, "le": 100_000, "multiple_of": 0.01, "allow_inf_nan": False}
    return float, Field(float(usual), description=wanted, **bounds, **more)  # type: ignore[call-overload]


def _one_of(usual: object, options: tuple[object, ...]) -> Setting:
    any_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
    kind: Any = Annotated[Literal[options], any_case]
    return kind, Field(usual, description=f"one of {', '.join(map(repr, options))}")


def _complaint(schema: type[BaseModel], error: Any) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str)]
    model: Any = schema
    for key in keys:
        inner = getattr(model.model_fields.get(key), "annotation", None)
        if key is keys[-1] or not hasattr(inner, "model_fields"):
            break
        model = inner
    if error["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key.lower(), model.model_fields, 1)
        advice = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(model.model_fields)}."
        return f"unknown key {'.'.join(keys)}. {advice}"
    field = model.model_fields.get(key) or model.model_fields["question_seconds"]
    found = "and is missing" if error["type"] == "missing" else f"not {error['input']!r}"
    return f"{'.'.join(keys)} must be {field.description}, {found}."
