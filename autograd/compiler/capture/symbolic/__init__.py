"""Stand-ins for plain arrays and numbers, which record what is done to them in a graph."""
