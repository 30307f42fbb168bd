"""Data to learn from: small generated sets, MNIST and Fashion-MNIST."""

from nn.datasets.generated import linear, logic_gate, moons, spirals
from nn.datasets.mnist import MNIST, FashionMNIST

__all__ = ["MNIST", "FashionMNIST", "linear", "logic_gate", "moons", "spirals"]
