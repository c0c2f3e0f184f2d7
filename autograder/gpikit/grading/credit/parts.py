"""Finding each part that a function should return among the things that it does return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gpikit_assignments.coursekit.cases import Acceptance, Parts, Refusal
from gpikit_assignments.coursekit.compare import as_list
from gpikit_assignments.coursekit.diagnose import Observation

from ...common.unique import unique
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
        if not seen.outcome.returned:
            return None
        value = seen.outcome.value
        if isinstance(value, dict) and self.name in value:
            value = value[self.name]
        elif self.position is not None:
            pieces = pieces_of(value)
            if self.position >= len(pieces):
                return None
            value = pieces[self.position]
        if value is None:
            return None
        expected = expected_parts(seen).get(self.name)
        return RECASTS[self.form](value, expected, seen.case)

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
    if not isinstance(value, list | tuple):
        return []
    pieces = as_list(value)
    if not pieces or len(pieces) > MOST_PIECES:
        return []
    return pieces


def expected_parts(seen: Observation) -> dict[str, Any]:
    """Return what the case expects, by part. A case that expects no value has none."""
    expected = seen.case.expected
    if isinstance(expected, Refusal | Acceptance):
        return {}
    if _has_parts(expected):
        return dict(expected)
    return {WHOLE: expected}


def _has_parts(expected: Any) -> bool:
    """Return whether it is a tuple, or a dict that does the job of one."""
    if isinstance(expected, Parts):
        return True
    if not isinstance(expected, dict):
        return False
    return 0 < len(expected) <= MOST_PIECES and all(isinstance(key, str) for key in expected)


def asking_for(name: str, seen: Sequence[Observation]) -> list[Observation]:
    """Return the observations whose cases say what this part must be."""
    asking = []
    for observation in seen:
        expected = expected_parts(observation)
        if name in expected and not isinstance(expected[name], Acceptance):
            asking.append(observation)
    return asking


def find_parts(seen: Sequence[Observation]) -> list[Part]:
    """Return the place and form that fit best, for each part that is asked for."""
    return [_best_fit(part, seen) for part in parts_as_asked(seen).values()]


def parts_as_asked(seen: Sequence[Observation]) -> dict[str, Part]:
    """Return each part in the place and the form that the cases ask for, by its name."""
    as_asked: dict[str, Part] = {}
    for observation in seen:
        for index, name in enumerate(expected_parts(observation)):
            position = None if name == WHOLE else index
            as_asked.setdefault(name, Part(name, position, AS_ASKED))
    return as_asked


def _best_fit(as_asked: Part, seen: Sequence[Observation]) -> Part:
    """Return the part as it was asked for, or in another place or form that fits much better."""
    asking = asking_for(as_asked.name, seen)
    returned = [observation for observation in asking if observation.outcome.returned]
    stride = len(returned) // SAMPLE + 1
    sample = returned[::stride]

    def fit(part: Part) -> int:
        return sum(part.closeness_in(observation) for observation in sample)

    if fit(as_asked) == Closeness.RIGHT * len(sample):
        return as_asked
    most_pieces = max(len(pieces_of(observation.outcome.value)) for observation in sample)
    candidates = []
    positions = [as_asked.position, None, *range(most_pieces)]
    for position in unique(positions):
        for form in RECASTS:
            candidates.append(Part(as_asked.name, position, form))
    best = max(candidates, key=fit)
    # Among so many, one is a little better by luck. It must gain a step in every other case.
    if fit(best) - fit(as_asked) >= len(sample) / 2:
        return best
    return as_asked


def wrong_format(parts: Sequence[Part], seen: Sequence[Observation]) -> list[str]:
    """Return a phrase for each way in which these parts do not come back as they were asked for."""
    phrases = [f"{part.name} comes back {part.form}" for part in parts if part.form != AS_ASKED]
    # The first result that has pieces shows how they are laid out.
    for observation in seen:
        names = expected_parts(observation)
        placed = [part for part in parts if part.position is not None and part.name in names]
        if placed and pieces_of(observation.outcome.value):
            phrase = _wrong_layout(placed, observation)
            if phrase:
                phrases.append(phrase)
            break
    return phrases


def _wrong_layout(placed: Sequence[Part], seen: Observation) -> str:
    """Return what is wrong with how the pieces of this result are laid out, if anything is."""
    names = list(expected_parts(seen))
    value = seen.outcome.value
    length = len(pieces_of(value))
    is_one_part = names == [WHOLE]
    wants_a_dict = not is_one_part and not isinstance(seen.case.expected, Parts)
    if wants_a_dict:
        if isinstance(value, dict) and set(names).issuperset(value):
            return ""
        return "the parts do not come back under the keys that are asked for"
    if is_one_part or length > len(names):
        return "more comes back than was asked for"
    if isinstance(value, dict):
        return "the parts come back as a dict, in place of a tuple"
    if _are_out_of_order(placed, names, length):
        return "the parts come back in another order"
    return ""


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
    values = {part.name: part.value_in(seen) for part in parts if part.name in names}
    value: Any
    if WHOLE in names:
        value = values[WHOLE]
    elif isinstance(seen.case.expected, Parts):
        value = tuple(values.values())
    else:
        value = values
    return Observation(seen.case, seen.outcome._replace(value=value))
