"""Naming a mistake by its behaviour. A wrong name is worse than none, so doubt names nothing."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .cases import (
    Acceptance,
    Asserted,
    Case,
    Chances,
    Check,
    Followed,
    Labelled,
    Parts,
    Refusal,
    Replayed,
    Rounds,
    Tabulated,
)
from .chance import UNLIKELY, as_choices
from .compare import (
    Flaw,
    Mismatch,
    as_list,
    as_numbers,
    errors_in,
    find_mismatch,
    is_argument,
    is_plain,
)
from .describe import describe
from .outcome import Ending, Outcome
from .replay import NOT_TOLD_APART, followed

SAMPLES = 5  # numbers in a sketch
CLOSE = 0.01  # as a share of the largest number that is expected
DRAWS = "draws "  # begins the kind of a sketch that holds the shares of so many draws
LUCK = 4.5  # standard errors, by which two such shares hardly ever differ
UNFINISHED = ("NotImplementedError", "NameError")


class Sketch(NamedTuple):
    """Enough of an outcome to recognise it again, and small enough to ship."""

    kind: str  # "pass", or the way of failing
    numbers: Sequence[float] = ()
    others: Sequence["Sketch"] = ()  # that a mistake may give instead, by its unseen draws

    def matches(self, other: "Sketch") -> bool:
        """Return whether the two could be sketches of one outcome."""
        if OPEN.kind in (self.kind, other.kind):
            return True
        if any(self.matches(each) for each in other.others):
            return True
        if self.kind != other.kind:
            return False
        for ours, theirs in zip(self.numbers, other.numbers, strict=True):
            slack = 1e-6
            if self.kind.startswith(DRAWS):
                variance = abs(ours * (1 - ours) + theirs * (1 - theirs))
                slack += LUCK * math.sqrt(variance / int(self.kind.removeprefix(DRAWS)))
            if not abs(ours - theirs) <= slack + 1e-9 * abs(ours):
                return False
        return True


PASS = Sketch("pass")
OPEN = Sketch("open")  # what a mistake gives there rests on draws that no record shows


class Observation:
    """What one case did."""

    def __init__(self, case: Case, outcome: Outcome, is_followed: bool = False) -> None:
        """A case with a recorded environment is followed here, unless that has been done."""
        self.asked = case.asked if isinstance(case, Followed) else case
        self.case = case if is_followed else self.asked
        if isinstance(self.case.expected, Replayed | Tabulated) and outcome.returned:
            self.case = followed(self.asked, outcome)
        objection = self.case.objection if isinstance(self.case, Followed) else ""
        if objection == NOT_TOLD_APART:
            outcome = outcome._replace(obstacle=objection)
        self.outcome = outcome
        self.mismatch: Mismatch | None = find_mismatch(self.case, outcome)
        if objection and not self.mismatch:
            self.mismatch = Mismatch(Flaw.PROPERTY, expected=objection)

    @cached_property
    def text(self) -> str:
        """The failure in words, or nothing if the case passes."""
        return describe(self.case, self.outcome, self.mismatch) if self.mismatch else ""

    def forget_value(self) -> None:
        """Keep the verdict, the sketch and the text, and free the memory."""
        _ = self.sketch, self.text
        self.outcome = self.outcome._replace(value=None)
        if self.mismatch and self.mismatch.actual is not None:
            self.mismatch = Mismatch(Flaw.FORGOTTEN)

    @cached_property
    def sketch(self) -> Sketch:
        """What is compared with the known mistakes."""
        outcome, expected = self.outcome, self.case.expected
        draws = as_choices(outcome.value) if isinstance(expected, Chances) else None
        if draws:
            return _sketch_of_draws(draws, expected)
        if not self.mismatch:
            return PASS
        if self.mismatch.kind is Flaw.CHANGED:
            return Sketch("changed")
        if outcome.deliberate:
            return Sketch("refuses" if outcome.refused else "raises")
        if isinstance(expected, Refusal) and not (expected.telling and outcome.returned):
            return Sketch("lets through")
        if not outcome.returned:
            return Sketch(outcome.kind)
        words = self.mismatch.expected if self.mismatch.kind is Flaw.PROPERTY else ""
        if isinstance(self.case, Followed) and words:
            return Sketch("acts otherwise")
        if isinstance(expected, Asserted) and UNLIKELY in words:
            return Sketch("too often" if "too often" in words else "too seldom")
        return _sketch_of_a_result(outcome.value)


def _sketch_of_draws(draws: list[int], chances: Chances) -> Sketch:
    """Return the share of each action, with those that are tied taken together."""
    shares = [0.0] * len(chances.chances)
    for action in draws:
        if 0 <= action < len(shares):
            shares[chances.tied[0] if action in chances.tied else action] += 1 / len(draws)
    return Sketch(f"{DRAWS}{len(draws)}", shares)


def _sketch_of_a_result(value: Any) -> Sketch:
    """Return its layout, a few of its numbers, and a weighted mean to which all contribute."""
    pieces: list[np.ndarray] = [np.zeros(1)]  # so that there is a number even if it has none
    layout = _flatten(value, pieces)
    flat = np.nan_to_num(np.concatenate(pieces), nan=1e12).clip(-1e12, 1e12)
    # Unequal weights make the mean change when two numbers swap places.
    weighted = flat @ np.cos(np.arange(len(flat))) / len(flat)
    picks = np.linspace(0, len(flat) - 1, min(len(flat), SAMPLES)).astype(int)
    return Sketch(f"returns {zlib.crc32(layout.encode()):x}", [weighted, *flat[picks[1:]]])


def _flatten(value: Any, pieces: list[np.ndarray]) -> str:
    """Collect the numbers in `value`, and return its layout."""
    if isinstance(value, Labelled):
        return f"{value.axes!a}{_flatten(value.values, pieces)}"
    numbers = as_numbers(value)
    if numbers is not None:
        pieces.append(numbers.ravel())
        return str(numbers.shape)
    if isinstance(value, list | tuple):
        return f"[{''.join(_flatten(part, pieces) for part in value)}]"
    if isinstance(value, dict):
        keys = sorted(value, key=repr)
        return f"{keys!a}{_flatten([value[key] for key in keys], pieces)}"
    return ascii(value) if isinstance(value, str) else type(value).__name__


def is_trivial(seen: Sequence[Observation]) -> bool:
    """Return whether a stub could have done as much.

    A stub ends in the same way each time, and returns only an argument or one number throughout.
    """
    only_validates = all(isinstance(each.case.expected, Refusal | Acceptance) for each in seen)
    if only_validates:
        return len({each.outcome.returned for each in seen}) < 2
    results = []
    for each in seen:
        if each.outcome.returned and not isinstance(each.case.expected, Refusal | Asserted):
            results.append((each.outcome.value, each.case))
    scalars = {value for value, _ in results if np.isscalar(value)}
    could_be_a_stubs = is_argument if len(scalars) > 1 else is_plain
    return all(could_be_a_stubs(value, case) for value, case in results)


class Suspect(NamedTuple):
    """One form of a known mistake, known only by what it does on each case."""

    id: str
    hint: str
    sign: str
    sketch: Callable[[Case], Sketch]


Seen = list[Observation]


def diagnose(seen: Sequence[Observation], suspects: Iterable[Suspect]) -> Suspect | None:
    """Return the mistake that explains everything seen, if there is exactly one."""
    passed = [each for each in seen if not each.mismatch]
    failed = [each for each in seen if each.mismatch]
    # Small and telling cases come first, as they rule out most suspects at the least cost.
    failed.sort(key=lambda each: (_is_mute(each), each.case.size))
    is_unfinished = any(each.outcome.error in UNFINISHED for each in failed)
    if not failed or is_unfinished:
        return None
    suspects = list(suspects)
    # The last resort rests on fewer cases than any sign does, so it must not come before one.
    for sign, shows in [*_SIGNS.items(), ("outputs", _same_outputs_where_it_ends)]:
        found = {}
        for suspect in suspects:
            if suspect.sign == sign and shows(suspect, failed, passed):
                found[suspect.id] = suspect
        if len(found) > 1:
            return None
        if found:
            return found.popitem()[1]
    return None


def _is_mute(observation: Observation) -> bool:
    """Return whether it crashed or hung. All such look alike, so alone they show nothing."""
    return observation.sketch.kind in (Ending.RAISED, Ending.STOPPED, Ending.MISSING)


def _same_outputs(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    if _is_mute(failed[0]):
        return False
    if not all(each.sketch.matches(suspect.sketch(each.case)) for each in failed + passed):
        return False
    return any(suspect.sketch(each.case) != OPEN for each in failed)


def _same_outputs_where_it_ends(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """Return whether the outputs are the same on each case that the mistake comes back from.

    Where it never ends, any failure will do. Code with that mistake may hang there too, or reach
    a cap on its rounds, or leave its loop on a NaN.
    """
    if _is_mute(failed[0]):
        return False
    same_wrong_results = []
    for each in failed + passed:
        sketch = suspect.sketch(each.case)
        if each.mismatch and sketch.kind == Ending.STOPPED:
            continue
        if not each.sketch.matches(sketch):
            return False
        if each.mismatch and each.outcome.returned and sketch != OPEN:
            same_wrong_results.append(each)
    return not is_trivial(same_wrong_results)


def _same_verdicts(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """Return whether the same valid cases pass, and they are neither all nor none."""
    valid = [each for each in failed + passed if not isinstance(each.case.expected, Refusal)]
    if len({each.mismatch is None for each in valid}) < 2:
        return False
    for each in valid:
        suspect_passes = suspect.sketch(each.asked).kind == PASS.kind
        if suspect_passes != (each.mismatch is None):
            return False
    return True


def _only_changes(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    return all(each.outcome.changed >= 0 for each in failed)


def _only_close(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    return all(_is_close(each.mismatch) for each in failed)


def _is_close(mismatch: Mismatch | None) -> bool:
    if mismatch is None or mismatch.kind is not Flaw.VALUE:
        return False
    largest_error = errors_in(mismatch.expected, mismatch.actual).max()
    return bool(largest_error <= CLOSE * abs(mismatch.expected).max())


def _unsteady(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """Return whether one call gave two answers, and only repeated calls, with ties, failed."""
    answers: dict[Case, list[Sketch]] = {}
    for each in failed + passed:
        answers.setdefault(each.asked, []).append(each.sketch)
    if not any(map(_differ, answers.values())):
        return False
    return all(len(answers[each.asked]) > 1 or _is_mute(each) for each in failed)


def _differ(sketches: list[Sketch]) -> bool:
    ended = [sketch for sketch in sketches if sketch.kind != Ending.STOPPED]
    return not all(sketch.matches(ended[0]) for sketch in ended)


def _remembers(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """Return whether each wrong result is right once older rounds are cut from its history."""
    # Only a round from another call can have the wrong number of states.
    flaws = [each.mismatch.kind for each in failed if each.mismatch]
    return Flaw.SHAPE in flaws and all(map(_is_right_without_older_rounds, failed))


def _is_right_without_older_rounds(observation: Observation) -> bool:
    expected = observation.case.expected
    parts = as_list(observation.outcome.value) or []
    if not isinstance(expected, Parts) or len(parts) != len(expected):
        return False
    cut = []
    for wanted, part in zip(expected.values(), parts, strict=True):
        if isinstance(wanted, Rounds):
            rounds = as_list(part) or []
            part = rounds[-len(wanted) :]
        cut.append(part)
    return not find_mismatch(observation.case, observation.outcome._replace(value=cut))


# In the order in which they are tried. docs/extending.md says what each sign means.
_SIGNS = {
    "outputs": _same_outputs,
    "chance": _same_outputs,
    "changed": _only_changes,
    "unsteady": _unsteady,
    "remembers": _remembers,
    "verdicts": _same_verdicts,
    "close": _only_close,
}


def smallest_failure(check: Check, seen: Sequence[Observation]) -> str:
    """Return the smallest failing case in words, or nothing if the check is earned."""
    failed = [each for each in seen if each.mismatch]
    if not failed:
        return "" if len(seen) == len(check.cases) else "Not run, as earlier calls took too long."
    return min(failed, key=lambda each: each.case.size).text
