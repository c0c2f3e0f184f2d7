"""The problems that experiments are set on, and which student has which."""
