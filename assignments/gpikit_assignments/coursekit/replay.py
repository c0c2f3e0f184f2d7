"""Finding out what the algorithm makes of a student's own experience.

The model answer is run again with the student's actions in place of its own draws. Its result must
be theirs, and their actions must fit the chances with which it would have drawn.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .cases import Acceptance, Case, Chances, Followed, Replayed, Tabulated
from .chance import as_chances, objection_to_choices, possible
from .compare import difference
from .expecting import held_against
from .experience import MOST_STEPS, RESET, Recorded, recording
from .outcome import Outcome, defined_by, names_defined_by, printable

CHANCES_OF = "chances_of_"
MOST_WAYS = 256  # for the draws that a record does not show
MOST_FOR_A_MISTAKE = 128
NOT_TOLD_APART = "too many episodes were cut short to tell which actions were drawn after them"
Namespace = MutableMapping[str, Any]
Pick = Callable[[Sequence[int]], int]  # chooses one of the actions that are possible


class _DepartedError(BaseException):
    """The record is not one that the algorithm could have left."""


class Replay(NamedTuple):
    """What one program makes of one record."""

    result: Any
    departure: str = ""  # why it could not be followed to its end
    actions: Sequence[int] = ()  # that it would have drawn
    chances: Sequence[Chances] = ()  # of each of those
    record: Sequence[int] = ()
    unseen: Mapping[int, int] = {}  # the options of each draw that no step took up, by its number
    repeats: Sequence[int] = ()  # for each of the actions, that at its step of the episode before

    @property
    def objection(self) -> str:
        """Why the record is not that of this program, if it is not."""
        return self.departure or objection_to_choices(self.actions, self.chances, self.repeats)


class _Witness(Recorded):
    """The environment in a replay. With no record, any possible action can be taken."""

    def __init__(self, env: Any, seed: int, record: Sequence[int] | None, picks: "_Picks") -> None:
        super().__init__(env, seed)
        self._record = record
        self._picks = picks
        self._pending: Chances | None = None  # of the last draw, until a step is taken
        self._is_terminated = False
        self._draws = 0
        self.unseen: dict[int, int] = {}
        self.drawn: list[int] = []
        self.chances: list[Chances] = []
        self.repeats: list[int] = []
        self._last_at: dict[int, int] = {}  # the latest action, by its step in an episode

    def draw(self, chances: Chances) -> int:
        """Return the action that the student took next."""
        self._draws += 1
        if self._pending:
            self.unseen[self._draws - 1] = len(possible(self._pending))
        if self._is_over or self._draws in self._picks.unseen:
            # This action is never taken, so no record shows it.
            self._pending = None
            self.unseen[self._draws] = len(possible(chances))
            has_ended = self._is_over and self._is_terminated
            pick = self._picks.after_the_end if has_ended else self._picks.after_a_cut
            return pick(possible(chances))
        self._pending = chances
        if self._record is None:
            return self._picks.in_an_episode(chances)
        action = self._next_in_the_record()
        if not 0 <= action < len(chances.chances):
            raise _DepartedError(f"Your code took {action}, which is no action.")
        return action

    def _next_in_the_record(self) -> int:
        assert self._record is not None
        place = len(self._actions)
        begins_another = self._episodes > 0 and not self._steps
        if begins_another and place < len(self._record) and self._record[place] != RESET:
            raise _DepartedError(f"Your code went on with episode {self._episodes} for too long.")
        place += begins_another
        if place < len(self._record) and self._record[place] != RESET:
            return self._record[place]
        if not self._record:
            raise _DepartedError("Your code took no step in the environment that it was given.")
        if begins_another:
            raise _DepartedError(f"Your code stopped too soon, after {_count(self._episodes)}.")
        where = f"episode {self._episodes} after {_count(self._steps, 'step')}"
        raise _DepartedError(f"Your code left {where}, when it should have gone on.")

    def _before_a_step(self, action: int) -> None:
        if self._record is not None and action != self._next_in_the_record():
            taken = f"action {self._next_in_the_record()} in step {self._steps + 1} of an episode"
            raise _DepartedError(f"Your code took {taken}, where {action} is called for.")
        if self._pending:
            self.drawn.append(action)
            self.chances.append(self._pending)
            self.repeats.append(self._last_at.get(self._steps, -1))
            self._last_at[self._steps] = action
            self._pending = None

    def step(self, action: Any) -> Any:
        outcome = super().step(action)
        self._is_terminated = bool(outcome[2])
        return outcome


def _count(number: int, noun: str = "episode") -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _first(options: Sequence[int]) -> int:
    return options[0]


def _last(options: Sequence[int]) -> int:
    return options[-1]


class _Picks(NamedTuple):
    """How each kind of draw is settled where no record settles it."""

    after_a_cut: Pick
    after_the_end: Pick = _first  # no right algorithm uses that action
    in_an_episode: Callable[[Chances], int] = lambda chances: possible(chances)[0]
    unseen: Collection[int] = ()  # draws that another one follows. They count as after a cut.


def _replay(
    namespace: Namespace, chances: str, case: Case, record: Sequence[int] | None, picks: _Picks
) -> Replay:
    """Run a case with the helpers that draw replaced. `chances` is the source that names those."""
    with recording(functools.partial(_Witness, record=record, picks=picks)) as present:

        def draw(chances_of: Callable[..., Any], *given: Any, **named: Any) -> int:
            assert isinstance(present.env, _Witness)
            return present.env.draw(as_chances(chances_of(*given, **named)))

        helpers = {}
        for name, function in names_defined_by(chances).items():
            if name.startswith(CHANCES_OF):
                helpers[name.removeprefix(CHANCES_OF)] = functools.partial(draw, function)
        try:
            with _replaced(namespace, helpers):
                arguments = [
                    np.copy(x) if isinstance(x, np.ndarray) else x for x in case.values or ()
                ]
                result = defined_by(case.call, "call")(namespace[case.name], *arguments)
        except _DepartedError as error:
            return Replay(None, str(error))
    witness = present.env
    assert isinstance(witness, _Witness)
    if record is not None and len(witness._actions) < len(record):
        return Replay(None, "Your code took more steps, or more episodes, than it should have.")
    return Replay(
        result,
        actions=witness.drawn,
        chances=witness.chances,
        record=witness._actions,
        unseen=witness.unseen,
        repeats=witness.repeats,
    )


@contextlib.contextmanager
def _replaced(namespace: Namespace, helpers: dict[str, Any]) -> Iterator[None]:
    before = {name: namespace[name] for name in helpers if name in namespace}
    namespace.update({name: helpers[name] for name in before})
    try:
        yield
    finally:
        namespace.update(before)


def _every_way(run: Callable[[Pick], Replay]) -> Iterator[Replay]:
    """Yield what `run` gives for each way in which its picks can go, the likeliest first."""
    path: list[int] = []  # the place of each pick among its options
    while True:
        counts: list[int] = []

        def pick(options: Sequence[int], path: list[int] = path, counts: list[int] = counts) -> int:
            if len(counts) == len(path):
                path.append(0)
            counts.append(len(options))
            return options[path[len(counts) - 1]]

        yield run(pick)
        while path and path[-1] + 1 == counts[len(path) - 1]:
            path.pop()
        if not path:
            return
        path[-1] += 1


def ways_to_follow(
    namespace: Namespace, chances: str, case: Case, record: Sequence[int]
) -> Iterator[Replay]:
    """Yield the replay of a record for each way in which the draws that it does not show can go."""
    return _every_way(lambda pick: _replay(namespace, chances, case, record, _Picks(pick)))


def every_run(namespace: Namespace, chances: str, case: Case) -> Iterator[Replay]:
    """Yield each run that right code could make of a case."""

    def run_with(pick: Pick) -> Replay:
        picks = _Picks(pick, in_an_episode=lambda stated: pick(possible(stated)))
        return _replay(namespace, chances, case, None, picks)

    return _every_way(run_with)


def run_by_luck(case: Case, rng: np.random.Generator, tie: int) -> Any:
    """Return the result of right code that gives each tie to the action at this place."""

    def draw(stated: Chances) -> int:
        action = int(rng.choice(len(stated.chances), p=stated.chances))
        if action not in stated.tied:
            return action
        explores = stated.floor * len(stated.tied) / sum(stated.chances[a] for a in stated.tied)
        return int(rng.choice(stated.tied)) if rng.random() < explores else stated.tied[tie]

    model, picks = names_defined_by(case.expected.model), _Picks(_first, in_an_episode=draw)
    return _replay(model, case.expected.chances, case, None, picks).result


def possible_replays(
    namespace: Namespace, chances: str, case: Case, record: Sequence[int]
) -> list[Replay] | None:
    """Return all that a mistaken program could make of a record, or None if that is too much."""
    first = _replay(namespace, chances, case, record, _Picks(_first))
    ways = math.prod(first.unseen.values())
    if ways == 1 or first.departure:
        return [first]

    def replay_with(pick: Pick) -> Replay:
        picks = _Picks(pick, after_the_end=pick, unseen=first.unseen)
        return _replay(namespace, chances, case, record, picks)

    if ways <= MOST_FOR_A_MISTAKE:
        # Where an unseen draw changes what is tied later, there may be more ways than it seemed.
        replays = list(itertools.islice(_every_way(replay_with), MOST_FOR_A_MISTAKE + 1))
        return replays if len(replays) <= MOST_FOR_A_MISTAKE else None
    one, other = replay_with(_first), replay_with(_last)
    return [one] if _fits(held_against(one.result), other.result, case) else None


def followed(case: Case, outcome: Outcome) -> Followed:
    """Return the case with what is expected of the experience that this outcome records."""
    record, shown = _sound(outcome.record)
    if isinstance(case.expected, Tabulated):
        expected, objection = _by_the_table(case, case.expected, record, outcome.value)
    else:
        expected, objection = _by_replay(case, case.expected, record, outcome.value)
    return following(case, record, expected, objection, shown)


def following(
    case: Case, record: Sequence[int], expected: Any, objection: str, shown: Sequence[str] = ()
) -> Followed:
    """Return a case as it stands once its experience is known."""
    return Followed(
        *(case.label, case.name, case.arguments, expected, case.tolerance, case.letters, case.call),
        asked=case,
        record=tuple(record),
        objection=objection,
        steps=tuple(shown),
    )


def _sound(record: Sequence[Any]) -> tuple[list[int], list[str]]:
    """Return the parts of a record, which comes from a student's process, if they are sound."""
    match record:
        case [list(actions), list(shown)] if len(actions) <= MOST_STEPS + 1:
            if all(type(action) is int and RESET <= action < MOST_STEPS for action in actions):
                return actions, [printable(str(line)) for line in shown[:20]]
    return [], []


