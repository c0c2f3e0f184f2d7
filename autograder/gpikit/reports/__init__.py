"""The pages, sheets and tables that are written from the grades."""
