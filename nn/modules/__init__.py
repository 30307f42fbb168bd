"""`Module`, the Values that it owns, and its subclasses: layers, activations and losses."""
