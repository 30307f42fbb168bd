"""PyTorch, with batches that are already tensors."""

from typing import Any

import safetensors.torch
import torch
from torch.utils import data
from worker import Trial
from workloads import Workload

from contenders import rest
from contenders.layered import Library, training_step

torch.manual_seed(0)
torch.set_flush_denormal(True)
LIBRARY = Library(torch.nn, torch.optim, data, torch.no_grad, torch.from_numpy)


def steps(workload: Workload, **options: bool) -> Trial:
    return LIBRARY.steps(workload, training_step(*LIBRARY.build(workload, **options)))


def program_b(path: str, epochs: int) -> Trial:
    return LIBRARY.program_b(path, epochs, compile=lambda step: step)


def other(case: str, size: int, vectorize: bool = False) -> Trial:
    def derivatives(name: str) -> Any:
        derive = getattr(torch.autograd.functional, name)
        return lambda f: lambda x: derive(f, x, vectorize=vectorize)

    def loader(dataset: Any, size: int) -> Any:  # indexes a batch at once, unlike the default
        batches = data.BatchSampler(data.RandomSampler(dataset), size, drop_last=False)
        return data.DataLoader(dataset, sampler=batches, batch_size=None)

    engine = rest.Engine(
        LIBRARY,
        functions=torch,
        tracked=lambda array: torch.tensor(array, requires_grad=True),
        jacobian=derivatives("jacobian"),
        hessian=derivatives("hessian"),
        check_gradients=lambda f, x: torch.autograd.gradcheck(f, x.requires_grad_()),
        save=safetensors.torch.save_file,
        load=safetensors.torch.load_file,
        loader=loader,
    )
    return rest.trial(engine, case, size)
