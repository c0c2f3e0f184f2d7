"""The page and the sheet in which people give marks."""
