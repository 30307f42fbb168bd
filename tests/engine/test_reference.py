"""The reference page has every public name, under its module, and no name that is gone."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## `([\w.]+)`\n(.*?)(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL))


def public_names(module):
    if hasattr(module, "__all__"):
        return set(module.__all__)
    return {
        name
        for name, x in vars(module).items()
        if (inspect.isfunction(inspect.unwrap(x)) or inspect.isclass(x))
        and x.__module__ == module.__name__
        and not name.startswith("_")
    }


def listed_names(section):
    """Those in the first column of its tables, but for methods."""
    cells = re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
    return set(re.findall(r"(?:^|, )`(\w+)[(`]", "\n".join(cells), re.MULTILINE))


@pytest.mark.parametrize("name", sorted({"autograd", "nn", *SECTIONS}))
def test_a_section_lists_the_public_names_of_its_module(name):
    module = importlib.import_module(name)
    names = public_names(module)
    inner = {x for x in names if inspect.ismodule(getattr(module, x))}
    assert {f"{name}.{x}" for x in inner} <= SECTIONS.keys()
    assert listed_names(SECTIONS[name]) == names - inner


@pytest.mark.parametrize("name", ["testing.strategies", "view", "teach", "compiler"])
def test_the_modules_that_load_on_demand_have_sections(name):
    assert f"autograd.{name}" in SECTIONS
