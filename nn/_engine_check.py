"""PyPI's `autograd` (HIPS) has the engine's import name, and pip lets it overwrite the engine."""

try:
    import autograd
except ModuleNotFoundError as error:
    if error.name != "autograd":
        raise
    autograd = None  # type: ignore[assignment]

if getattr(autograd, "DISTRIBUTION", None) != "gradwalk":
    # Uninstalling the other package takes the engine's `__init__.py` with it.
    path = getattr(autograd, "__file__", None)
    found = f"another package, at {path}," if path else "nothing, or a half-deleted folder,"
    raise ImportError(
        f"`import autograd` found {found} in place of gradwalk's engine. PyPI's `autograd` (HIPS) "
        "has the same import name, and pip lets either overwrite or delete the other. To repair "
        "it, run `pip uninstall autograd gradwalk` and install gradwalk again. In a notebook, "
        "first try restarting the kernel, which may have imported the other before the install. "
        "If you need both, give each a virtual environment of its own."
    )
