"""What students see of the assignment on three textbook problems."""
