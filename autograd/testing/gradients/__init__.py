"""The engine's gradients against finite differences, and the op at fault where they differ."""
