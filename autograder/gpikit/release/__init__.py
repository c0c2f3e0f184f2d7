"""Making what is handed out: the handout, the variants and the staff files."""
