"""What students see of the assignment on learning from experience."""
