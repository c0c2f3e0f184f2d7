"""Finding the line: small generic edits of the student's own code, until every case passes."""
