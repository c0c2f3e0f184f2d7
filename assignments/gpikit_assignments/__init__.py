"""What students may see: a lesson and figures for each assignment, and `coursekit`."""
