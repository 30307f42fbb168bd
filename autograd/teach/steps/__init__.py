"""A pass as steps, which are data. `step` defines them, and the other modules make them."""
