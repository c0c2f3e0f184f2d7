"""Holding random choices against their chances, and an estimate against a value.

Right code fails one such comparison with a chance below FALSE_ALARM, however it draws.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .cases import Chances, Within

FALSE_ALARM = 1e-9
TIE = 1e-4  # Values this near may be tied for a right program, such as one that uses `np.isclose`.
# How much likelier, in log odds, a wrong program might make an event. Each is one bet against it.
TILTS = np.array([-2.4, -1.2, -0.6, -0.3, -0.15, 0.15, 0.3, 0.6, 1.2, 2.4])
DOUBTS = np.array([20, 400])  # how many counts it takes to outweigh the stated chances
MOST_WATCHED = 12  # actions, each of which is watched for itself
UNLIKELY = "These choices are not the policy's."
FEWEST_SAMPLES = 200
FEWEST_RUNS = 20
SIX_SIGMA = 6.2  # a normal variable is so many deviations off with a chance below FALSE_ALARM


def epsilon_greedy_chances(values: Any, epsilon: float, ties: str = "any") -> Chances:
    """Return the chances of acting at random with chance epsilon, and otherwise greedily.

    Ties may be broken in "any" way, or must be "uniform", or go to the "first" action.
    """
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    best = max(values)
    gap = TIE * (1 + abs(best)) if math.isfinite(best) else 0
    near = [action for action, value in enumerate(values) if value >= best - gap]
    greedy = [action for action in near if values[action] == best]
    if ties not in ("any", "uniform", "first"):
        raise ValueError(f'ties must be "any", "uniform" or "first", not {ties!r}')
    if ties == "first":
        greedy = greedy[:1]

    chances = [epsilon / len(values)] * len(values)
    for action in greedy:
        chances[action] += (1 - epsilon) / len(greedy)
    # Where rounding could decide what is tied, no rule for ties can be held against anyone.
    is_clear = all(values[action] == best for action in near)
    is_free = len(near) > 1 and (ties == "any" or not is_clear)
    return Chances(chances, tied=near, floor=epsilon / len(values)) if is_free else Chances(chances)


def as_chances(stated: Any) -> Chances:
    """Return chances that were given as a list or an array, or raise ValueError."""
    found = stated if isinstance(stated, Chances) else Chances(np.asarray(stated, float).tolist())
    if min(found.chances) < 0 or abs(sum(found.chances) - 1) > 1e-6:
        raise ValueError(f"{found.chances!r:.60} are no chances that sum to 1")
    return found


def possible(chances: Chances) -> list[int]:
    """Return the actions that right code may take, the likeliest first."""
    actions = range(len(chances.chances))
    allowed = [each for each in actions if chances.chances[each] > 0 or each in chances.tied]
    return sorted(allowed, key=lambda action: -chances.chances[action])


def objection_to_choices(
    actions: Sequence[int], policy: Sequence[Chances], repeats: Sequence[int] = ()
) -> str:
    """Return why these actions were not drawn with these chances, or nothing if they may be.

    `repeats` has, for each choice, the action at that step of the episode before, or else -1.

    For each of some events, we bet that it is more or less likely than it should be. A fair bet's
    winnings reach 1 / FALSE_ALARM with a chance below FALSE_ALARM, even though each choice depends
    on the earlier ones (Ville's inequality). So does the mean of all the bets.
    """
    surprise = 0.0
    for step, (action, each) in enumerate(zip(actions, policy, strict=True)):
        alike = each.tied if action in each.tied else [action]
        chance = sum(each.chances[one] for one in alike) if 0 <= action < len(each.chances) else 0
        if chance <= 0:
            return f"{UNLIKELY} In choice {step + 1} you took action {action}, which has no chance."
        surprise -= math.log(chance - each.floor * (len(alike) - 1))
    enough = -math.log(FALSE_ALARM)
    if surprise < enough:
        return ""  # no bet wins more than one on these very choices would

    width = max(len(each.chances) for each in policy)
    chances, tied = np.zeros((len(policy), width)), np.zeros((len(policy), width), dtype=bool)
    for step, each in enumerate(policy):
        chances[step, : len(each.chances)] = each.chances
        if each.tied:
            tied[step, list(each.tied)] = True
    taken = np.asarray(actions)[:, None] == np.arange(width)

    bets = [_Bet(name, event, chances) for name, event in _events(chances, tied, taken).items()]
    if len(repeats):
        # Code that seeds itself in each episode plays each one like the last.
        is_a_repeat = (np.asarray(repeats)[:, None] == np.arange(width)) & ~tied
        bets.append(_Bet("The same action as in the episode before", is_a_repeat, chances))
    floors = tied * np.array([each.floor for each in policy])[:, None]
    for action in range(min(width, MOST_WATCHED)):
        # A tied action may be taken more often than its floor, so we only bet that it is rarer.
        is_it = tied & (np.arange(width) == action)
        bets.append(_Bet(f"Among ties, action {action}", is_it, floors, TILTS[TILTS < 0]))

    winnings = [_log_winnings(bet, taken) for bet in bets]
    on_patterns = _log_winnings_on_patterns(np.asarray(actions), chances, tied)
    everything = [*winnings, *on_patterns.values()]
    of_the_mean = np.logaddexp.reduce(everything, axis=0) - math.log(len(everything))
    if of_the_mean.max() < enough:
        return ""
    # Some bet has won at least as much as their mean. The plainest such event is told.
    for bet, won in zip(bets, winnings, strict=True):
        if won.max() >= enough:
            return _in_words(bet, taken, int(won.argmax()) + 1)
    words = next(words for words, won in on_patterns.items() if won.max() >= enough)
    return f"{UNLIKELY} {words}\nLuck does not explain it."


def _log_winnings_on_patterns(
    actions: np.ndarray, chances: np.ndarray, tied: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the winnings of bets that like situations lead to like actions, by what they show.

    Each forecasts the action from its chance and from the counts so far. These find a small bias
    that is spread over many actions, and actions that go round in a cycle.
    """
    is_free = np.asarray(tied.any(axis=1))  # no bet is made there
    width = chances.shape[1]
    numbers: dict[bytes, int] = {}
    kinds = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in chances])
    kinds[is_free] = len(numbers)
    situations = {
        "Some actions were taken more often than their chances allow.": kinds,
        "Each action follows too closely from the one before.": (
            kinds * width + np.append(0, actions[:-1])
        ),
    }
    chance = np.where(is_free, 1, chances[np.arange(len(actions)), actions])[:, None]
    found = {}
    for words, situation in situations.items():
        met, met_with_it = _times_before(situation), _times_before(situation * width + actions)
        forecast = (met_with_it[:, None] + DOUBTS * chance) / (met[:, None] + DOUBTS)
        gains = np.where(is_free[:, None], 0, np.log(forecast / chance))
        found[words] = np.logaddexp.reduce(gains.cumsum(axis=0), axis=1) - math.log(len(DOUBTS))
    return found


