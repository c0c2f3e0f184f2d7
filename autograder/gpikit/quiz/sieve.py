"""Thinning out an item's variants, so that no blind strategy does well on those that are left.

Each paper is drawn by itself, so no paper can make up for another. Instead a sample shows which
strategies do well, and a variant that rewards those is kept less often.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..common.unique import unique
from .blind import MOST_GAIN, Gains
from .exercise import OUT_OF

AIM = 0.6 * MOST_GAIN  # lower than the limit, since a sample flatters the sieve that it shaped
THINNING = 0.7  # of the variants on which a strategy gains all marks, one step keeps this share
MOST_STEPS = 60
LEAST_KEPT = 0.1  # of all variants. With fewer, papers would be slow to draw, and much alike.


@dataclass(frozen=True)
class Sieve:
    """The strategies to thin out, each once for every step that it needs."""

    steps: list[str] = field(default_factory=list)
    best_strategy: str = ""  # on the variants that are kept
    gain: float = 0  # of that strategy

    def chance_to_keep(self, gains: Gains) -> float:
        """Return the chance that a variant with these gains is kept."""
        gained = sum(max(0, gains.get(strategy, 0)) for strategy in self.steps)
        return float(THINNING ** (gained / OUT_OF))


def sieve_for(sample: Sequence[Gains], places: Sequence[int]) -> Sieve:
    """Return the sieve for a sample. `places` says where each variant has its right choice."""
    strategies = unique(strategy for gains in sample for strategy in gains)
    table = np.array([[gains.get(strategy, 0.0) for gains in sample] for strategy in strategies])
    groups = np.unique(places, return_inverse=True)[1]
    kept = np.ones(len(sample))
    sieves: list[Sieve] = []
    steps: list[str] = []
    while len(steps) <= MOST_STEPS and kept.mean() >= LEAST_KEPT:
        # Whatever is kept, the right choice takes each place equally often.
        shares = kept / np.bincount(groups, kept)[groups] / (groups.max() + 1)
        mean_gains = (table @ shares).round(9)  # so that every machine breaks a tie alike
        best = int(mean_gains.argmax())
        sieves.append(Sieve(steps, strategies[best], float(mean_gains[best])))
        if mean_gains[best] <= AIM:
            break
        steps = [*steps, strategies[best]]
        kept *= THINNING ** (table[best].clip(min=0) / OUT_OF)
    return min(sieves, key=lambda sieve: sieve.gain)
