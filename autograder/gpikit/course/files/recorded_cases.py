"""What is expected of a case in which the student's code meets a recorded environment."""

import ast
import contextlib
import copy
import functools
import itertools
import pickle
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Replayed, Tabulated
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.expecting import held_against
from gpikit_assignments.coursekit.experience import Recorded, recording
from gpikit_assignments.coursekit.outcome import defined_by, names_defined_by, observe
from gpikit_assignments.coursekit.replay import every_run, ways_to_follow

from ...common.code_names import single_import
from ...common.unique import unique
from .function_file import FunctionFile
from .python_file import PythonFile, bound_by

TRIED_EPISODES, TRIED_STEPS = 5, 20
MOST_ROWS = 500
MOST_UNSEEN = 16  # ways, in the model answer's own run. A student's run may have more.


def expected_of(file: FunctionFile, case: Case, is_public: bool) -> Replayed | Tabulated:
    """Return a table for the handout, which must not show the algorithm, or else a replay."""
    replayed = Replayed(
        _model_with_its_callees(file.path, file.graded_code, file.code), file.chances
    )
    if not file.is_the_kits:  # the kit's are proved by its tests
        _require_a_faithful_replay(replace(case, expected=replayed))
    if not is_public:
        return replayed
    runs = every_run(names_defined_by(replayed.model), replayed.chances, case)
    rows = [
        (list(run.record), held_against(run.result)) for run in itertools.islice(runs, MOST_ROWS)
    ]
    if len(rows) == MOST_ROWS:
        raise ValueError(
            f"right code can go through this public case in over {MOST_ROWS} ways, and the handout "
            "lists them all. Let the generator take `tier`, and ask for just a few steps if "
            "`tier is not Tier.HIDDEN`"
        )
    return Tabulated(rows)


@functools.lru_cache(maxsize=64)
def _model_with_its_callees(path: Path, graded_code: str, code: str) -> str:
    """Return the model answer with only what it calls, so that no other question is in its key."""
    script = PythonFile(path, f"{graded_code}\n\n\n{code}")
    model = script.definitions[script.id]
    names = script.reached_by(model)
    imports: set[str] = set()
    others = []
    for statement in script.needed_by(model):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.update(_single_imports(statement, names))
        else:
            others.append(script.segment(statement))
    return "\n\n\n".join([*sorted(imports), *unique(others), script.segment(model)])


def _single_imports(statement: ast.Import | ast.ImportFrom, names: frozenset[str]) -> Iterator[str]:
    """Yield an import for each of these names that the statement imports."""
    for alias in statement.names:
        single = single_import(statement, alias)
        if bound_by(single) & names:
            yield ast.unparse(single)


def _draws_from_a_shared_generator(case: Case) -> bool:
    """Return whether the recorded environment takes its luck from where any code can draw."""

    def states() -> bytes:
        return pickle.dumps([np.random.get_state(), random.getstate()])

    # Only the environment is wanted. Whatever else is wrong, the model answer's run will show.
    with recording() as present, contextlib.suppress(Exception):
        defined_by(case.call, "call")(lambda *_, **__: None, *copy.deepcopy(case.values or ()))
    before = states()
    with contextlib.suppress(Exception):
        for episode in range(TRIED_EPISODES):
            assert present.env
            present.env.reset()
            for step in range(TRIED_STEPS):
                if any(present.env.step(_an_action(present.env, episode + step))[2:4]):
                    break
    return states() != before


def _an_action(env: Recorded, turn: int) -> int:
    return turn % int(getattr(getattr(env, "action_space", None), "n", 1))


def _require_a_faithful_replay(case: Case) -> None:
    """Raise ValueError unless the model answer's own run is what a replay makes of it."""
    model = names_defined_by(case.expected.model)
    outcome = observe(model, case.name, case.values, case.call)
    if _draws_from_a_shared_generator(case):
        raise ValueError(
            "the environment draws from np.random or random, as students' code may, which would "
            "change its luck. Give it a generator of its own: np.random.default_rng(seed), in reset"
        )
    if not outcome.returned:
        raise ValueError(f"the model answer ends with {outcome.error}: {outcome.message}")
    if not outcome.record or not outcome.record[0]:
        raise ValueError("the model answer takes no step in the recorded environment")
    ways = ways_to_follow(model, case.expected.chances, case, outcome.record[0])
    if next(itertools.islice(ways, MOST_UNSEEN, None), None):
        raise ValueError(
            "the model answer draws an action after each episode that is cut short, and no record "
            "shows those. Have at most two such episodes in a case: raise the limit of steps, take "
            "a smaller environment, or let `call` run fewer episodes"
        )
    seen = Observation(case, outcome)
    if seen.mismatch:
        cause = " ".join(line.strip() for line in seen.text.split("\n")[1:3])
        raise ValueError(
            "the model answer's own run cannot be replayed. It must draw each action, and nothing "
            f"else, in a helper that has a right function `chances_of_HELPER`. ({cause})"
        )
