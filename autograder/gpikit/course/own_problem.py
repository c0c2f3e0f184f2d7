"""problem.py: an instructor's own problem, and whether each experiment is fair on it."""

import functools
import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpikit_assignments.spec import Problem
from gpikit_reference.draws import Draws, UnfitError

from .homework import Homework
from .own_checks import generator
from .own_files import blaming, run, slip

ATTEMPTS = 20  # for a problem that is drawn, and is unfair


@functools.lru_cache(maxsize=2)
def _module(path: Path, homework: Homework) -> dict[str, Any]:
    namespace = run(path)
    if not inspect.isfunction(namespace.get("problem")):
        raise slip(path, 1, "it needs a function problem(rng)")
    return namespace


def own_problem(homework: Homework, draws: Draws) -> Problem:
    path, rng = homework.assignment.own_problem, generator(draws)
    assert path
    module = _module(path, homework)
    about = inspect.cleandoc(module.get("__doc__") or "") or "This is the course's own problem."
    for attempt in range(ATTEMPTS):
        state = rng.bit_generator.state
        with blaming(path, module["problem"].__code__.co_firstlineno):
            if not isinstance(given := module["problem"](rng), Mapping):
                raise ValueError(f"problem must return a dict, not {given!r:.30}")
            problem: Problem = homework.assignment.lab.adopt(given, about, draws)
            json.dumps(problem.stored, allow_nan=False)
        unfair = objections(homework, problem)
        # Whether a fixed problem is fair can still depend on the supplied random numbers.
        if not unfair or (rng.bit_generator.state == state and attempt >= 2):
            break
    refuse_unfair(homework, unfair, "this problem")
    return problem


def objections(homework: Homework, problem: Problem) -> dict[str, str]:
    found = {}
    for id in homework.experiments:
        try:
            homework.assignment.lab.certify(problem, id)
        except UnfitError as error:
            found[id] = str(error)
    return found


def refuse_unfair(homework: Homework, unfair: Mapping[str, str], what: str) -> None:
    if unfair:
        rest = json.dumps([id for id in homework.experiments if id not in unfair])
        reasons = "".join(f"\n  {id}: {why}" for id, why in unfair.items())
        setting = f"experiments = {rest} under [{homework.name}] in course.toml"
        advice = f"Change the problem, or set {setting}"
        path = homework.assignment.own_problem or homework.release
        raise slip(path, None, f"these cannot be marked fairly on {what}:{reasons}\n{advice}")
