"""Write a file whole, or leave the old one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


def destination(path: PathLike) -> Path:
    """The file that saving to `path` would replace. Call it before slow work, to fail early."""
    target = Path(path).expanduser().resolve()  # so that a link stays a link
    if target.is_dir():
        raise IsADirectoryError(f"cannot save to {path}: it is a folder; add a file name")
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"cannot save to {path}: the folder {target.parent} does not exist; create it first"
        )
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary file with the extension of `path`, which replaces it if the block succeeds."""
    target = destination(path)
    draft = target.with_name(f".{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        usual_mode = draft.stat().st_mode  # some writers swap in a private file of their own
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        else:
            draft.chmod(usual_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write(path: PathLike, content: str | bytes) -> None:
    """Save bytes, or text as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
