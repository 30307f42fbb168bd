"""`diagnose`: why is this gradient tiny, huge or NaN?"""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.engine.value import Value
from autograd.errors import DataError, refuse_foreign
from autograd.notation import number, printable
from autograd.notation.variables import ModuleLike, caller_variables, is_module
from autograd.notation.words import clipped
from autograd.teach.diagnosis import findings
from autograd.teach.diagnosis.evidence import Evidence, Finding, LayerGradient
from autograd.teach.passes import Pass

__all__ = ["Diagnosis", "Finding", "diagnose"]

MOST_ROWS, BAR_WIDTH, TEXT_WIDTH = 40, 30, 96
Parameters = ModuleLike | Mapping[str, Value] | Iterable[Value] | None


@dataclass(frozen=True, repr=False)
class Diagnosis:
    findings: list[Finding]  # empty for a healthy pass
    layers: list[LayerGradient]  # from the input to the loss

    def __repr__(self) -> str:
        paragraphs = [
            textwrap.fill(
                printable(x.message), TEXT_WIDTH, initial_indent="• ", subsequent_indent="  "
            )
            for x in self.findings
        ]
        table = "\n".join(self._table()) if self.layers else ""
        return "\n\n".join(filter(None, [*(paragraphs or ["No problem found."]), table]))

    def _table(self) -> Iterator[str]:
        yield "Norm of the gradient, from the first layer to the last (the bars are logarithmic):"
        powers = [math.log10(x.norm) for x in self.layers if 0 < x.norm < math.inf] or [0.0]
        top = max(powers)
        span = max(top - min(powers) + 1, 6)
        half, left_out = MOST_ROWS // 2, len(self.layers) - MOST_ROWS
        shown = self.layers if left_out <= 0 else self.layers[:half] + self.layers[-half:]
        width = max(len(clipped(layer.name)) for layer in shown)
        for row, (name, _, norm, _) in enumerate(shown):
            if row == half and left_out > 0:
                yield f"  … {left_out:,} more"
            share = 1 + (math.log10(norm) - top) / span if 0 < norm < math.inf else 0
            bar = "█" * math.ceil(BAR_WIDTH * share)
            yield f"  {clipped(name):<{width}}  {number(norm):>9}  {bar}".rstrip()


def diagnose(loss: Value, model: Parameters = None) -> Diagnosis:
    """Find what makes the gradients of `loss` tiny, huge or NaN. No gradient is read or changed.

    `model` is a module, or a list or dict of Values, that the loss should reach. The modules that
    computed the loss are checked without being passed.
    """
    refuse_foreign("diagnose", model)
    with np.errstate(all="ignore"):
        evidence = Evidence(Pass("diagnose", loss), caller_variables())
        found = list(findings.not_finite(evidence))
        if not found:  # past a NaN, no other number means anything
            found = list(findings.activations(evidence))
            found += [] if found else findings.blocked(evidence)
            found += findings.scaled(evidence)
        found += findings.unreached(evidence, _parameters(evidence, model))
        return Diagnosis(found, evidence.layers)


def _parameters(evidence: Evidence, model: Parameters) -> dict[Value, str]:
    """The parameters that ought to get a gradient, with their names."""
    named = [pair for module in evidence.recording.models for pair in module.named_parameters()]
    if is_module(model):
        named += model.named_parameters()
    elif isinstance(model, Mapping):
        named += model.items()
    elif model is not None:
        listed: Any = [model] if isinstance(model, Value) or not np.iterable(model) else model
        named += [(f"parameter {i}", x) for i, x in enumerate(listed)]
    if not all(isinstance(x, Value) for _, x in named):
        raise DataError("the model to diagnose is a module, or a list or dict of Values")
    return {x: evidence.names.given(x) or str(name) for name, x in named}
