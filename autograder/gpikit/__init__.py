"""Builds handouts, and grades what students hand in. It knows nothing about MDPs."""

__version__ = "0.4.0"
DEFAULT_ASSIGNMENT = "policy-iteration"
