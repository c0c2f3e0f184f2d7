"""Errors, files, tables, pages and processes."""
