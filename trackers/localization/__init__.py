"""From responses to a box, a confidence and a state."""
