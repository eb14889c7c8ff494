"""The figures of many organs at once."""
