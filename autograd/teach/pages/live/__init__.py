"""What makes the stepper live: its numbers as WebAssembly, and its text as templates.

The story is told a second time, on symbols (see `autograd.notation.live`). `lesson` collects what
comes of that, `templates` writes its text, and `checks` lets the page work each equation out.
"""
