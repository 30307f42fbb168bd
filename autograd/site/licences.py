"""The licences of all that the site hands to its visitors."""

import json
from importlib import metadata

from autograd.site.packages import PYODIDE, Files

# What is compiled into Pyodide and Viz.js, by the SPDX names of the licences. Pyodide's
# Makefile.envs and cpython/Makefile say what it links, and the first lines of viz.js do likewise.
NOTICES = {
    "MPL-2.0": f"{PYODIDE}, by the Pyodide contributors and Mozilla. Its source, and that of all "
    f"that it is built from, is at https://github.com/pyodide/pyodide/tree/{PYODIDE.version}. "
    "Its own library hiwire is at https://github.com/pyodide/hiwire",
    "Python-2.0.1": "Python, in Pyodide. Copyright Python Software Foundation",
    "EPL-2.0": "Graphviz, in Viz.js. Its source is at https://graphviz.org/download/source/",
    "MIT": "Viz.js, copyright Michael Daines. MiniLZ4, in Pyodide, copyright Pierre Curto. Also "
    "Emscripten, musl, Expat, libffi, HACL*, stackframe and error-stack-parser, in Viz.js or "
    "Pyodide, copyright their authors",
    "Apache-2.0": "LLVM's C++ and compiler runtimes, in Pyodide and Viz.js, with the LLVM "
    "exceptions. Copyright the LLVM contributors",
    "BSD-2-Clause": "mpdecimal, in Pyodide. Copyright Stefan Krah",
    "BSD-3-Clause": "Zstandard, in Pyodide. Copyright Meta Platforms, Inc. and affiliates",
    "Zlib": "zlib, in Pyodide. Copyright Jean-loup Gailly and Mark Adler",
    "bzip2-1.0.6": "bzip2, in Pyodide. Copyright Julian Seward",
    "blessing": "SQLite, in Pyodide. It is in the public domain, as is Pyodide's liblzma",
}


def licences(libraries: Files, texts: Files) -> str:
    """Those of gradwalk, of what is in Pyodide and Viz.js, and of the wheels."""
    sections = {"gradwalk": metadata.distribution("gradwalk").read_text("licenses/LICENSE")}
    for licence, heading in NOTICES.items():
        sections[heading] = json.loads(texts[f"licenses/{licence}.json"])["licenseText"]
    for path, content in libraries.items():
        if ".dist-info/licenses/" in path:
            sections[path] = content.decode()
    return "\n\n".join(f"{'=' * 80}\n{heading}\n\n{text}" for heading, text in sections.items())
