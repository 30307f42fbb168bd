"""A graph of primitives, and its simplification."""
