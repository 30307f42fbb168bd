"""Put the site in a folder that may hold an older one, and other people's files.

Every file but the page has its content's hash in its name. So a new site never overwrites what the
old page loads, no browser's cache can mix the two, and replacing the page switches over at once.
"""

import re
from pathlib import Path

from autograd import atomic
from autograd.site.packages import Files, SiteError, digest

PAGE = "index.html"
# The page ends with the names of its files, and a hash that shows whether it has been edited.
_SEALED = re.compile(r"(.*<!-- gradwalk's files: ([\w. -]*) -->\n)<!-- (\w+) -->\n", re.DOTALL)


def hashed_name(name: str, content: bytes) -> str:
    return f"{Path(name).stem}-{digest(content)[:16]}{Path(name).suffix}"


def own_files(folder: Path) -> set[str]:
    """What an earlier build put beside its page. An error if the page is anyone else's."""
    if folder.exists() and not folder.is_dir():
        raise SiteError(f"{folder} is a file: name a folder for the site")
    if not (page := folder / PAGE).exists():
        return set()
    sealed = _SEALED.fullmatch(page.read_text("utf-8", errors="replace"))
    if not sealed or digest(sealed[1].encode()) != sealed[3]:
        raise SiteError(
            f"{page} was not written by gradwalk, or has been edited since: "
            "move it away, or name another folder"
        )
    return set(sealed[2].split())


def publish(folder: Path, page: str, files: Files) -> None:
    """Write the site whole, or leave the folder as it was."""
    outdated = own_files(folder) - files.keys()
    added = [folder / name for name in files if not (folder / name).exists()]
    page += f"<!-- gradwalk's files: {' '.join(files)} -->\n"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in files.items():
            atomic.write(folder / name, content)
        atomic.write(folder / PAGE, f"{page}<!-- {digest(page.encode())} -->\n")
    except BaseException:
        for path in added:
            path.unlink(missing_ok=True)
        raise
    for name in outdated:
        (folder / name).unlink(missing_ok=True)
