"""A derivative that was worked out by hand, against the engine."""
