"""Runs the public checks and draws the lesson's figures. It holds no answers."""

from .handout import helper_files, on_colab, saved_notebook

__all__ = ["helper_files", "on_colab", "saved_notebook"]
