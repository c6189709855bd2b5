"""Training sets: a directory with a clip's images and their annotations."""
