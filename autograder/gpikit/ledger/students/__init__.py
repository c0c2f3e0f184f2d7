"""Who is who, and whose each attempt is."""
