"""What students see of the assignment on exact and modified policy iteration."""
