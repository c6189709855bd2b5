"""The ways to follow the size of the target."""
