"""Run a student's Python as a notebook runs a cell, and tell of mistakes by the student's line."""

import ast
import base64
import io
import linecache
import sys
import textwrap
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import CodeType

import autograd
from autograd.engine.value import Value, tape_of
from autograd.errors import GradwalkError
from autograd.site.running.screen import Screen
from autograd.teach import Walkthrough, explain
from autograd.testing.report import GradientMismatch, Report
from autograd.view import Figure, draw
from autograd.view.style import THEMES

FILENAME = "<your code>"
MOST_FILES = 20
LONGEST_MESSAGE = 2000  # characters


def run_program(source: str, screen: Screen) -> None:
    source, folder = textwrap.dedent(source), Path.cwd()
    linecache.cache[FILENAME] = len(source), None, source.splitlines(keepends=True), FILENAME
    namespace: dict[str, object] = {"__name__": "__main__"}
    namespace["__show__"] = _Display(screen, namespace)
    stdin, sys.stdin = sys.stdin, io.StringIO()
    try:
        with redirect_stdout(screen), redirect_stderr(screen):
            exec(_compiled(source), namespace)
    except SystemExit as end:
        if end.code:
            screen.show("note", text=f"The program exited with: {end.code}")
    except GradientMismatch as mismatch:
        screen.show("verdict", correct=False, text=f"Wrong: {mismatch}", line=_line(mismatch))
    except BaseException as error:
        screen.show("mistake", text=_message(error)[:LONGEST_MESSAGE], line=_line(error))
    finally:
        sys.stdin = stdin
    for file in sorted(filter(Path.is_file, folder.iterdir()))[:MOST_FILES]:
        screen.show("file", name=file.name, base64=base64.b64encode(file.read_bytes()).decode())


def _compiled(source: str) -> CodeType:
    """The program, changed to pass each bare expression outside a block to `__show__`.

    Called from within the program, `draw` and `explain` find the student's names for things.
    """
    program = ast.parse(source, FILENAME)
    if program.body and not isinstance(program.body[-1], ast.Expr):
        program.body.append(ast.copy_location(ast.Expr(ast.Constant(None)), program.body[-1]))
    for statement in program.body:
        is_last = statement is program.body[-1]
        if isinstance(statement, ast.Expr):
            arguments = [statement.value, ast.Constant(is_last)]
            statement.value = ast.Call(ast.Name("__show__", ast.Load()), arguments, [])
    return compile(ast.fix_missing_locations(program), FILENAME, "exec")


class _Display:
    """Shows pictures, walkthroughs and reports from any line, and anything else from the last."""

    def __init__(self, screen: Screen, namespace: dict[str, object]) -> None:
        self.screen, self.namespace = screen, namespace
        self.has_shown_a_graph = False

    def __call__(self, x: object, is_last: bool) -> None:
        self.has_shown_a_graph |= isinstance(x, Figure | Walkthrough)
        if isinstance(x, Figure):
            self._picture(dict.fromkeys(THEMES, x.svg()), x)
        elif isinstance(x, Walkthrough):
            self.screen.show("stepper", html=x.html())
        elif isinstance(x, Report):
            self.screen.show("verdict", correct=True, text=f"Correct: {x}")
        elif is_last and x is not None:
            print(repr(x))
        if is_last and _is_computed(x):
            self._graph_of([x])
        elif is_last and not self.has_shown_a_graph:
            self._graph_of(list(self.namespace.values()))

    def _graph_of(self, candidates: list[object]) -> None:
        """The picture and the stepper of the Value with the largest graph, if there is one."""
        if not (values := [x for x in candidates if isinstance(x, Value) and _is_computed(x)]):
            return
        try:
            result = max(values, key=lambda x: len(tape_of(x)))
            figure = draw(result)
            self._picture({theme: Figure(figure.graph, theme).svg() for theme in THEMES}, figure)
            self(explain(result), is_last=False)
        except GradwalkError as error:  # nobody asked for these, so it is no mistake
            self.screen.show("note", text=str(error))

    def _picture(self, svgs: dict[str, str], figure: Figure) -> None:
        self.screen.show("picture", svgs=svgs, text=repr(figure)[1:-1])


def _is_computed(x: object) -> bool:
    return isinstance(x, Value) and x.op is not None


def _line(error: BaseException) -> int | None:
    """The last of the student's lines to run."""
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME]
    return lines[-1] if lines else None


def _message(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"{error.name} is not available here: this page has autograd, nn and NumPy"
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "input() cannot be used here: write the value in the code"
    if isinstance(error, NameError) and error.name in autograd.__all__:
        return f"NameError: {error}. Start with: from autograd import {error.name}"
    told = traceback.TracebackException.from_exception(error, lookup_lines=False)
    text = "".join(told.format_exception_only())  # with Python's own "Did you mean"
    return text.strip().removeprefix(f"{type(error).__module__}.")
