"""Finding where a function bends or jumps, so that a check can try both sides."""
