"""Model answers, known mistakes and correct styles. For staff only."""
