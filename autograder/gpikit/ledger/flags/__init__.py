"""What a person should know of each student, and the questions on which a total waits."""
