"""Finding and reading what students handed in. Nothing here runs their code."""
