"""The confounding lab: what adjustment does to a finding, and how well it withstands imbalance."""
