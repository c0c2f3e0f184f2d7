"""The pages, tables and lists about a whole class."""
