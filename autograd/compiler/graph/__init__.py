"""A graph of primitives that knows no processor, and the pass that simplifies it."""
