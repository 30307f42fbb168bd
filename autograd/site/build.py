"""`gradwalk site`: one page, with Python, NumPy, Graphviz and gradwalk in files beside it."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from autograd import __version__
from autograd.site import packages
from autograd.site.examples import EXAMPLES
from autograd.site.folder import hashed_name, own_files, publish
from autograd.site.licences import licences
from autograd.site.packages import Files, Package
from autograd.teach.pages import bundle

HERE = Path(__file__).parent
ROOT = HERE.parents[1]  # a clone, or site-packages
SOURCES = (".py", ".js", ".css", ".html", ".ll")
RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")


def build(folder: Path, announce: Callable[[Package], None]) -> int:
    """Write the site, and give the bytes that a visitor downloads. `announce` hears each fetch."""
    own_files(folder)  # if the folder cannot be used, say so before the downloads

    def fetch(source: Callable[[Package], Files], package: Package) -> Files:
        announce(package)
        return source(package)

    pyodide = fetch(packages.from_npm, packages.PYODIDE)
    viz = fetch(packages.from_npm, packages.VIZ)
    libraries: Files = {}
    for wheel in packages.WHEELS:
        libraries |= fetch(packages.from_pip, wheel)
    texts = fetch(packages.from_npm, packages.LICENCE_TEXTS)
    notices = licences(libraries, texts).encode("utf-8-sig")  # a host may name no charset
    licences_name = hashed_name("licences.txt", notices)

    files, downloads = {licences_name: notices}, []
    for name, content in _for_the_worker(pyodide, viz, libraries).items():
        # Compressed here, and under a neutral extension, so that no host's settings matter.
        packed = zlib.compress(content)
        address = hashed_name(f"{name}.bin", packed)
        files[address] = packed
        downloads.append({"name": name, "address": address, "size": len(packed)})
    page = bundle.page(
        HERE / "site.html",
        {
            "downloads": downloads,
            "worker": bundle.script(HERE / "scripts" / "worker.js"),
            "examples": EXAMPLES,
        },
        runs_wasm=True,
        fetches=True,
        title="gradwalk: the chain rule, step by step",
        version=__version__,
        licences=licences_name,
    )
    publish(folder, page, files)
    return len(page) + sum(map(len, files.values())) - len(notices)


def _for_the_worker(pyodide: Files, viz: Files, libraries: Files) -> Files:
    # With none of its own packages listed, Pyodide never offers to download one.
    lock = json.loads(pyodide["pyodide-lock.json"]) | {"packages": {}}
    needed = {
        path: content
        for path, content in libraries.items()
        if "/tests/" not in path and not path.endswith((".pyi", ".h", ".a"))
    }
    return {name: pyodide[name] for name in RUNTIME} | {
        "pyodide-lock.json": json.dumps(lock).encode(),
        "viz.js": viz["dist/viz.js"],
        "libraries.zip": _zipped(needed),
        "gradwalk.zip": _zipped(_sources()),
    }


def _sources() -> Files:
    """The gradwalk that is running."""
    paths = (x for package in ("autograd", "nn") for x in (ROOT / package).rglob("*"))
    return {x.relative_to(ROOT).as_posix(): x.read_bytes() for x in paths if x.suffix in SOURCES}


def _zipped(files: Files) -> bytes:
    """In order and with no dates, so that the same files give the same bytes."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path in sorted(files):
            writer.writestr(zipfile.ZipInfo(path), files[path])
    return archive.getvalue()
