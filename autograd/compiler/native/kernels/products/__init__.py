"""Matrix products: what becomes one, how it is cut into tiles, and the code that computes them."""
