"""The grades folder: records, marks, pages and the gradebook."""
