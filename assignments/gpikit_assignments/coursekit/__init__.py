"""Runs the public checks and draws the lesson's figures. It holds no answers."""

from .grader import Grader
from .problems import own_problem

__all__ = ["Grader", "own_problem"]
