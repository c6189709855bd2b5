"""Data files that ship with dcftrack."""
