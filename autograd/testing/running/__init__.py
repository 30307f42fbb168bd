"""The function under test: its variables, one forward pass, and the points to try it at."""
