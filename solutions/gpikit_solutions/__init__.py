"""The questions and problems of the built-in assignments, in the form that instructors use."""
