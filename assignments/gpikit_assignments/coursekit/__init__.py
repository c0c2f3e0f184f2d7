"""Runs the public checks and draws the lesson's figures. It holds no answers."""

from .grader import Grader
from .handout import helper_files, on_colab, saved_notebook
from .problems import own_problem

__all__ = ["Grader", "helper_files", "on_colab", "own_problem", "saved_notebook"]
