"""The target's shape and orientation."""
