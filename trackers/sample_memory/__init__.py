"""The training samples that a solver stores, and their weights."""
