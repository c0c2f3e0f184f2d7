"""For each assignment, a module whose MISTAKES are departures from the model answer."""
