"""Training in one call, and judging the result."""

from nn.training.epochs import DivergenceError
from nn.training.evaluation import evaluate, predict
from nn.training.history import History
from nn.training.loop import fit

__all__ = ["DivergenceError", "History", "evaluate", "fit", "predict"]
