"""Training in one call, and judging the result."""

from nn.training.evaluation import evaluate, predict
from nn.training.history import History
from nn.training.loop import fit

__all__ = ["History", "evaluate", "fit", "predict"]
