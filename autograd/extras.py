"""Packages that only some features need."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which of gradwalk's extras brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(
            f"this needs {package}, which comes with gradwalk's '{extra}' extra: run "
            f'`pip install ".[{extra}]"` in a clone of gradwalk, or `pip install {package}`',
            name=package,
        ) from error
