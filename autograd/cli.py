"""The `gradwalk` command: explain, draw or check a typed formula; save the lessons or a site."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

import numpy as np

from autograd import __version__
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.notation import count, printable
from autograd.notation.names import name_for_result
from autograd.teach import lessons
from autograd.teach.explanation import explain
from autograd.teach.typed import (
    FormulaError,
    TypedClaim,
    TypedFormula,
    key,
    read,
    read_claims,
    read_names,
    read_values,
    starting_point,
)
from autograd.teach.typed.meaning import Known
from autograd.teach.typed.operators import Quantity
from autograd.teach.walkthrough import FORMATS as DOCUMENTS
from autograd.teach.walkthrough import KINDS
from autograd.view import FORMATS, draw
from autograd.view.levels import LEVEL_NAMES
from autograd.view.options import Chosen, check_choice
from autograd.view.tangents import MODES, Direction

WRONG, BAD_INPUT = 1, 2
OF_MODULES = ("neuron", "layer", "model")  # levels that no formula has
EXAMPLES = """examples:
  gradwalk explain "tanh(w*x + b)" w=-3 x=2 b=6.88
  gradwalk explain "z = w*x + b; L = (z - t)^2" w=2 x=3 b=1 t=5 --lr 0.01 -o page.html
  gradwalk explain "ln(x1) + x1*x2 - sin(x2)" x1=2 x2=5 --mode forward --wrt x1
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
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `gradwalk explain ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (GradwalkError, OSError, ModuleNotFoundError) as error:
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
    commands = parser.add_subparsers(required=True, metavar="{explain,draw,check,lessons,site}")

    def command(run: Callable[..., int], summary: str) -> Callable[..., argparse.Action]:
        sub = commands.add_parser(run.__name__.lstrip("_"), help=summary, description=summary)
        sub.add_argument("formula", help='such as "z = w*x + b; L = (z - t)^2"')
        sub.add_argument("values", nargs="*", default=[], metavar="name=value", help="x=2 w=[1,2]")
        sub.set_defaults(run=lambda options: run(options, read_values(" ".join(options.values))))
        return sub.add_argument

    levels = [level for level in LEVEL_NAMES if level not in OF_MODULES]

    def picture_options(option: Callable[..., argparse.Action], formats: Iterable[str]) -> None:
        option("-o", "--output", metavar="FILE", help=", ".join(formats))
        option("--level", choices=levels, help="what gets a card, and a step")
        option("--digits", type=int, metavar="N", help="how many to show after the point")
        option("--parameters", metavar="NAMES", help="the weights, if the guess is wrong")
        option("--mode", choices=MODES, default="reverse", help="gradients, or tangents")
        option(
            "--wrt",
            metavar="NAMES",
            help="keep only what lies between these and the result; in forward mode, what moves: "
            "x, an entry x[1], or a direction x=[1,2]",
        )

    option = command(_explain, "print the forward and the backward pass, step by step")
    picture_options(option, [*DOCUMENTS, ".png for a picture of each step"])
    option("--as", dest="kind", choices=KINDS, help="the kind of document")
    option("--title", help="the heading")
    option("--jacobians", action="store_true", help="show the small Jacobians")
    option("--formulas", action="store_true", help="end with each gradient as one formula")
    option("--lr", metavar="RATE", help="add the update, with this learning rate")
    option("--paths", metavar="NAME", help="list the paths from this to the result")

    option = command(_draw, "draw the graph, with its values and gradients")
    picture_options(option, FORMATS)
    option("--theme", choices=("light", "dark"), default="light")
    option("--direction", choices=("LR", "TB"), default="LR", help="left to right, or top down")

    option = command(_check, "check a derivative that was worked out by hand")
    option("--wrt", metavar="NAME", help="the variable, if the claim does not say")
    option("--claim", action="append", required=True, help='such as "dL/dw = 2(z - t)x"')

    summary = "save the course as Jupyter notebooks"
    course = commands.add_parser("lessons", help=summary, description=summary)
    course.add_argument("folder", nargs="?", type=Path, default="lessons", help="default: lessons")
    course.set_defaults(run=_lessons)

    summary = "build a static site, on which students need only a browser"
    site = commands.add_parser("site", help=summary, description=summary)
    site.add_argument("folder", nargs="?", type=Path, default="site", help="default: site")
    site.set_defaults(run=_site)

    if not argv or argv[0] not in commands.choices or argv[0] in ("lessons", "site"):
        return parser.parse_args(argv or ["--help"])
    # A space in front keeps a formula such as -log(p) from being taken for an option.
    arguments = [f" {x}" if _is_formula(x, before) else x for before, x in pairwise(argv)]
    return commands.choices[argv[0]].parse_intermixed_args(arguments)


def _is_formula(argument: str, before: str) -> bool:
    """Whether an argument may start with a minus sign and yet be no option."""
    if before in ("-o", "--output", "--title", "--digits") or re.fullmatch(
        r"-h|-o(.*\.[a-z]{2,})?", argument
    ):
        return False
    return before == "--claim" or re.match("-(?!-)", argument) is not None


def _run(
    options: argparse.Namespace, values: dict[str, Value]
) -> tuple[TypedFormula, Value, Known]:
    """The formula, its result, and everything that has a name. Backprop needs one number."""
    formula = read(options.formula, values)
    formula.bind(values)
    result, known = formula.run(values)
    if not isinstance(result, Value):
        raise FormulaError("the formula has no variable, so there is nothing to differentiate")
    for name in values.keys() - formula.inputs.keys():
        print(f"gradwalk: {values[name].label} is not in the formula", file=sys.stderr)
    total = result.sum() if result.shape and options.mode == "reverse" else result
    total.label = total.label or name_for_result(known)
    return formula, total, known


def _report(formula: TypedFormula, output: str, is_source: bool = False) -> None:
    """Print `output` under the formula as it was read, which stays out of DOT or LaTeX source."""
    print(f"Read as: {formula}", file=sys.stderr if is_source else sys.stdout)
    print(output, end="")


def _saved(where: object) -> str:
    return printable(f"Saved {where}") + "\n"


def _variable(name: str, known: Known) -> Value:
    if not isinstance(value := known.get(key(name)), Value):
        raise FormulaError(f"the formula has no variable {name.strip()!r:.40}")
    return value


def _chosen(names: str | None, known: Known) -> list[Value] | None:
    return None if names is None else [_variable(x, known) for x in read_names(names) or [names]]


def _moving(text: str | None, known: Known) -> Chosen | Direction:
    """What forward mode follows: x, an entry x[1], or a direction x=[1,2] y=1."""
    if text and "=" in text:
        return {_variable(k, known): x for k, x in read_values(text).items()}
    if text and "[" in text.replace("^[", ""):
        name, _, index = text.rpartition("[")
        return f"{_variable(' '.join(read_names(name)), known).label}[{index}"
    return _chosen(text, known)


def _explain(options: argparse.Namespace, values: dict[str, Value]) -> int:
    rate = None if options.lr is None else read_values(f"lr={options.lr}")["lr"].data
    formula, result, known = _run(options, values)
    paths = _chosen(options.paths, known)
    if paths and len(paths) > 1:
        raise FormulaError(f"--paths takes one name, not {len(paths)}")
    walkthrough = explain(
        result,
        lr=rate,
        mode=options.mode,
        wrt=(_moving if options.mode == "forward" else _chosen)(options.wrt, known),
        formulas=options.formulas,
        paths=paths[0] if paths else None,
        # With no names to stop at, a long formula would fold into a few steps that say nothing.
        level=options.level or (None if len(formula.defined) > 1 else "op"),
        digits=options.digits,
        jacobians=options.jacobians,
        parameters=_chosen(options.parameters, known),
        title=options.title,
    )
    if options.output and options.output.lower().endswith(".png"):
        check_choice("--as, for pictures,", options.kind or "slides", ["slides"])
        first, *_, last = walkthrough.save_steps(options.output)
        _report(formula, _saved(f"{first} to {last}"))
    elif options.output:
        _report(formula, _saved(walkthrough.save(options.output, options.kind)))
    elif options.kind == "slides":
        _report(formula, walkthrough.latex("slides"), is_source=True)
    else:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        _report(formula, "\n" + walkthrough.text(options.kind or "notes", color=color))
    return 0


def _draw(options: argparse.Namespace, values: dict[str, Value]) -> int:
    formula, result, known = _run(options, values)
    picture = partial(
        draw,
        result,
        level=options.level,
        digits=options.digits,
        parameters=_chosen(options.parameters, known),
        theme=options.theme,
        direction=options.direction,
    )
    if options.mode == "forward":
        figure = picture(mode="forward", wrt=_moving(options.wrt, known))
    else:
        result.backward()
        figure = picture(focus=_chosen(options.wrt, known))
    if options.output:
        _report(formula, _saved(figure.save(options.output)))
    else:
        _report(formula, figure.dot(), is_source=True)
    return 0


def _check(options: argparse.Namespace, values: dict[str, Value]) -> int:
    from autograd.testing import GradientMismatch

    names = [] if options.wrt is None else read_names(options.wrt)
    if len(names) > 1:
        raise FormulaError("--wrt takes one name: for several, repeat --claim, as in dL/dw = ...")
    wrt = names[0] if names else None
    claims = read_claims(options.formula, options.claim, wrt, set(values))
    claims[0].formula.bind(values)
    status = 0
    for claim in claims:
        try:
            print(f"Correct: {_checked(claim, values)}")
        except GradientMismatch as mismatch:
            print(f"Wrong: {mismatch}")
            status = WRONG
            if key(claim.wrt) not in claim.formula.inputs:
                print(f"  Δ{claim.wrt} stands for a change in the intermediate {claim.wrt}")
        print(f"  the claim, read as: {claim}")
        if wrt and key(wrt) != key(claim.wrt):
            print(f"  its left side asks about {claim.wrt}, so --wrt {wrt} does not apply")
    print(f"  the formula, read as: {claims[0].formula}")
    return status


def _checked(claim: TypedClaim, values: dict[str, Value]) -> object:
    """The report on a claim that holds. Typed values stay fixed, except that of its variable."""
    from autograd.testing import check_derivative

    wrt = key(claim.wrt)
    point = starting_point(claim, values)
    is_input = wrt in point
    moving = {wrt} if is_input else claim.formula.sources(wrt) or point.keys()
    vary = [i for i, k in enumerate(point) if k in moving or k not in values]
    if not is_input:  # an intermediate, which is differentiated by through a nudge of zero
        known = claim.sides(point, {})[1]
        if wrt not in known:
            raise FormulaError(f"{claim.wrt} is a function: name its result, as in a = f(z)")
        point[wrt] = Value(np.zeros(shape_of(known[wrt])), label=f"Δ{claim.wrt}")

    def sides(*inputs: Quantity) -> tuple[Quantity, Known]:
        given = dict(zip(point, inputs, strict=True))
        nudges = {} if is_input else {wrt: given.pop(wrt)}
        return claim.sides({**values, **given}, nudges)

    return check_derivative(
        lambda *xs: sides(*xs)[0],
        lambda *xs: claim.right.run(sides(*xs)[1])[0],
        *point.values(),
        wrt=list(point).index(wrt),
        vary=vary,
    )


def _lessons(options: argparse.Namespace) -> int:
    written, kept = lessons.save(options.folder.expanduser())
    note = f", and left alone {kept} that it already had" if kept else ""
    print(_saved(f"{count(written, 'file')} in {options.folder}{note}"), end="")
    return 0


def _site(options: argparse.Namespace) -> int:
    from autograd.site.build import build

    size = build(options.folder.expanduser(), lambda x: print(f"Fetching {x}", flush=True))
    print(_saved(f"a site of {size / 1e6:.1f} MB in {options.folder}"), end="")
    print("Copy that folder to any web server, or try it with `python -m http.server` inside it.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
