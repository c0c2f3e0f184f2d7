"""Finding each part that a function should return among the things that it does return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gpikit_assignments.coursekit.cases import Acceptance, Parts, Refusal
from gpikit_assignments.coursekit.compare import as_list
from gpikit_assignments.coursekit.diagnose import Observation

from .closeness import Closeness, closeness
from .forms import AS_ASKED, RECASTS

WHOLE = "the result"  # the name of the only part of a result that is no tuple
MOST_PIECES = 6  # a longer result is taken for a list, and is not searched for parts
SAMPLE = 8  # cases, on which the place and the form of a part are chosen


@dataclass(frozen=True)
class Part:
    """Where one part is found. That is the same in every case, so trying many gains nothing."""

    name: str
    position: int | None  # in the tuple or dict that comes back, or None for the whole of it
    form: str  # a key of RECASTS

    def value_in(self, seen: Observation) -> Any:
        """Return this part of a result in the form that is asked for, or None if it has none."""
        value = seen.outcome.value
        if isinstance(value, dict) and self.name in value:
            value = value[self.name]
        elif self.position is not None:
            pieces = pieces_of(value)
            value = pieces[self.position] if self.position < len(pieces) else None
        if value is None or not seen.outcome.returned:
            return None
        return RECASTS[self.form](value, expected_parts(seen).get(self.name), seen.case)

    def closeness_in(self, seen: Observation) -> Closeness:
        """Return how close this part of a result is."""
        value = self.value_in(seen)
        if value is None:
            return Closeness.WRONG_FORM
        return closeness(expected_parts(seen)[self.name], value, seen.case)


def pieces_of(value: Any) -> list[Any]:
    """Return the items of a short tuple, list or dict."""
    if isinstance(value, dict):
        value = list(value.values())
    pieces = as_list(value) if isinstance(value, list | tuple) else None
    return pieces if pieces and len(pieces) <= MOST_PIECES else []


def expected_parts(seen: Observation) -> dict[str, Any]:
    """Return what the case expects, by part. A case that expects no value has none."""
    expected = seen.case.expected
    if isinstance(expected, Refusal | Acceptance):
        return {}
    return dict(expected) if _has_parts(expected) else {WHOLE: expected}


def _has_parts(expected: Any) -> bool:
    """Return whether it is a tuple, or a dict that does the job of one."""
    if not isinstance(expected, dict) or isinstance(expected, Parts):
        return isinstance(expected, Parts)
    return 0 < len(expected) <= MOST_PIECES and all(isinstance(key, str) for key in expected)


def asking_for(name: str, seen: Sequence[Observation]) -> list[Observation]:
    """Return the observations whose cases say what this part must be."""
    asking = []
    for observation in seen:
        if not isinstance(expected_parts(observation).get(name, Acceptance()), Acceptance):
            asking.append(observation)
    return asking


def find_parts(seen: Sequence[Observation]) -> list[Part]:
    """Return the place and form that fit best, for each part that is asked for."""
    positions: dict[str, int | None] = {}
    for observation in seen:
        for position, name in enumerate(expected_parts(observation)):
            positions.setdefault(name, None if name == WHOLE else position)
    return [_best_fit(Part(name, at, AS_ASKED), seen) for name, at in positions.items()]


def _best_fit(as_asked: Part, seen: Sequence[Observation]) -> Part:
    returned = [o for o in asking_for(as_asked.name, seen) if o.outcome.returned]
    sample = returned[:: len(returned) // SAMPLE + 1]

    def fit(part: Part) -> int:
        return sum(part.closeness_in(observation) for observation in sample)

    if fit(as_asked) == Closeness.RIGHT * len(sample):
        return as_asked
    most_pieces = max(len(pieces_of(observation.outcome.value)) for observation in sample)
    candidates = []
    for position in dict.fromkeys([as_asked.position, None, *range(most_pieces)]):
        for form in RECASTS:
            candidates.append(Part(as_asked.name, position, form))
    best = max(candidates, key=fit)
    # Among so many, one is a little better by luck. It must gain a step in every other case.
    return best if fit(best) - fit(as_asked) >= len(sample) / 2 else as_asked


def wrong_format(parts: Sequence[Part], seen: Sequence[Observation]) -> list[str]:
    """Return a phrase for each way in which these parts do not come back as they were asked for."""
    phrases = [f"{part.name} comes back {part.form}" for part in parts if part.form != AS_ASKED]
    for observation in seen:
        names, value = list(expected_parts(observation)), observation.outcome.value
        placed = [part for part in parts if part.position is not None and part.name in names]
        pieces = pieces_of(value)
        if not placed or not pieces:
            continue
        if names != [WHOLE] and not isinstance(observation.case.expected, Parts):
            if not isinstance(value, dict) or not set(names).issuperset(value):
                phrases.append("the parts do not come back under the keys that are asked for")
            break
        if len(pieces) > len(names) or names == [WHOLE]:
            phrases.append("more comes back than was asked for")
        elif isinstance(value, dict):
            phrases.append("the parts come back as a dict, in place of a tuple")
        elif _are_out_of_order(placed, names, len(pieces)):
            phrases.append("the parts come back in another order")
        break
    return phrases


def _are_out_of_order(placed: Sequence[Part], names: list[str], length: int) -> bool:
    positions = [part.position or 0 for part in placed]
    if length < len(names):  # one that is left out moves the later ones up
        return positions != sorted(positions)
    return positions != [names.index(part.name) for part in placed]


def recast(seen: Observation, parts: Sequence[Part]) -> Observation:
    """Return the observation as it would be with the result in the form that is asked for."""
    names = expected_parts(seen)
    if not names or not seen.outcome.returned:
        return seen
    values = tuple(part.value_in(seen) for part in parts if part.name in names)
    value: Any = values
    if WHOLE in names:
        value = values[0]
    elif not isinstance(seen.case.expected, Parts):
        value = {part.name: part.value_in(seen) for part in parts if part.name in names}
    return Observation(seen.case, seen.outcome._replace(value=value))
