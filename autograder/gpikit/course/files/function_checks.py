"""The checks on one function: its cases, put into the groups that earn credit."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Check, Refusal
from gpikit_assignments.coursekit.compare import agree, as_numbers
from gpikit_assignments.coursekit.expecting import Path, arrays_in, with_floats

from ...questions.draws import Draws, UnfitError, redraw
from ...questions.examples import Tier
from .function_cases import CaseMaker
from .function_file import FunctionFile
from .python_file import Definition
from .running import complaint
from .tests import PUBLIC_SEED, checks_from_tests

MOST_GROUPS = 4
Groups = dict[str, list[Case]]  # by title


def checks_of(file: FunctionFile, draws: Draws, seed: str, tier: Tier) -> list[Check]:
    """Return the function's checks in one tier. `seed` is that of the tier's generators."""
    tests = checks_from_tests(file, seed, tier)
    if not file.generators:
        return tests
    with file.given.at_hand():
        groups = _groups(file, draws, seed, tier)
    hidden = tier is not Tier.PUBLIC
    settled = _settled(groups, file)
    return [Check(file.id, title, hidden, cases) for title, cases in settled.items()] + tests


def _groups(file: FunctionFile, draws: Draws, seed: str, tier: Tier) -> Groups:
    """Return one group for each generator `cases_TOPIC`, and several for `cases` itself."""
    maker = CaseMaker(file)
    groups: Groups = {}
    for generator in file.generators:
        cases = _drawn(maker, generator.name, draws, seed, tier)
        if generator.name == "cases":
            # The public cases decide how all are grouped, so that each check has its sibling.
            public = cases
            if tier is not Tier.PUBLIC:
                public = _drawn(maker, "cases", Draws(PUBLIC_SEED), seed, Tier.PUBLIC)
            groups |= _dealt(cases, public, draws_are_used="draws" in _parameters(generator))
        else:
            title = _title_of(generator)
            if title in groups:
                raise complaint(file.path, generator.lineno, "another check has the same title")
            groups[title] = cases
    return groups


def _title_of(generator: Definition) -> str:
    """Return the first paragraph of a generator's docstring, or else the topic in its name."""
    topic = generator.name.removeprefix("cases_").replace("_", " ")
    text = ast.get_docstring(generator) or topic
    first_paragraph = text.partition("\n\n")[0]
    return " ".join(first_paragraph.split())


def _parameters(generator: ast.AST) -> list[str]:
    return [node.arg for node in ast.walk(generator) if isinstance(node, ast.arg)]


def _drawn(maker: CaseMaker, generator: str, draws: Draws, seed: str, tier: Tier) -> list[Case]:
    """Return a generator's cases. It is run again until all of them are fit for grading."""
    file = maker.file
    seeds = [PUBLIC_SEED if tier is Tier.PUBLIC else seed, file.id]
    if generator != "cases":
        seeds.append(generator)
    offered = {"rng": Draws(*seeds).generator(), "draws": draws, "tier": tier}
    try:
        return redraw(lambda: maker.cases(generator, offered))
    except UnfitError as error:
        raise complaint(file.path, file.source.line_of(generator), str(error)) from None


def _dealt(cases: list[Case], public: list[Case], draws_are_used: bool) -> Groups:
    """Deal cases into checks, each with a result that no constant could hit."""
    count = min(len(_telling(public)), MOST_GROUPS)
    if count < 2 or draws_are_used:
        return {"correctness: the cases": cases}

    telling = _telling(cases)
    refused = [case for case in cases if _is_refused(case)]
    others = [case for case in cases if case not in telling and case not in refused]
    deck = telling + others
    if not deck:
        deck = cases

    groups = {}
    for index in range(count):
        group = deck[index::count]
        if index >= len(telling):  # it got no telling case of its own, so it shares the first
            group += deck[:1]
        groups[f"correctness: group {index + 1} of {count}"] = group
    if any(_is_refused(case) for case in public):
        groups["correctness: only bad input is refused"] = [deck[0], *refused]
    else:
        groups[f"correctness: group 1 of {count}"] += refused
    return groups


def _is_refused(case: Case) -> bool:
    return isinstance(case.expected, Refusal)


def _telling(cases: Sequence[Case]) -> list[Case]:
    """Return those with a result that is not whole, not an argument, and not an earlier one's."""
    earlier: list[np.ndarray] = []
    found = []
    for case in cases:
        parts = [part + 0.0 for _, part in arrays_in(case.expected)]
        guesses = _numeric_arguments(case) + earlier
        if not all(_can_be_guessed(part, guesses, case.tolerance) for part in parts):
            found.append(case)
        earlier += parts
    return found


def _numeric_arguments(case: Case) -> list[np.ndarray]:
    arrays = [as_numbers(argument) for argument in case.values or []]
    return [array for array in arrays if array is not None]


def _can_be_guessed(part: np.ndarray, guesses: list[np.ndarray], tolerance: float) -> bool:
    """Return whether a part of a result is near whole numbers, or near one of the guesses."""
    for guess in (part.round(), *guesses):
        if guess.shape == part.shape and agree(part, guess, 100 * tolerance):
            return True
    return False


def _settled(groups: Groups, file: FunctionFile) -> Groups:
    """Return the groups with what only all of a function's cases together can show."""
    every = list(chain.from_iterable(groups.values()))
    valid = [case for case in every if not _is_refused(case)]
    if not valid:
        raise complaint(file.path, file.model.lineno, "the model answer refuses every case")
    gives_nothing = all(case.expected is None for case in valid)
    if gives_nothing and len(valid) == len(every):
        raise complaint(file.path, file.model.lineno, "the model answer returns nothing")

    floats = _paths_of_floats(valid)
    settled = {}  # a case that is repeated must stay one object
    for case in every:
        if gives_nothing and case.expected is None:
            # A function that only ever validates may return what it likes.
            settled[case] = replace(case, expected=Acceptance())
        else:
            settled[case] = replace(
                case, expected=file.as_stated(with_floats(case.expected, floats))
            )

    result = {}
    for title, cases in groups.items():
        if all(_is_refused(case) for case in cases):
            cases = [valid[0], *cases]  # code that refuses everything must earn nothing
        result[title] = [settled[case] for case in cases]
    return result


def _paths_of_floats(cases: Sequence[Case]) -> set[Path]:
    """Return the parts of the result that are floats in any of these cases."""
    paths = set()
    for case in cases:
        for path, part in arrays_in(case.expected):
            if part.dtype.kind == "f":
                paths.add(path)
    return paths
