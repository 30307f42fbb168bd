"""Every Python example in the README and the docs runs, and every link in them leads somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("demos/*.md")])
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


def text(page):
    return page.read_text(encoding="utf-8")


# The solutions are parts of the lessons, and run with them.
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(text(page)) and page.stem != "solutions"]


def marked(page):
    return pytest.param(page, marks=[pytest.mark.peer] if "import torch" in text(page) else [])


@pytest.mark.parametrize("page", [marked(page) for page in WITH_EXAMPLES], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "example"}
    for example in EXAMPLE.finditer(text(page)):
        padding = "\n" * text(page).count("\n", 0, example.start(1))  # so tracebacks give the line
        exec(compile(padding + example[1], page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = text(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if name(page) not in readme] == []
