"""Students' notebooks as people read them."""
