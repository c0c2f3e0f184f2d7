"""When work came, and what the late rule makes of that."""
