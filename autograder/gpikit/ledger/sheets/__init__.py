"""Sheets of marks: reading them, and finding the marks in them that the ledger lacks."""
