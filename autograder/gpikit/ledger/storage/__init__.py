"""The facts, and the file that holds them."""