def _times_before(numbers: np.ndarray) -> np.ndarray:
    """Return, for each of the numbers, how often it has come up before."""
    order = np.argsort(numbers, kind="stable")
    in_order = numbers[order]
    times = np.empty(len(numbers))
    times[order] = np.arange(len(numbers)) - np.searchsorted(in_order, in_order)
    return times


class _Bet(NamedTuple):
    """Bets on one event. The arrays have a row for each step, and a column for each action."""

    name: str
    event: np.ndarray
    chances: np.ndarray
    tilts: np.ndarray = TILTS


def _events(chances: np.ndarray, tied: np.ndarray, taken: np.ndarray) -> dict[str, np.ndarray]:
    """Return events by their names. Each says, step by step, which actions belong to it.

    None has only a part of the actions that are tied, so no way of breaking ties is at fault.
    """
    is_likeliest = chances >= chances.max(axis=1, keepdims=True) - 1e-12
    is_likeliest |= tied & (is_likeliest & tied).any(axis=1, keepdims=True)
    events = {"The likeliest action": is_likeliest}
    for action in range(min(chances.shape[1], MOST_WATCHED)):
        events[f"Action {action}"] = (np.arange(chances.shape[1]) == action) & ~tied
    # Code that explores by a timetable, or seeds itself again and again, has the right totals.
    follows_a_surprise = np.append(False, ~(taken & is_likeliest).any(axis=1)[:-1])
    events["After an unlikely action, the likeliest"] = is_likeliest & follows_a_surprise[:, None]
    return events


