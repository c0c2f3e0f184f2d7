"""The answers to the assignment on learning from experience."""
