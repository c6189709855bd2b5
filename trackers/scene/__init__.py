"""The evidence that the targets of one image share: camera motion, the background, and each other."""