def _log_winnings(bet: _Bet, taken: np.ndarray) -> np.ndarray:
    """Return, after each step, the logarithm of the mean winnings of all bets on one event."""
    if not bet.event.any():
        return np.zeros(len(taken))
    chance = (bet.chances * bet.event).sum(axis=1, keepdims=True).clip(0, 1)
    happened = (taken & bet.event).any(axis=1, keepdims=True)
    gains = bet.tilts * happened - np.log1p(chance * np.expm1(bet.tilts))
    totals = gains.cumsum(axis=0)
    highest = totals.max(axis=1)
    mean: np.ndarray = highest + np.log(np.exp(totals - highest[:, None]).mean(axis=1))
    return mean


def _in_words(bet: _Bet, taken: np.ndarray, steps: int) -> str:
    name, event, chances, _ = bet
    chance = (chances * event).sum(axis=1)[:steps]
    is_open = event[:steps].any(axis=1) & (chance < 1 - 1e-12)
    share = (taken & event).any(axis=1)[:steps][is_open].mean()
    due = chance[is_open].mean()
    return (
        f"{UNLIKELY} {name} was taken too {'often' if share > due else 'seldom'}.\n"
        f"That is {share:.0%} of {is_open.sum()} choices, where about {due:.0%} are expected. "
        "Luck does not explain it."
    )


def as_choices(result: Any) -> list[int] | None:
    """Return a result as a list of actions, if it is one."""
    try:
        numbers = np.asarray(result, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None
    if numbers.ndim != 1 or not numbers.size or not (np.abs(numbers) < 1e9).all():
        return None
    return numbers.astype(int).tolist() if (numbers == numbers.round()).all() else None


def objection_to_draws(result: Any, chances: Chances) -> str:
    """Return why a list of results was not drawn with these chances, or nothing if it may be."""
    actions = as_choices(result)
    if actions is None:
        return "Each result should be one whole number."
    if len(actions) < chances.draws:
        return f"There should be {chances.draws} results, and there are {len(actions)}."
    return objection_to_choices(actions, [chances] * len(actions))


def assert_drawn_from(draws: Any, chances: Any) -> None:
    """Raise AssertionError unless these numbers, from 0, may be draws with these chances."""
    objection = objection_to_draws(draws, as_chances(chances))
    if objection:
        raise AssertionError(objection)


def estimate(outcomes: Any, runs: int, chances: Any = None) -> Within:
    """Return what a right mean of so many independent runs must come to.

    `outcomes` are what one run can give, with their `chances`. Without those, they are many runs of
    the staff's own, whose luck is allowed for too. An outcome may be an array.
    """
    outcomes = np.asarray(outcomes, dtype=float)
    is_a_sample = chances is None
    fewest = max(FEWEST_SAMPLES, runs)  # with fewer, the staff's own luck would widen the margin
    if is_a_sample and (len(outcomes) < fewest or runs < FEWEST_RUNS):
        wanted = f"{fewest} runs of yours, and {FEWEST_RUNS} of the student's"
        raise ValueError(f"an estimate needs at least {wanted}")
    stated = np.full(len(outcomes), 1 / len(outcomes)) if is_a_sample else chances
    weights = np.array(as_chances(stated).chances)

    columns = outcomes.reshape(len(outcomes), -1).T
    means = columns @ weights
    # Each entry may be too high or too low, and each of the two means may be unlucky.
    surprise = math.log(4 * len(columns) / FALSE_ALARM)
    margins = []
    for errors in columns - means[:, None]:
        margin = _margin(errors, weights, runs, surprise)
        if is_a_sample:
            # A sample understates its own tails, so the margin is never below a normal variable's.
            margin = max(margin, SIX_SIGMA * errors.std() / math.sqrt(runs))
            margin = math.hypot(margin, _margin(errors, weights, len(outcomes), surprise))
        margins.append(margin)
    shape = outcomes.shape[1:]
    return Within(means.reshape(shape), np.reshape(margins, shape))


def _margin(errors: np.ndarray, weights: np.ndarray, runs: int, surprise: float) -> float:
    """Return how far a mean of runs is off with a chance of exp(-surprise), by Chernoff's bound."""
    errors, weights = errors[weights > 0], weights[weights > 0]
    spread = math.sqrt(weights @ errors**2)
    if not spread:
        return 0.0
    rates = math.sqrt(2 * surprise / runs) / spread * np.geomspace(0.03, 3, 40)
    margins = []
    for side in (errors, -errors):
        log_moments = np.logaddexp.reduce(np.outer(rates, side) + np.log(weights), axis=1)
        margins.append(((log_moments + surprise / runs) / rates).min())
    return float(max(margins))
