"""Naming a mistake by its behaviour. A wrong name is worse than none, so doubt names nothing."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .cases import Acceptance, Case, Check, Parts, Refusal, Rounds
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

SAMPLES = 5


class Sketch(NamedTuple):
    """Enough of an outcome to recognise it again, and small enough to ship."""

    kind: str  # "pass", or the way of failing
    numbers: Sequence[float] = ()

    def matches(self, other: "Sketch") -> bool:
        return self.kind == other.kind and all(
            abs(a - b) <= 1e-6 + 1e-9 * abs(a)
            for a, b in zip(self.numbers, other.numbers, strict=True)
        )


PASS = Sketch("pass")


class Observation:
    """What one case did."""

    def __init__(self, case: Case, outcome: Outcome) -> None:
        self.case, self.outcome = case, outcome
        self.mismatch: Mismatch | None = find_mismatch(case, outcome)

    @cached_property
    def text(self) -> str:
        return describe(self.case, self.outcome, self.mismatch) if self.mismatch else ""

    def forget_value(self) -> None:
        """Keep the verdict, the sketch and the text, and free the memory."""
        _ = self.sketch, self.text
        self.outcome = self.outcome._replace(value=None)
        if self.mismatch and self.mismatch.actual is not None:
            self.mismatch = Mismatch(Flaw.FORGOTTEN)

    @cached_property
    def sketch(self) -> Sketch:
        outcome, expected = self.outcome, self.case.expected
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
        pieces: list[np.ndarray] = [np.zeros(1)]
        layout = _flatten(outcome.value, pieces)
        flat = np.nan_to_num(np.concatenate(pieces), nan=1e12).clip(-1e12, 1e12)
        weighted = flat @ np.cos(np.arange(len(flat))) / len(flat)
        picks = np.linspace(0, len(flat) - 1, min(len(flat), SAMPLES)).astype(int)
        return Sketch(f"returns {zlib.crc32(layout.encode()):x}", [weighted, *flat[picks[1:]]])


def _flatten(value: Any, pieces: list[np.ndarray]) -> str:
    """Collect the numbers in `value`, and return its layout."""
    if (numbers := as_numbers(value)) is not None:
        pieces.append(numbers.ravel())
        return str(numbers.shape)
    if isinstance(value, list | tuple):
        return f"[{''.join(_flatten(part, pieces) for part in value)}]"
    if isinstance(value, dict):
        keys = sorted(value, key=repr)
        return f"{keys!a}{_flatten([value[key] for key in keys], pieces)}"
    return ascii(value) if isinstance(value, str) else type(value).__name__


def is_trivial(seen: Sequence[Observation]) -> bool:
    """Whether a stub could have done as much: the same ending each time, and no result but an
    argument or one number throughout."""
    if all(isinstance(o.case.expected, Refusal | Acceptance) for o in seen):
        return len({o.outcome.returned for o in seen}) < 2
    valid = [o for o in seen if o.outcome.returned and not isinstance(o.case.expected, Refusal)]
    if len({o.outcome.value for o in valid if np.isscalar(o.outcome.value)}) > 1:
        return all(is_argument(o.outcome.value, o.case) for o in valid)
    return all(is_plain(o.outcome.value, o.case) for o in valid)


class Suspect(NamedTuple):
    """One form of a known mistake, known only by what it does on each case."""

    id: str
    hint: str
    sign: str
    sketch: Callable[[Case], Sketch]


def diagnose(seen: Sequence[Observation], suspects: Iterable[Suspect]) -> Suspect | None:
    """The one mistake that explains everything seen, if there is exactly one."""
    failed = sorted((o for o in seen if o.mismatch), key=lambda o: (_is_mute(o), o.case.size))
    passed = [o for o in seen if not o.mismatch]
    if not failed or any(o.outcome.error in ("NotImplementedError", "NameError") for o in failed):
        return None
    suspects = list(suspects)
    for sign, shows in _SIGNS.items():
        found = {s.id: s for s in suspects if s.sign == sign and shows(s, failed, passed)}
        if found:
            return next(iter(found.values())) if len(found) == 1 else None
    return None


Seen = list[Observation]


def _is_mute(observation: Observation) -> bool:
    """All crashes look alike, and so do all hangs: alone they are evidence of nothing."""
    return observation.sketch.kind in (Ending.RAISED, Ending.STOPPED, Ending.MISSING)


def _same_outputs(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    return not _is_mute(failed[0]) and all(
        o.sketch.matches(suspect.sketch(o.case)) for o in failed + passed
    )


def _same_verdicts(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """On valid input, the same cases pass, and they are neither all nor none."""
    valid = [o for o in failed + passed if not isinstance(o.case.expected, Refusal)]
    return len({not o.mismatch for o in valid}) == 2 and all(
        (suspect.sketch(o.case).kind == "pass") == (not o.mismatch) for o in valid
    )


def _only_changes(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    return all(o.outcome.changed >= 0 for o in failed)


def _only_close(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    return all(
        o.mismatch is not None
        and o.mismatch.kind is Flaw.VALUE
        and errors_in(o.mismatch.expected, o.mismatch.actual).max()
        <= 1e-2 * abs(o.mismatch.expected).max()
        for o in failed
    )


def _unsteady(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """One call gave two answers, and only repeated calls, which are those with ties, failed."""
    answers: dict[Case, list[Sketch]] = {}
    for o in failed + passed:
        answers.setdefault(o.case, []).append(o.sketch)
    returned = [[s for s in sketches if s.kind != Ending.STOPPED] for sketches in answers.values()]
    differ = any(not s.matches(sketches[0]) for sketches in returned for s in sketches)
    return differ and all(len(answers[o.case]) > 1 or _is_mute(o) for o in failed)


def _remembers(suspect: Suspect, failed: Seen, passed: Seen) -> bool:
    """Each wrong result is right once older rounds are cut from the front of its history."""

    def mended(o: Observation) -> bool:
        expected, parts = o.case.expected, as_list(o.outcome.value) or []
        if not isinstance(expected, Parts) or len(parts) != len(expected):
            return False
        cut = [
            (as_list(part) or [])[-len(want) :] if isinstance(want, Rounds) else part
            for want, part in zip(expected.values(), parts, strict=True)
        ]
        return not find_mismatch(o.case, o.outcome._replace(value=cut))

    # Only a round from another call can have the wrong number of states.
    return any(o.mismatch and o.mismatch.kind is Flaw.SHAPE for o in failed) and all(
        map(mended, failed)
    )


_SIGNS = {
    "outputs": _same_outputs,
    "changed": _only_changes,
    "unsteady": _unsteady,
    "remembers": _remembers,
    "verdicts": _same_verdicts,
    "close": _only_close,
}


def smallest_failure(check: Check, seen: Sequence[Observation]) -> str:
    """The smallest failing case in words, or nothing if the check is earned."""
    failed = [o for o in seen if o.mismatch]
    if not failed:
        return "" if len(seen) == len(check.cases) else "Not run, as earlier calls took too long."
    return min(failed, key=lambda o: o.case.size).text
