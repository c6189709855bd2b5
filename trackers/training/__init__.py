"""Learning features end to end, through the filter. Every module here imports torch."""
