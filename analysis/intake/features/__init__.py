"""Tables of radiomic features, from their cells to feature sets."""
