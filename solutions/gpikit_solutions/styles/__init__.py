"""For each assignment, a module whose STYLES are other right ways to write it."""
