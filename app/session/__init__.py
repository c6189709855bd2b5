"""Playback and live sessions: what the window drives, without Qt."""
