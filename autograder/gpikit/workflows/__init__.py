"""What the commands do, step by step, with nothing printed."""
