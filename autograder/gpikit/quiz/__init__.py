"""The supervised quiz that follows a homework: its exercises, papers and banks."""
