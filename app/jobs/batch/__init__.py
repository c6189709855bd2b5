"""Batches of jobs, for `dcftrack batch` and for the window."""
