"""Exact and modified policy iteration."""
