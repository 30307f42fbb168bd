"""PyPI's `autograd` (HIPS) has the engine's import name, and pip lets it overwrite the engine."""

import autograd

if getattr(autograd, "DISTRIBUTION", None) != "gradwalk":
    found = autograd.__file__ or autograd.__path__[0]  # an uninstall can leave a bare folder
    raise ImportError(
        f"`import autograd` found another package, at {found}, in place of gradwalk's "
        "engine. PyPI's `autograd` (HIPS) has the same import name, and pip lets either overwrite "
        "the other. To repair it, run `pip uninstall autograd gradwalk` and install gradwalk "
        "again. If you need both, give each a virtual environment of its own."
    )
