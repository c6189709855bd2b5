"""Models of how the target looks, which score positions in a search region."""
