"""Credit for what is right in a function that fails its checks."""
