"""One module for each tracker: its parameters, and the components that it consists of."""
