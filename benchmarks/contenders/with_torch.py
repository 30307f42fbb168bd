"""PyTorch, with batches that are already tensors."""

from typing import Any

import safetensors.torch
import torch
from programs import functions
from torch.utils import _pytree, data
from worker import Trial
from workloads import Workload

from contenders import rest
from contenders.functional import Model
from contenders.layered import Library, training_step

torch.manual_seed(0)
torch.set_flush_denormal(True)


def _conv2d(x: Any, kernels: Any, bias: Any, padding: int) -> Any:
    kernels = kernels.to(memory_format=torch.channels_last)  # the quicker layout on a CPU
    return torch.nn.functional.conv2d(x, kernels, bias, padding=padding)


FUNCTIONS = functions(
    torch,
    torch.nn.functional,
    grad=torch.func.grad,
    conv2d=_conv2d,
    log_softmax=lambda x: x.log_softmax(-1),
)
LIBRARY = Library(torch.nn, torch.optim, data, torch.no_grad, torch.from_numpy, FUNCTIONS)


def steps(workload: Workload, **options: bool) -> Trial:
    return LIBRARY.steps(workload, training_step(*LIBRARY.build(workload, **options)))


def compiled_steps(workload: Workload) -> Trial:
    """The gradient and the update as one graph, which is quicker than compiling a module."""
    torch.compiler.reset()
    model = Model(workload, torch, FUNCTIONS)
    state = _pytree.tree_map(torch.from_numpy, model.start())
    state = (*state, torch.zeros((), dtype=getattr(torch, workload.dtype)))
    gradients_and_loss = torch.func.grad_and_value(model.loss)

    @torch.compile(fullgraph=True, dynamic=False)
    def advance(parameters: Any, moments: Any, t: Any, x: Any, y: Any) -> Any:
        gradients, loss = gradients_and_loss(parameters, x, y, lambda _, shape: torch.rand(shape))
        return (*model.update(parameters, moments, gradients, t + 1), t + 1), loss

    def step(x: Any, y: Any) -> Any:
        nonlocal state
        state, loss = advance(*state, x, y)
        return loss

    return LIBRARY.steps(workload, step)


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
