"""What the course has recorded, and what follows from it.

`storage` says what is stored. `replay` turns that into `Grades`, and reads nothing else but the
settings. Its steps are in `students`, `attempts`, `marks`, `lateness` and `flags`.
"""
