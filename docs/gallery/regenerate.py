"""Redraw the gallery's images, by running the examples in docs/gallery.md in this folder."""

import contextlib
import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parent

if __name__ == "__main__":
    page = FOLDER.with_suffix(".md").read_text(encoding="utf-8")
    with contextlib.chdir(FOLDER):
        exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {"__name__": "gallery"})
