"""Finding the line: small patches of the student's own code are tried until every case passes."""
