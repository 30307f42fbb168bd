"""Put a page's styles, JavaScript modules and data into the page, so that it is one file.

The modules keep to two forms: `import { a, b } from "./relative/path.js";`, and `export` before
a `const`, a `function`, an `async function` or a `class`.
"""

import base64
import json
import re
import string
import zlib
from functools import cache
from html import escape
from pathlib import Path

from autograd.engine.backprop import topological_order
from autograd.teach.steps.step import INKS
from autograd.view.style import THEMES, Theme

HERE = Path(__file__).parent
IMPORT = re.compile(r'^import (\{[^}]*\}) from "([\w./]+)";', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:const|function|async function|class) (\w+))", re.MULTILINE)
MOST_FALLBACK_LINES = 200


def page(
    template: Path, data: object, runs_wasm: bool = False, fetches: bool = False, **fields: str
) -> str:
    """A page whose body is name.html, with name.css and scripts/name.js from beside it.

    `fields` are HTML for the $names in the body, and one of them is the `title`. With `fetches`,
    the page may read from its host.
    """
    theme_button = _read(HERE / "theme.html")
    sheets = HERE / "common.css", template.with_suffix(".css")
    colours = (_colours(name, theme) for name, theme in THEMES.items())
    return string.Template(_read(HERE / "common.html")).substitute(
        title=fields["title"],
        script_sources="'unsafe-inline'" + " 'wasm-unsafe-eval' blob:" * runs_wasm,
        also_allowed="; connect-src 'self'" * fetches,
        body=string.Template(_read(template)).substitute(fields, theme_button=theme_button),
        style="\n".join([*colours, *map(_read, sheets)]),
        script=script(template.parent / "scripts" / f"{template.stem}.js"),
        data=packed(data),
    )


def framed(html: str, title: str, height: int, purpose: str, text: str) -> str:
    """A page for a notebook. In a frame of its own, it shares no keys, ids or styles.

    GitHub and untrusted notebooks remove the frame. That uncovers `text`, which follows it.
    """
    lines = text.splitlines()
    if len(lines) > MOST_FALLBACK_LINES:
        lines[MOST_FALLBACK_LINES:] = ["…"]
    fallback = escape("\n".join(lines))
    return (
        f'<iframe title="{title}" sandbox="allow-scripts allow-forms allow-downloads" '
        f'style="width:100%;height:{height}px;border:1px solid #8885;border-radius:10px" '
        f'srcdoc="{escape(html)}"></iframe>'
        f'<div class="gradwalk-text"><p>To {purpose}, run the cell or trust the notebook.</p>'
        f"<pre>{fallback}</pre></div>"
        "<style>iframe[srcdoc] + .gradwalk-text { display: none }</style>"
    )


@cache
def script(entry: Path) -> str:
    """The module `entry`, after all that it imports. Each keeps a scope of its own."""

    def imports(module: Path) -> list[Path]:
        return [(module.parent / x).resolve() for _, x in IMPORT.findall(_read(module))]

    order = topological_order(entry.resolve(), imports)
    return "\n".join(["const modules = [];", *(_scoped(module, order) for module in order)])


def packed(data: object) -> str:
    """JSON, compressed because markup repeats itself, in letters that cannot end a <script>."""
    return base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _scoped(module: Path, order: list[Path]) -> str:
    def imported(match: re.Match[str]) -> str:
        return f"const {match[1]} = modules[{order.index((module.parent / match[2]).resolve())}];"

    source = _read(module)
    body = IMPORT.sub(imported, EXPORT.sub("", source))
    return f"{{\n{body}modules.push({{ {', '.join(EXPORT.findall(source))} }});\n}}"


def _colours(name: str, theme: Theme) -> str:
    """A picture's theme, as CSS variables."""
    plain = "background", "name", "value", "edge", "positive", "negative"
    roles = {role: role for role in plain} | INKS
    inks = "".join(f"--{ink}:{getattr(theme, role)};" for ink, role in roles.items())
    cards = (
        f"[data-theme={name}] .node.{kind} {{--fill:{fill};--border:{theme.borders[kind]}}}"
        for kind, fill in theme.fills.items()
    )
    return "\n".join([f"[data-theme={name}] {{{inks}}}", *cards])
