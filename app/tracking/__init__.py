"""The tracker pool and the frame loop that the window and every command use, and replay from checkpoints."""
