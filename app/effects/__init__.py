"""Effects that hide, isolate, follow or stabilise tracked targets in a video's frames."""
