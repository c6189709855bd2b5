"""Numerical analysis of trajectories: pure functions from arrays to arrays."""
