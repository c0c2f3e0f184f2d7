"""The side on which student code runs. Nothing here may import an answer."""
