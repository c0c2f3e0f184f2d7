"""The checks on one function: its cases, put into the groups that earn credit."""

import ast
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Check, Refusal
from gpikit_assignments.coursekit.compare import agree, as_numbers

from ...questions.draws import Draws, UnfitError, redraw
from ...questions.examples import Tier
from .expecting import arrays_in, with_floats
from .function_cases import CaseMaker
from .function_file import FunctionFile
from .running import complaint

MOST_GROUPS = 4
PUBLIC_SEED = "public"
Groups = dict[str, list[Case]]  # by title


def checks_of(file: FunctionFile, draws: Draws, seed: str, tier: Tier) -> list[Check]:
    """Return the function's checks in one tier. `seed` is that of the tier's generators."""
    with file.given.at_hand():
        maker, groups = CaseMaker(file), Groups()
        for generator in file.generators:
            cases = _drawn(maker, generator.name, draws, seed, tier)
            if generator.name == "cases":
                # The public cases decide how all are grouped, so that each check has its sibling.
                public = cases
                if tier is not Tier.PUBLIC:
                    public = _drawn(maker, "cases", Draws(PUBLIC_SEED), seed, Tier.PUBLIC)
                groups |= _dealt(cases, public, draws_are_used="draws" in _parameters(generator))
                continue
            title = ast.get_docstring(generator) or generator.name[6:].replace("_", " ")
            title = " ".join(title.partition("\n\n")[0].split())
            if title in groups:
                raise complaint(file.path, generator.lineno, "another check has the same title")
            groups[title] = cases
    hidden = tier is not Tier.PUBLIC
    return [Check(file.id, title, hidden, own) for title, own in _settled(groups, file).items()]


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
    refused = [case for case in cases if isinstance(case.expected, Refusal)]
    dealt = telling + [case for case in cases if case not in telling + refused]
    dealt = dealt or cases
    groups = {}
    for n in range(count):
        witness = [] if telling[n:] else dealt[:1]
        groups[f"correctness: group {n + 1} of {count}"] = dealt[n::count] + witness
    if any(isinstance(case.expected, Refusal) for case in public):
        groups["correctness: only bad input is refused"] = [dealt[0], *refused]
    else:
        groups[f"correctness: group 1 of {count}"] += refused
    return groups


def _telling(cases: Sequence[Case]) -> list[Case]:
    """Return those with a result that is not whole, not an argument, and not an earlier one's."""
    earlier: list[np.ndarray] = []
    found = []
    for case in cases:
        parts = [part + 0.0 for _, part in arrays_in(case.expected)]
        given = [as_numbers(argument) for argument in case.values or []]
        guesses = [guess for guess in (*given, *earlier) if guess is not None]
        for part in parts:
            alike = [guess for guess in (part.round(), *guesses) if guess.shape == part.shape]
            if not any(agree(part, guess, 100 * case.tolerance) for guess in alike):
                found.append(case)
                break
        earlier += parts
    return found


def _settled(groups: Groups, file: FunctionFile) -> Groups:
    """Return the groups with what only all of a function's cases together can show."""
    every = [case for cases in groups.values() for case in cases]
    valid = [case for case in every if not isinstance(case.expected, Refusal)]
    gives_nothing = all(case.expected is None for case in valid)
    if not valid:
        raise complaint(file.path, file.model.lineno, "the model answer refuses every case")
    if gives_nothing and len(valid) == len(every):
        raise complaint(file.path, file.model.lineno, "the model answer returns nothing")
    floats = set()
    for case in valid:
        floats |= {path for path, part in arrays_in(case.expected) if part.dtype.kind == "f"}
    settled = {}
    for case in dict.fromkeys(every):
        # A function that only ever validates may return what it likes.
        is_free = gives_nothing and case.expected is None
        expected = Acceptance() if is_free else with_floats(case.expected, floats)
        settled[case] = replace(case, expected=expected)
    result = {}
    for title, cases in groups.items():
        # Code that refuses everything must earn nothing.
        twin = [] if any(case in valid for case in cases) else valid[:1]
        result[title] = [settled[case] for case in twin + cases]
    return result
