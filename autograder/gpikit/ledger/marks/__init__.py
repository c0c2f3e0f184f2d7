"""The marks that people have given, and which of them stand."""
