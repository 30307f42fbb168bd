"""What runs in the browser when a student presses Run."""

import json
import tempfile
from collections.abc import Callable
from contextlib import chdir

from autograd.site.running.formula import run_formula
from autograd.site.running.program import run_program
from autograd.site.running.screen import Screen


def run(request: str, send: Callable[[str], None]) -> None:
    """Answer the form's fields with `Output`s of scripts/types.d.ts. Both are JSON."""
    fields, screen = json.loads(request), Screen(send)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if fields["language"] == "python":
            run_program(fields["code"], screen)
        else:
            run_formula(fields, screen)
