"""Where the `gradwalk` command starts.

It lives outside `autograd`, because PyPI's package of that name (HIPS) can overwrite or hide ours.
"""

import sys


def main() -> int:
    try:
        import autograd

        if getattr(autograd, "DISTRIBUTION", None) != "gradwalk":
            import nn  # noqa: F401  # its error says what happened, and how to repair it
        from autograd import cli
    except ImportError as error:
        print(f"gradwalk: {error}", file=sys.stderr)
        return 2
    return cli.main()
