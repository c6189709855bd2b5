"""Inputs that the tests and benchmarks generate."""
