"""An assignment with all its questions and answers, as its folders have it."""
