"""A typed formula goes to the `gradwalk` command, so the two read and answer it alike."""

import io
import re
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from autograd import cli
from autograd.site.running.screen import Screen
from autograd.view.style import THEMES


def run_formula(fields: Mapping[str, str], screen: Screen) -> None:
    said: set[str] = set()

    def command(name: str, options: list[str], *more: str) -> tuple[int, str]:
        """Its status and what it printed. Its complaints go on the screen, once each."""
        typed = [f"--{x}={fields[x].strip()}" for x in options if fields.get(x, "").strip()]
        # With a space in front, nothing typed can be taken for an option.
        arguments = [name, f" {fields['formula']}", f" {fields.get('values', '')}", *typed, *more]
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
            status = cli.main(arguments)
        for line in errors.getvalue().splitlines():
            if line not in said:
                said.add(line)
                kind = "mistake" if status == cli.BAD_INPUT else "note"
                screen.show(kind, text=line.removeprefix("gradwalk: "))
        return status, output.getvalue()

    if fields.get("claim", "").strip():
        # A claim is about one variable. Several, an entry or a direction are for the picture.
        is_one_name = not re.search(r"[,=]|\w\[", fields.get("wrt", ""))
        status, verdict = command("check", ["claim", "wrt"] if is_one_name else ["claim"])
        if status != cli.BAD_INPUT:
            screen.show("verdict", correct=status != cli.WRONG, text=verdict.rstrip())
        if not fields.get("values", "").strip():
            screen.show("note", text="Give the variables values to see the picture and the steps.")
            return

    pictures = {}
    for theme in THEMES:
        status, output = command("draw", ["mode", "wrt"], f"--theme={theme}", "--output=graph.svg")
        if status == cli.BAD_INPUT:
            return
        pictures[theme] = Path("graph.svg").read_text("utf-8")
    read_as = output.splitlines()[0]
    screen.show("picture", svgs=pictures, text=read_as)
    if command("explain", ["mode", "wrt", "lr"], "--output=steps.html")[0] != cli.BAD_INPUT:
        screen.show("stepper", html=Path("steps.html").read_text("utf-8"))
