"""Short stories, each of which ends in a doubt. There is at least one for each kind of wait."""

from . import on_free_days, on_marks, on_results, on_time, on_work
from .episode import EPISODES, Mixing

__all__ = ["EPISODES", "Mixing", "on_free_days", "on_marks", "on_results", "on_time", "on_work"]
