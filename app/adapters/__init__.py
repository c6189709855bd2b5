"""Adapters for third-party benchmark toolkits, which are optional dependencies."""
