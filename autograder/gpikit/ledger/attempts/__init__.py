"""The attempts: what was handed in, what the judge found in it, and which one counts."""
