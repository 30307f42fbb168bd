"""A file is written whole, or not at all."""

import os

import pytest

from autograd import atomic

posix = pytest.mark.skipif(os.name == "nt", reason="modes and links are POSIX's")


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
def test_a_new_file_has_the_usual_mode_and_an_old_one_keeps_its_own(tmp_path):
    usual, path = tmp_path / "usual", tmp_path / "a.txt"
    usual.touch()
    with atomic.replacing(path) as draft:
        draft.chmod(0o600)
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    atomic.write(path, "θ")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o640, "θ".encode())


@posix
def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    atomic.write(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_bytes() == b"new"


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(IsADirectoryError, match="add a file name"):
        atomic.write(tmp_path, "")
