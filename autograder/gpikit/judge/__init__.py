"""The side that holds the answers: it calls into workers, times them, and compares."""
