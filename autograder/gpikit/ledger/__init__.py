"""What the course has recorded, and which of it counts."""
