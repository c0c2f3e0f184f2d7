"""Opening what earlier releases stored. Only these modules know the earlier formats."""
