"""The assignments: a folder for each, and `coursekit`, the part that ships to students."""
