"""What course.toml may hold, and the message for a setting that it may not."""

import difflib
import warnings
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from ...common.errors import KitError
from ...sandbox.limits import Limits
from ..assignments.assignment import Assignment
from ..assignments.question import Defaults
from .chosen_questions import PICKED
from .late_rule import ZONE
from .quiz_rule import NO_QUIZ

FORMAT = 3  # the formats differ in the questions and points that they set by default
COURSE_FILE = "course.toml"
TERM = "term"  # a table of course.toml, and the folder of what concerns all homeworks
VISIBILITIES = ("after_published", "after_due_date", "visible", "hidden")
MOMENT = "a date and time without quotes, such as 2027-01-31T23:59:00"

Settings = dict[str, Any]  # a table of course.toml, or all of it
Setting = tuple[Any, Any]  # a type, and a Field whose description completes "must be"


def validated(
    stored: Settings, assignment: Assignment, defaults: Defaults, other_names: Iterable[str]
) -> Settings:
    """Return the settings with all defaults filled in, or raise KitError for the first bad one.

    The tables of the assignments in `other_names` are not looked into. Each is checked when that
    assignment is used, as its files may have to be run.
    """
    limits = {key: _number(usual, least=0.01) for key, usual in Limits()._asdict().items()}
    allowed = {
        "format": _one_of(1, (1, 2, FORMAT)),
        "secret": (str, Field(pattern=r"\S", description="some random text in quotes")),
        "limits": _table(limits),
        TERM: _term_table(),
        "gradescope": _table({"hidden_checks": _one_of(VISIBILITIES[0], VISIBILITIES)}),
    }
    for name in other_names:
        allowed[name] = dict[str, Any], Field({}, description="a table")
    allowed[assignment.name] = _assignment_table(assignment, defaults)

    return _checked(stored, allowed)


def validated_lateness(stored: Settings, name: str) -> tuple[Settings, int]:
    """Return an assignment's `late` table and the term's free days. No assignment is loaded."""
    late = _checked(
        {name: _only("late", stored.get(name))}, {name: _table({"late": _late_table()})}
    )
    term = _checked({TERM: _only("late_days", stored.get(TERM))}, {TERM: _term_table()})
    return late[name]["late"], term[TERM]["late_days"]


def _only(key: str, table: object) -> Settings:
    return {key: table[key]} if isinstance(table, dict) and key in table else {}


def _checked(stored: Settings, allowed: dict[str, Setting]) -> Settings:
    schema = _model(allowed)
    try:
        return schema.model_validate(stored).model_dump()
    except ValidationError as error:
        raise KitError(f"{COURSE_FILE}: {_in_words(schema, error.errors()[0])}") from None


def _assignment_table(assignment: Assignment, defaults: Defaults) -> Setting:
    points = {}
    for question in assignment.questions:
        points[question.id] = _number(defaults.points_of(question), least=0)
    shares = dict[str, Annotated[float, Field(gt=0, le=1)]]
    allowed = {
        "late": _late_table(),
        "limits": _own_limits_table(),
        "quiz": _quiz_table(),
        "track": _one_of("default", tuple(defaults.tracks)),
        "points": _table(points),
        "deductions": (shares, Field({}, description="a share above 0, and at most 1")),
    }
    for key, (usual, least, most) in assignment.dimensions.items():
        allowed[key] = _one_of(usual, tuple(range(least, most + 1)))
    for key, kind in PICKED.items():
        allowed[key] = _some_of(assignment.ids_of_kind(kind))
    allowed["new_key_only"] = _some_of(assignment.ids_of_kind("function", "experiment"))
    return _table(allowed)


@cache
def _term_table() -> Setting:
    late_days = Field(0, ge=0, le=365, description="a whole number from 0 to 365")
    return _table({"late_days": (int, late_days)})


@cache
def _own_limits_table() -> Setting:
    """Return the limits of one assignment. One that is None is left to `[limits]`."""
    allowed: dict[str, Setting] = {}
    for key in Limits._fields:
        _, field = _number(0, least=0.01)
        bounded = Annotated[float, *field.metadata]
        allowed[key] = bounded | None, Field(None, description=field.description)
    return _table(allowed)


@cache
def _late_table() -> Setting:
    allowed = {
        "due": (datetime | None, Field(None, description=MOMENT)),
        "zone": (str, Field("", description=ZONE)),
        "percent_a_day": _number(0, least=0),
        "most_percent": _number(100, least=0),
        "grace_minutes": _number(0, least=0),
        "extensions": (
            dict[str, datetime],
            Field({}, description=f"a table that gives each student {MOMENT}"),
        ),
    }
    return _table(allowed)


@cache
def _quiz_table() -> Setting:
    allowed = {
        "points": _number(NO_QUIZ.points, least=0),
        "items": (list[str] | None, Field(None, description="a list of names in quotes")),
        "bank": (int, Field(NO_QUIZ.bank, ge=1, le=200, description="from 1 to 200")),
        "far_below": _number(NO_QUIZ.far_below, least=0),
    }
    return _table(allowed)


def _model(allowed: dict[str, Any]) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", strict=True, protected_namespaces=())
    # A question may be named like one of BaseModel's own attributes, such as `construct`.
    with warnings.catch_warnings(action="ignore"):
        return create_model("Table", __config__=config, **allowed)


def _table(allowed: dict[str, Setting]) -> Setting:
    model = _model(allowed)
    return model, Field(default_factory=model, description="a table")


def _number(usual: float, least: float) -> Setting:
    field = Field(
        float(usual),
        description=f"a number from {least} to 100000, with two decimals at most",
        ge=least,
        le=100_000,
        multiple_of=0.01,
        allow_inf_nan=False,
    )
    return float, field


def _one_of(usual: object, options: tuple[object, ...]) -> Setting:
    wanted = f"one of {', '.join(map(repr, options))}"
    return _in_any_case(options), Field(usual, description=wanted)


def _some_of(ids: list[str]) -> Setting:
    # A Literal needs an option. TOML has no None, so with no ids only an empty list is valid.
    item: Any = _in_any_case(tuple(ids) or (None,))
    wanted = f"a list of some of {', '.join(map(repr, ids))}"
    return list[item] | None, Field(None, description=wanted)


def _in_any_case(options: tuple[object, ...]) -> Any:
    """Return the type that accepts these options, whatever the case of their letters."""
    return Annotated[Literal[options], BeforeValidator(_lowered)]


def _lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _in_words(schema: type[BaseModel], error: Any) -> str:
    """Return one of pydantic's errors as a sentence for the instructor."""
    keys = [part for part in error["loc"] if isinstance(part, str)]
    setting = ".".join(keys)
    fields, key = _innermost_table(schema, keys)
    if error["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key.lower(), fields, 1)
        advice = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(fields)}."
        return f"unknown key {setting}. {advice}"
    value = error["input"]
    typed = value.isoformat() if isinstance(value, date) else repr(value)
    found = "and is missing" if error["type"] == "missing" else f"not {typed}"
    return f"{setting} must be {fields[key].description}, {found}."


def _innermost_table(schema: type[BaseModel], keys: list[str]) -> tuple[dict[str, Any], str]:
    """Follow the keys as far as the schema has tables. Return that table's fields and its key."""
    fields: dict[str, Any] = schema.model_fields
    for key in keys[:-1]:
        inner = fields[key].annotation
        if not hasattr(inner, "model_fields"):
            return fields, key
        fields = inner.model_fields
    return fields, keys[-1]
