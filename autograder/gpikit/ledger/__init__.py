"""What the course has recorded, and what follows from it.

`facts` and `database` say what is stored. `replay` turns that into `Grades`, and reads nothing
else but the settings.
"""
