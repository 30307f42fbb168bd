"""The course, as Jupyter notebooks."""

import json
import re
from pathlib import Path

from autograd import atomic

_PACKAGE = Path(__file__).parents[1]
COURSE = _PACKAGE / "course"  # a wheel's copy of the lessons
if not COURSE.is_dir():
    COURSE = _PACKAGE.with_name("demos")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def files() -> dict[str, str]:
    """The text of each notebook and of the solutions, by the name of its file."""
    scripts = sorted(COURSE.glob("[0-9]*.py"))
    notebooks = {f"{x.stem}.ipynb": notebook(x.read_text("utf-8")) for x in scripts}
    return notebooks | {"solutions.md": (COURSE / "solutions.md").read_text("utf-8")}


def save(folder: Path) -> tuple[int, int]:
    """Count the files written, and those left alone because they may hold a student's answers."""
    folder.mkdir(parents=True, exist_ok=True)
    texts = files()
    missing = [name for name in texts if not (folder / name).exists()]
    for name in missing:
        atomic.write(folder / name, texts[name])
    return len(missing), len(texts) - len(missing)


def notebook(script: str) -> str:
    """The JSON of a notebook, from a script in which each cell starts with `# %%`."""
    cells = [_cell(text) for text in re.split(r"^# %%", script, flags=re.MULTILINE)[1:]]
    metadata = {"kernelspec": KERNEL}
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


def _cell(text: str) -> dict[str, object]:
    heading, _, source = text.rstrip().partition("\n")
    if "[markdown]" in heading:
        prose = re.sub(r"^# ?", "", source, flags=re.MULTILINE)
        return {"cell_type": "markdown", "metadata": {}, "source": prose}
    not_run: dict[str, object] = {"execution_count": None, "outputs": []}
    return {"cell_type": "code", "metadata": {}, "source": source, **not_run}
