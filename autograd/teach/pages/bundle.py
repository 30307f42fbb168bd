"""Put a page's JavaScript modules and its data into the page, which can load no other file.

The modules keep to two forms: `import { a, b } from "./name.js";`, and `export` before a
`const`, a `function` or a `class`.
"""

import base64
import json
import re
import zlib
from functools import cache
from pathlib import Path

from autograd.engine.backprop import topological_order

FOLDER = Path(__file__).with_name("scripts")
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:const|function|class) (\w+))", re.MULTILINE)


@cache
def script(entry: str) -> str:
    """The module `entry`, after all that it imports. Each keeps a scope of its own."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.js")}
    imports = {name: [x for _, x in IMPORT.findall(text)] for name, text in sources.items()}
    order = topological_order(entry, imports.__getitem__)
    modules = [_scoped(name, sources[name]) for name in order]
    return "\n".join(["const modules = {};", *modules])


def packed(data: object) -> str:
    """JSON, compressed because markup repeats itself, in letters that cannot end a <script>."""
    return base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()


def _scoped(name: str, source: str) -> str:
    body = IMPORT.sub(r"const \1 = modules.\2;", EXPORT.sub("", source))
    return f"{{\n{body}modules.{name} = {{ {', '.join(EXPORT.findall(source))} }};\n}}"
