"""The solvers that learn a filter from samples."""
