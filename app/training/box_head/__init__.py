"""Trains eco-live's box head on synthetic clips."""
