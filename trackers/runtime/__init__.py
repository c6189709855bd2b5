"""How the trackers run: compilation, caches, thread limits and the inference executor."""
