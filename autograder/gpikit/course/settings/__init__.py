"""course.toml: what it may hold, reading it and writing it."""