def _fits(expected: Any, result: Any, case: Case) -> bool:
    return difference(expected, result, case.tolerance, "") is None


def _by_the_table(case: Case, table: Tabulated, record: list[int], result: Any) -> tuple[Any, str]:
    results = [expected for its_record, expected in table.rows if list(its_record) == record]
    if results:
        return next((each for each in results if _fits(each, result, case)), results[0]), ""
    if not record:
        return Acceptance(), "Your code took no step in the environment that it was given."
    endings = {_outline(its_record) for its_record, _ in table.rows}
    if _outline(record) not in endings:
        return Acceptance(), "Your code takes more or fewer steps, or episodes, than it should."
    return Acceptance(), "Your code took an action that the policy never takes there."


def _outline(record: Sequence[int]) -> tuple[bool, ...]:
    return tuple(action == RESET for action in record)


def _by_replay(case: Case, replayed: Replayed, record: list[int], result: Any) -> tuple[Any, str]:
    ways = ways_to_follow(names_defined_by(replayed.model), replayed.chances, case, record)
    verdicts = []
    try:
        for replay in itertools.islice(ways, MOST_WAYS):
            if replay.departure:
                verdicts.append((Acceptance(), replay.departure))
                break
            expected = held_against(replay.result)
            if not _fits(expected, result, case):
                verdicts.append((expected, ""))
                continue
            objection = replay.objection
            if not objection:
                return expected, ""
            verdicts.insert(0, (expected, objection))
    except Exception:  # such as from an action that the environment does not have
        return Acceptance(), "The actions of your code cannot be taken again."
    if len(verdicts) == MOST_WAYS:
        return Acceptance(), NOT_TOLD_APART
    return verdicts[0]
