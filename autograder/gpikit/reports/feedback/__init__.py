"""What each student is told, and how it reaches them."""
