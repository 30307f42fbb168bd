"""What a diagnosis looks at: one pass with its gradients, sorted into layers."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from autograd.engine.support.scope import Scope
from autograd.engine.value import Value
from autograd.notation import norm
from autograd.notation.dialects import brief
from autograd.notation.variables import ModuleLike, Variables
from autograd.teach.passes import Pass, uses_by_operand
from autograd.view.levels import module_level
from autograd.view.recording import Recording, module_of
from autograd.view.uses import Use

SOLVED = 0.02  # a loss below this has little left to learn, so its gradients should be small


class Finding(NamedTuple):
    kind: str  # nan, infinite, saturated, dead, unreached, blocked, vanishing or exploding
    where: str
    message: str

    def __str__(self) -> str:
        return self.message


class LayerGradient(NamedTuple):
    name: str
    size: int  # how many numbers it has
    norm: float  # of its gradient
    leaves: tuple[Value, ...]

    @property
    def in_words(self) -> str:
        """For a sentence, where a name that starts with a position would read as a number."""
        return f"layer {self.name}" if self.name[:1].isdigit() else self.name


class Evidence:
    def __init__(self, backward: Pass, variables: Variables) -> None:
        self.loss, self.gradients = backward.result, backward.gradients
        self.recording = Recording.of(self.loss)
        self.names = self.recording.names(variables)
        self.is_solved = 0 <= self.loss.item() < SOLVED
        self.forward = [value for value in self.recording.values if value in self.gradients]
        self.users = uses_by_operand(self.forward)
        self._layers_of: dict[Scope, ModuleLike | None] = {}

    def layer_of(self, value: Value) -> ModuleLike | None:
        """The innermost module that made `value` and is more than one neuron, if there is one."""
        if value.scope not in self._layers_of:
            modules = list(map(module_of, value.scope.calls()))
            if len(modules) > 1 and module_level(modules[-1]) == "neuron":
                modules.pop()
            self._layers_of[value.scope] = modules[-1] if modules else None
        return self._layers_of[value.scope]

    def layer_name(self, module: ModuleLike) -> str:
        path, sort = self.names.module(module), type(module).__name__
        return path if sort == path else f"{path} ({sort})"

    def place(self, value: Value) -> str:
        """An operation as its author would look for it: `p = log(q)`, or `log in layer 2`."""
        if value.record is None:
            return self.names.given(value) or "an unnamed input"
        is_readable = all(map(self.names.given, value.inputs)) and len(value.inputs) < 4
        text = brief(self.names.operation(value.record)) if is_readable else str(value.op)
        if name := self.names.given(value):
            text = f"{name} = {text}" if is_readable else f"the {text} that gives {name}"
        module = self.layer_of(value)
        return text if module is None else f"{text} in layer {self.layer_name(module)}"

    @cached_property
    def layers(self) -> list[LayerGradient]:
        """The leaves that get a gradient, by layer, from the input to the loss."""
        groups: dict[str, dict[Value, None]] = defaultdict(dict)
        for leaf, uses in self.users.items():
            if leaf.op is None and uses:
                groups[self._group(leaf, uses[0].result)][leaf] = None
        return [
            LayerGradient(name, sum(leaf.size for leaf in leaves), self.norm(leaves), tuple(leaves))
            for name, leaves in groups.items()
        ]

    def _group(self, leaf: Value, user: Value) -> str:
        if leaf in self.names.paths and (module := self.layer_of(user)) is not None:
            return self.layer_name(module)
        name = self.names.given(leaf) or (self.names[leaf] if leaf.shape else "unnamed numbers")
        return name if leaf.shape else re.sub(r"(?<=.)\[\d+\]$", "", name)

    def norm(self, values: Iterable[Value]) -> float:
        return math.hypot(*(norm(self.gradients[value]) for value in values))

    def main_path(self, value: Value) -> Iterator[tuple[Use, float, float]]:
        """From `value` to the loss, by the largest contribution each time.

        With each use come the size of the gradient that it passes back, and of the one that it got.
        """
        while uses := self.users[value]:
            sizes = [
                (norm(use.contribution(g)), norm(g))
                for use in uses
                for g in [self.gradients[use.result]]
            ]
            best = max(range(len(uses)), key=lambda i: (math.isnan(sizes[i][0]), sizes[i]))
            yield uses[best], *sizes[best]
            value = uses[best].result
