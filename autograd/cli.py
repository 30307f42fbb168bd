"""The `gradwalk` command: explain, draw or check a typed formula."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from autograd import __version__
from autograd.errors import GradwalkError
from autograd.teach.calculator import CONSTANTS, Formula, key, read_values
from autograd.teach.parser import FormulaError, plain
from autograd.teach.walkthrough import KINDS, explain, name_for_result
from autograd.value import Value
from autograd.view import FORMATS, draw
from autograd.view.notation import printable

WRONG, BAD_INPUT = 1, 2
STARTS = 1, 0.1, 10, -1, -10, 1000  # where `check` looks for the domain, if it has no values
# What a student writes before a claim: dy/dx =, ∂L/∂w = or f'(x) =.
LEFT_SIDE = re.compile(r"^ *([d∂]\w* */ *[d∂]\w+|\w+['′’](\([\w, ]*\))?) *=")
EXAMPLES = """examples:
  gradwalk explain "tanh(w*x + b)" w=-3 x=2 b=6.88
  gradwalk explain "z = w*x + b; L = (z - t)^2" w=2 x=3 b=1 t=5 --lr 0.01 -o page.html
  gradwalk draw "sum(relu(W@x))" W=[[1,2],[-3,1]] x=[1,2] -o graph.svg
  gradwalk check "sigmoid(s)" --wrt s --claim "sigmoid(s)*(1-sigmoid(s))"
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FormulaError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # ∂ is in no legacy code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = _options(sys.argv[1:] if argv is None else argv)
        formula = Formula(options.formula)
        values = read_values(" ".join(options.values), formula)
        status: int = options.run(options, formula, values)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `gradwalk explain ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (GradwalkError, OSError) as error:
        print(f"gradwalk: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    return status


def _options(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="gradwalk",
        description="Backpropagation through a formula, step by step.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gradwalk {__version__}")
    commands = parser.add_subparsers(required=True, metavar="{explain,draw,check}")

    def command(run: Any, summary: str) -> Any:
        sub = commands.add_parser(run.__name__.lstrip("_"), help=summary, description=summary)
        sub.add_argument("formula", help='such as "z = w*x + b; L = (z - t)^2"')
        sub.add_argument("values", nargs="*", default=[], metavar="name=value", help="x=2 w=[1,2]")
        sub.set_defaults(run=run)
        return sub.add_argument

    wrt = {"metavar": "NAMES", "help": "keep only what lies between these and the result"}
    option = command(_explain, "print the forward and the backward pass, step by step")
    option("-o", "--output", metavar="FILE", help=".txt, .md, .tex, .pdf or .html")
    option("--as", dest="kind", choices=KINDS, help="the kind of document")
    option("--wrt", **wrt)
    option("--lr", metavar="RATE", help="add the update, with this learning rate")
    option("--paths", metavar="NAME", help="list the paths from this to the result")

    option = command(_draw, "draw the graph, with its values and gradients")
    option("-o", "--output", metavar="FILE", help=", ".join(FORMATS))
    option("--wrt", **wrt)
    option("--theme", choices=("light", "dark"), default="light")
    option("--direction", choices=("LR", "TB"), default="LR", help="left to right, or top down")

    option = command(_check, "check a derivative that was worked out by hand")
    option("--wrt", metavar="NAME", help="the variable; needed if there are several")
    option("--claim", metavar="FORMULA", required=True, help="the derivative, as you have it")

    if not argv or argv[0] not in commands.choices:
        return parser.parse_args(argv or ["--help"])
    # A space in front keeps a formula such as -log(p) from being taken for an option.
    arguments = [f" {x}" if _is_formula(x, before) else x for before, x in pairwise(argv)]
    return commands.choices[argv[0]].parse_intermixed_args(arguments)


def _is_formula(argument: str, before: str) -> bool:
    """Whether an argument may start with a minus sign and yet be no option."""
    if before in ("-o", "--output") or re.fullmatch(r"-h|-o(.*\.[a-z]{2,})?", argument):
        return False
    return before == "--claim" or re.match("-(?!-)", argument) is not None


def _run(formula: Formula, values: dict[str, Value]) -> tuple[Value, dict[str, Any]]:
    """The result as one number, and everything that has a name."""
    result, known = formula.run(values)
    if not isinstance(result, Value):
        raise FormulaError("the formula has no variable, so there is nothing to differentiate")
    for name in values.keys() - formula.inputs.keys():
        print(f"gradwalk: {values[name].label} is not in the formula", file=sys.stderr)
    total = result.sum() if result.shape else result
    total.label = total.label or name_for_result(known)
    return total, known


def _chosen(names: str | None, known: dict[str, Any]) -> list[Value] | None:
    if names is None:
        return None
    listed = plain(names).replace(",", " ").split() or [names]
    for name in listed:
        if not isinstance(known.get(key(name)), Value):
            raise FormulaError(f"the formula has no variable {name.strip()!r:.40}")
    return [known[key(name)] for name in listed]


def _explain(options: argparse.Namespace, formula: Formula, values: dict[str, Value]) -> int:
    rate = None if options.lr is None else read_values(f"lr={options.lr}", Formula("lr"))["lr"].data
    result, known = _run(formula, values)
    paths = _chosen(options.paths, known)
    if paths and len(paths) > 1:
        raise FormulaError(f"--paths takes one name, not {len(paths)}")
    walkthrough = explain(
        result,
        lr=rate,
        wrt=_chosen(options.wrt, known),
        paths=paths[0] if paths else None,
        level="op",
    )
    if options.output:
        print(f"Saved {printable(str(walkthrough.save(options.output, options.kind)))}")
    elif options.kind == "slides":
        print(walkthrough.latex("slides"), end="")
    else:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        print(walkthrough.text(options.kind or "notes", color=color), end="")
    return 0


def _draw(options: argparse.Namespace, formula: Formula, values: dict[str, Value]) -> int:
    result, known = _run(formula, values)
    result.backward()
    focus = _chosen(options.wrt, known)
    figure = draw(result, focus=focus, theme=options.theme, direction=options.direction)
    if options.output:
        print(f"Saved {printable(str(figure.save(options.output)))}")
    else:
        print(figure.dot(), end="")
    return 0


def _check(options: argparse.Namespace, formula: Formula, values: dict[str, Value]) -> int:
    from autograd.testing import GradientMismatch, check_derivative

    try:
        claim = Formula(LEFT_SIDE.sub("", plain(options.claim)))
    except FormulaError as error:
        raise FormulaError(f"the claim: {error}") from error
    free = {k: name for k, name in formula.inputs.items() if k in values or k not in CONSTANTS}
    if options.wrt is None and len(free) != 1:
        raise FormulaError(f"say which variable with --wrt: the formula has {len(free)}")
    wrt = next(iter(free)) if options.wrt is None else key(plain(options.wrt).strip())
    if wrt not in formula.inputs:
        raise FormulaError(
            f"--wrt takes an input of the formula ({', '.join(free.values()):.200}), "
            f"not {options.wrt!r:.40}"
        )
    free[wrt] = formula.inputs[wrt]
    known = {*free, *formula.defined, *values, *CONSTANTS}
    if stray := [name for k, name in claim.inputs.items() if k not in known]:
        raise FormulaError(f"the claim uses {stray[0]:.40}, which is not in the formula")

    def function(*inputs: Any) -> tuple[Any, dict[str, Any]]:
        return formula.run({**values, **dict(zip(free, inputs, strict=True))})

    def claimed(*inputs: Any) -> Any:
        return claim.run(function(*inputs)[1])[0]

    for start in STARTS:
        guesses = zip(free.items(), start * np.linspace(0.7, 1.3, len(free)), strict=True)
        inputs = [values[k] if k in values else Value(x, label=name) for (k, name), x in guesses]
        if np.isfinite(function(*inputs)[0].raw).all():
            break
    else:
        raise FormulaError("the formula is not finite there: give values inside its domain")
    try:
        report = check_derivative(
            lambda *xs: function(*xs)[0],
            claimed,
            *inputs,
            wrt=list(free).index(wrt),
            vary=range(len(free)),
        )
    except GradientMismatch as mismatch:
        print(f"Wrong: {mismatch}")
        return WRONG
    print(f"Correct: {report}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
