import functools
import gzip
import hashlib
import http.server
import struct
import threading

import numpy as np
import pytest

from nn.datasets import MNIST, FashionMNIST
from nn.errors import FileError

IMAGES = np.random.default_rng(0).integers(0, 256, (5, 28, 28), np.uint8)
LABELS = np.array([3, 1, 4, 1, 9], np.uint8)
IMAGES_FILE, LABELS_FILE = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"
DEBIAN = FashionMNIST.system_folder


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, code="-", size="-"):
        self.server.paths.append(self.path)

    def copyfile(self, source, output):
        output.write(source.read(self.server.limit))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / IMAGES_FILE).write_bytes(gzip.compress(idx(IMAGES)))
    (folder / LABELS_FILE).write_bytes(gzip.compress(idx(LABELS)))
    return folder


@pytest.fixture(autouse=True)
def server(folder, tmp_path, monkeypatch):
    """Every test here has both data sets pointed at a loopback server and an empty cache."""
    handler = functools.partial(Handler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.paths, server.limit = [], -1
        server.url = f"http://127.0.0.1:{server.server_port}"
        sums = {f.name[:12]: hashlib.sha256(f.read_bytes()).hexdigest() for f in folder.iterdir()}
        for kind in (MNIST, FashionMNIST):
            monkeypatch.setattr(kind, "url", server.url)
            monkeypatch.setattr(kind, "sha256", sums)
        monkeypatch.setenv("GRADWALK_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


def check(data):
    assert (data.images.dtype, data.labels.dtype) == (np.float32, np.int64)
    np.testing.assert_allclose(data.images, IMAGES / 255, rtol=1e-7)
    assert data.labels.tolist() == LABELS.tolist()


def test_a_named_folder_comes_first(folder, server):
    check(FashionMNIST(folder))
    assert not server.paths


def put(folder, images=IMAGES):
    folder.mkdir(parents=True)
    (folder / IMAGES_FILE).write_bytes(idx(images))  # unpacked, but still named .gz
    (folder / LABELS_FILE.removesuffix(".gz")).write_bytes(gzip.compress(idx(LABELS)))


@pytest.mark.parametrize("place", ["raw", "mnist", "archive (1)/MNIST_data/raw"])
def test_nested_folders_and_misleading_names(place, tmp_path):
    put(tmp_path / "data" / place)
    for other in "FashionMNIST/raw", "fashion-mnist", "KMNIST":
        put(tmp_path / "data" / other, IMAGES[::-1])
    check(MNIST(tmp_path / "data"))


def test_no_folder_is_guessed(tmp_path):
    put(tmp_path / "data" / "MNIST" / "raw")
    with pytest.raises(FileNotFoundError):
        FashionMNIST(tmp_path / "data")
    put(tmp_path / "data" / "a")
    put(tmp_path / "data" / "b")
    with pytest.raises(FileError, match="both"):
        FashionMNIST(tmp_path / "data")


def test_unpacked_files_and_torchvision_folders(tmp_path):
    raw = tmp_path / "MNIST" / "raw"
    raw.mkdir(parents=True)
    (raw / "train-images.idx3-ubyte").write_bytes(idx(IMAGES))
    (raw / "train-labels-idx1-ubyte").write_bytes(idx(LABELS))
    check(MNIST(str(tmp_path)))


def test_the_system_package_comes_before_a_download(folder, server, monkeypatch):
    monkeypatch.setattr(FashionMNIST, "system_folder", folder)
    check(FashionMNIST())
    check(FashionMNIST(folder / "empty", download=True))
    assert not server.paths


def test_a_download_is_cached_and_mended(server, tmp_path, capfd):
    check(MNIST())
    check(MNIST())
    check(MNIST(download=False))
    assert server.paths == [f"/{IMAGES_FILE}", f"/{LABELS_FILE}"]
    assert "\r" not in capfd.readouterr().err
    (tmp_path / "cache" / "MNIST" / "raw" / LABELS_FILE).write_bytes(b"damaged")
    check(MNIST())
    assert server.paths[2:] == [f"/{LABELS_FILE}"]


def test_a_named_folder_is_filled_only_on_request(server, tmp_path):
    with pytest.raises(FileNotFoundError, match=f"{IMAGES_FILE} is missing.*download=True"):
        MNIST(tmp_path / "mine")
    assert not server.paths
    check(MNIST(tmp_path / "mine", download=True))
    check(MNIST(tmp_path / "mine"))


def test_failed_downloads_leave_nothing_behind(server, folder, tmp_path):
    with pytest.raises(ConnectionError, match=r"404.*mirror"):
        MNIST(mirror=f"{server.url}/elsewhere/")
    server.limit = 100
    with pytest.raises(ConnectionError, match="Try again"):
        MNIST()
    server.limit = -1
    (folder / IMAGES_FILE).write_bytes(gzip.compress(idx(IMAGES[::-1])))
    with pytest.raises(FileError, match="wrong checksum"):
        MNIST()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


PACKED = gzip.compress(idx(IMAGES), compresslevel=0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (IMAGES_FILE, b"", "cut off"),
        (IMAGES_FILE, PACKED[:2000], "cut off"),
        (IMAGES_FILE, PACKED[:-3], "cut off"),
        (IMAGES_FILE, gzip.compress(idx(IMAGES)[:-1]), "cut off"),
        (IMAGES_FILE, PACKED[:900] + bytes([PACKED[900] ^ 1]) + PACKED[901:], "corrupt.*CRC"),
        (IMAGES_FILE, b"<html>Not found</html>", "corrupt"),
        (IMAGES_FILE, gzip.compress(idx(IMAGES[:, :5])), "MNIST's kind"),
        (IMAGES_FILE, gzip.compress(struct.pack(">4I", 0x803, 2**31, 28, 28)), "limit"),
        (LABELS_FILE, gzip.compress(idx(LABELS) + b"\0"), "goes on"),
        (LABELS_FILE, gzip.compress(idx(LABELS[:4])), "5 images.*4 labels"),
        (LABELS_FILE, gzip.compress(idx(LABELS + 1)), "label 10"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_damaged_file_is_named(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(FileError, match=message) as caught:
        MNIST(folder)
    assert name in str(caught.value) and "copy the file again" in str(caught.value)


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_the_real_test_set():
    data = FashionMNIST(train=False, download=False)
    assert data.images.shape == (10_000, 28, 28)
    assert (data.images.min(), data.images.max()) == (0, 1)
    assert np.bincount(data.labels).tolist() == [1000] * 10
    assert data.classes[data.labels[0]] == "Ankle boot"
