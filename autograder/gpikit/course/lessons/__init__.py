"""From an assignment's lesson.md to its notebook."""
