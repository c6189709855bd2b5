"""The batch window, which sets up, runs and summarises a directory of videos."""
