"""A checksummed, cached download."""

import os
from pathlib import Path

from autograd.extras import require
from nn.errors import FileError
from nn.progress import Progress


def cache_folder() -> Path:
    named = os.environ.get("GRADWALK_DATA")
    return Path(named or require("pooch", "download").os_cache("gradwalk")).expanduser()


def fetch(url: str, sha256: str, folder: Path) -> Path:
    """The file at `url`, kept in `folder`. A copy that is there and whole is not fetched again."""
    pooch, requests = require("pooch", "download"), require("requests", "download")
    base, _, name = url.rpartition("/")

    def stream(url: str, draft: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=30) as response, open(draft, "wb") as file:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with Progress() as progress:
                for chunk in response.iter_content(2**16):
                    file.write(chunk)
                    progress.show(file.tell(), size, f"{name}  {file.tell() / 1e6:.1f} MB")

    advice = "Try again, pass another `mirror`, or fetch the files yourself and name their folder"
    try:
        return Path(pooch.create(folder, base, registry={name: sha256}).fetch(name, None, stream))
    except requests.RequestException as error:
        raise ConnectionError(f"could not download {url} ({error}). {advice}") from None
    except ValueError as error:
        raise FileError(
            f"the download of {url} has the wrong checksum, so it was discarded. {advice}"
        ) from error
