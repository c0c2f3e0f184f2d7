"""An assignment as one course sets it: the settings, the lesson and the problems."""
