"""Many organs at once: their descriptors, their sample spaces, and who to review."""
