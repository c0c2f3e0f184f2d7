"""The files that an assignment is written in. The kit's own are read as an instructor's are."""
