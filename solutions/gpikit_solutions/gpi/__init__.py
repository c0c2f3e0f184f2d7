"""Generalized policy iteration, from dynamic programming to learning."""
