"""Layers, losses, optimizers and data, under PyTorch's names."""
