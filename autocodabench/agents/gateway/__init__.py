"""A coding agent's way to the run's model: through the controller, which holds the key and counts what is spent."""
