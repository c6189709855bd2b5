"""Long-term tracking: the state machine, drift, distractors and re-detection."""
