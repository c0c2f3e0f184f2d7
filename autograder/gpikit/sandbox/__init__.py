"""Running code that cannot be trusted. Nothing here knows of questions or answers."""
