"""The code that gradwalk and PyTorch share, since `nn` has the same names in both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from worker import Trial, measured, repeated, timed
from workloads import CHECKED_STEPS, Array, Workload

Step = Callable[[Any, Any], Any]


@dataclass
class Library:
    nn: Any
    optim: Any
    data: Any
    no_grad: Callable[[], Any]
    tensor: Callable[[Array], Any]  # makes what the library takes as plain input
    functions: Any  # what programs.py calls

    def build(self, workload: Workload, **options: Any) -> tuple[Any, Any, Any]:
        """The network, its loss and its optimizer, which takes the `options`."""
        weights = {key: self.tensor(weight) for key, weight in workload.weights().items()}
        if workload.program:
            weights = {key: self.nn.Parameter(weight) for key, weight in weights.items()}
            net, parameters = partial(workload.program, self.functions, weights), weights.values()
        else:
            net = self.nn.Sequential(
                *(getattr(self.nn, kind)(*args) for kind, *args in workload.layers)
            )
            if workload.dtype == "float64":
                net.double()
            net.load_state_dict(net.state_dict() | weights)
            parameters = net.parameters()
        name, settings = workload.optimizer
        optimizer = getattr(self.optim, name)(list(parameters), **settings, **options)
        return net, getattr(self.nn, workload.loss)(), optimizer

    def steps(self, workload: Workload, step: Step) -> Trial:
        batches = [(self.tensor(x), self.tensor(y)) for x, y in zip(*workload.data(), strict=True)]

        def run() -> None:
            for x, y in batches:
                step(x, y)

        return repeated(run, [step(x, y).item() for x, y in batches], CHECKED_STEPS)

    def program_b(self, path: str, epochs: int, compile: Callable[[Any], Any]) -> Trial:
        """Fashion-MNIST: each epoch trains, and finds the loss and both accuracies."""
        arrays = {name: self.tensor(array) for name, array in np.load(path).items()}
        nn = self.nn
        net = nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
        for layer in (net[1], net[3]):
            nn.init.normal_(layer.weight, std=0.01)
        criterion = nn.CrossEntropyLoss(reduction="none")
        optimizer = self.optim.SGD(net.parameters(), lr=0.1)

        @compile
        def step(images: Any, labels: Any) -> Any:
            logits = net(images)
            loss = criterion(logits, labels).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return loss, logits

        def loader(part: str) -> Any:
            dataset = self.data.TensorDataset(arrays[f"{part}_x"], arrays[f"{part}_y"])
            return self.data.DataLoader(dataset, batch_size=256, shuffle=part == "train")

        def epoch() -> list[float]:
            total = right = tested_right = 0.0
            for images, labels in loader("train"):
                loss, logits = step(images, labels)
                total += loss.item() * len(labels)
                right += int((logits.argmax(1) == labels).sum())
            with self.no_grad():
                for images, labels in loader("test"):
                    tested_right += int((net(images).argmax(1) == labels).sum())
            trained, tested = len(arrays["train_y"]), len(arrays["test_y"])
            return [total / trained, right / trained, tested_right / tested]

        seconds, history = timed(lambda: [epoch() for _ in range(epochs)])
        losses, accuracies, tests = np.transpose(history)
        return measured(seconds, [losses[-1], accuracies[-1], tests.max()])


def training_step(net: Any, criterion: Any, optimizer: Any) -> Step:
    def step(x: Any, y: Any) -> Any:
        loss = criterion(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return step
