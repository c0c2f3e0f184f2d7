"""Builds handouts, and grades what students hand in. It knows nothing about MDPs."""

DEFAULT_ASSIGNMENT = "policy-iteration"
