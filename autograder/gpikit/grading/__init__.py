"""From one student's code to verdicts."""
