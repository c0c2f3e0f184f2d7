"""Blackjack with an endless deck, worked out exactly."""

import functools

import numpy as np

CARDS = {card: 4 / 13 if card == 10 else 1 / 13 for card in range(1, 11)}
BUST = 22


def _counted(points: int, has_an_ace: bool) -> int:
    """Return the total of a hand whose points count each ace as 1."""
    return points + 10 if has_an_ace and points <= 11 else points


@functools.cache
def _final_totals(points: int, has_an_ace: bool, threshold: int) -> np.ndarray:
    """Return the chance of each total from 0 to BUST, for one who sticks on the threshold."""
    total = _counted(points, has_an_ace)
    if total >= threshold:
        return np.asarray(np.identity(BUST + 1)[min(total, BUST)])
    chances = np.zeros(BUST + 1)
    for card, chance in CARDS.items():
        chances += chance * _final_totals(points + card, has_an_ace or card == 1, threshold)
    return chances


def chances_of_a_hand(total: int, usable_ace: bool, shown: int, threshold: int) -> np.ndarray:
    """Return the chances of losing, of drawing and of winning."""
    ours = _final_totals(total - 10 * usable_ace, usable_ace, threshold)
    dealers = _final_totals(shown, shown == 1, 17)
    both = np.outer(ours[:BUST], dealers[:BUST])
    draw = np.trace(both)
    win = np.tril(both, -1).sum() + ours[:BUST].sum() * dealers[BUST]
    return np.array([1 - win - draw, draw, win])


def value_of_a_hand(total: int, usable_ace: bool, shown: int, threshold: int) -> float:
    """Return the mean reward."""
    lose, _, win = chances_of_a_hand(total, usable_ace, shown, threshold)
    return float(win - lose)
