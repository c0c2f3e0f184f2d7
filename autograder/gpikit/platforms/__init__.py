"""Other ways to reach the one judge: Gradescope, Otter and pytest."""
