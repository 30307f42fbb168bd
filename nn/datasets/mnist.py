"""MNIST and Fashion-MNIST: find the files, else download them, and read them."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from typing import ClassVar

import numpy as np

from autograd.atomic import PathLike
from nn.data import TensorDataset
from nn.datasets.download import cache_folder, fetch
from nn.errors import FileError
from nn.tables import Array

MAX_EXAMPLES = 1_000_000
MAX_NESTING = 3  # how many folders below `root` are searched
# These sets use the same file names, so only the name of a folder tells them apart.
SET_NAMES = re.compile(r"fashion|kuzushiji|(?<![a-z])[fekq][-_]?mnist|mnist")
ADVICE = "copy the file again, or delete it and pass download=True"


class MNIST(TensorDataset):
    """Handwritten digits, by Yann LeCun, Corinna Cortes and Christopher Burges.

    `images` is float32 from 0 to 1, of shape (n, 28, 28); `labels` is int64. The files come from
    the folder `root`, or else from a cached download. A named folder is downloaded into only
    with `download=True`, and nothing is downloaded with `download=False`. `mirror` is another
    address for the same files.
    """

    classes: tuple[str, ...] = tuple("0123456789")
    url = "https://ossci-datasets.s3.amazonaws.com/mnist/"
    system_folder: Path | None = None
    _folder_names: tuple[str, ...] = ("mnist",)
    sha256: ClassVar[dict[str, str]] = {
        "train-images": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "train-labels": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "t10k-images": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "t10k-labels": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    }

    def __init__(
        self,
        root: PathLike | None = None,
        train: bool = True,
        *,
        download: bool | None = None,
        mirror: str | None = None,
    ) -> None:
        part = "train" if train else "t10k"
        download = root is None if download is None else download
        images_file = self._locate(f"{part}-images", 3, root, download, mirror)
        labels_file = self._locate(f"{part}-labels", 1, root, download, mirror)
        images, labels = read_idx(images_file, (28, 28)), read_idx(labels_file, ())
        if len(images) != len(labels):
            raise FileError(
                f"{images_file} has {len(images)} images, but {labels_file} has {len(labels)} "
                f"labels: {ADVICE}"
            )
        if labels.max() >= len(self.classes):
            raise FileError(f"{labels_file} is corrupt: it has the label {labels.max()}; {ADVICE}")
        super().__init__(np.divide(images, 255, dtype=np.float32), labels.astype(np.int64))
        self.images, self.labels = self.tensors

    def _locate(
        self, stem: str, ndim: int, root: PathLike | None, download: bool, mirror: str | None
    ) -> Path:
        name = f"{stem}-idx{ndim}-ubyte"
        dotted = f"{stem}.idx{ndim}-ubyte"  # as 7-Zip unpacks it
        spellings = f"{name}.gz", name, dotted, f"{dotted}.gz"
        named = None if root is None else Path(root).expanduser()
        raw = Path(type(self).__name__, "raw")  # as in torchvision: the sets' file names are alike
        if named and (
            found := _first_file([named, named / raw], spellings) or self._nested(named, spellings)
        ):
            return found
        places = [self.system_folder] if self.system_folder and (download or not named) else []
        if found := _first_file(places, spellings):
            return found
        folder = (named or cache_folder()) / raw
        if download:
            url = f"{(mirror or self.url).rstrip('/')}/{name}.gz"
            return fetch(url, self.sha256[stem], folder)
        if found := _first_file([folder], spellings):
            return found
        raise FileNotFoundError(
            f"{name}.gz is missing from {os.path.abspath(named or folder)}: name the folder that "
            "holds it, or pass download=True"
        )

    def _nested(self, root: Path, names: tuple[str, ...]) -> Path | None:
        """The file in the nearest folder below `root`, unless that is named after another set."""
        for depth in range(1, MAX_NESTING + 1):
            folders = [x for x in sorted(root.glob("*/" * depth)) if self._may_hold(x, root)]
            files = [file for folder in folders if (file := _first_file([folder], names))]
            if len(files) > 1:
                raise FileError(f"both {files[0]} and {files[1]} could be meant: name one's folder")
            if files:
                return files[0]
        return None

    def _may_hold(self, folder: Path, root: Path) -> bool:
        for part in reversed(folder.relative_to(root).parts):
            if sets := set(SET_NAMES.findall(part.lower())):
                return (sets - {"mnist"} or sets) <= set(self._folder_names)
        return True


class FashionMNIST(MNIST):
    """Zalando's clothes, by Han Xiao, Kashif Rasul and Roland Vollgraf. Use it as `MNIST`.

    Debian's package `dataset-fashion-mnist` comes before a download.
    """

    classes = (
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    )
    url = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
    system_folder = Path("/usr/share/datasets/fashion-mnist")
    _folder_names = ("fashion", "fmnist", "f-mnist", "f_mnist")
    sha256: ClassVar[dict[str, str]] = {
        "train-images": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "train-labels": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "t10k-images": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "t10k-labels": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    }


def _first_file(folders: list[Path], names: tuple[str, ...]) -> Path | None:
    return next(filter(Path.is_file, (folder / name for folder in folders for name in names)), None)


def read_idx(path: Path, item_shape: tuple[int, ...]) -> Array:
    """An IDX file of bytes: a type code, the length of each axis, then the numbers."""
    import gzip
    import zlib

    ndim = 1 + len(item_shape)
    with path.open("rb") as start:  # a browser may unpack a download and keep its name
        is_packed = start.read(2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if is_packed else path.open("rb") as file:

            def read(size: int) -> bytes:
                if len(content := file.read(size)) < size:
                    raise EOFError
                return content

            code, count, *shape = np.frombuffer(read(4 + 4 * ndim), ">u4").tolist()
            if (code, *shape) != (0x800 + ndim, *item_shape):
                raise ValueError("it does not start as a file of MNIST's kind does")
            if not 0 < count <= MAX_EXAMPLES:
                raise ValueError(f"it claims {count:,} examples, and the limit is {MAX_EXAMPLES:,}")
            content = read(count * math.prod(item_shape))
            if file.read(1):  # reaching the end also makes gzip test its checksum
                raise ValueError(f"it goes on after its {count} examples")
    except EOFError:
        raise FileError(f"{path} is cut off: {ADVICE}") from None
    except (ValueError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError(f"{path} is corrupt ({error}): {ADVICE}") from None
    return np.frombuffer(content, np.uint8).reshape(count, *item_shape)
