"""What students see of the assignment on generalized policy iteration."""
