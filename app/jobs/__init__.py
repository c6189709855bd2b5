"""Tracking without a window: one job, and many jobs on all cores or on a cluster."""
