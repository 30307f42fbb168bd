"""Building the site trusts no download, and harms no folder."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from autograd import atomic
from autograd.cli import main
from autograd.site import packages
from autograd.site.folder import publish
from autograd.site.packages import Package, SiteError

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {x.name: x.read_bytes() for x in folder.iterdir()}


def test_a_new_site_replaces_only_the_old_one(tmp_path):
    publish(tmp_path, "first", {"a-1.bin": b"1", "b-1.bin": b"b"})
    (tmp_path / "notes.bin").write_text("the teacher's")
    publish(tmp_path, "second", {"a-2.bin": b"2", "b-1.bin": b"b"})
    assert contents(tmp_path).keys() == {"index.html", "a-2.bin", "b-1.bin", "notes.bin"}
    assert (tmp_path / "index.html").read_text().startswith("second")


@pytest.mark.parametrize("edit", [lambda page: "My course", lambda page: f"<h1>Week 2</h1>{page}"])
def test_a_page_of_someone_elses_is_kept(tmp_path, edit, capsys):
    publish(tmp_path, "first", {"a-1.bin": b"1"})
    page = tmp_path / "index.html"
    page.write_text(edit(page.read_text()))
    before = contents(tmp_path)
    assert main(["site", str(tmp_path)]) == 2
    assert "name another folder" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_old_site_whole(tmp_path, monkeypatch):
    publish(tmp_path, "first", {"a-1.bin": b"1", "b-1.bin": b"b"})
    before, write = contents(tmp_path), atomic.write

    def failing(path, content):
        if path.name == "index.html":
            raise OSError("no space left")
        write(path, content)

    monkeypatch.setattr(atomic, "write", failing)
    with pytest.raises(OSError, match="no space"):
        publish(tmp_path, "second", {"a-2.bin": b"2", "b-1.bin": b"b"})
    assert contents(tmp_path) == before


def test_without_npm_it_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["site", str(tmp_path / "site")]) == 2
    assert "install Node.js" in capsys.readouterr().err
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("open('a.tgz', 'w').write('altered')", "does not have the expected SHA-256"),
        ("raise SystemExit('no network')", "could not fetch a 1.0: no network"),
    ],
)
def test_a_bad_download_is_refused(tool, message):
    package = Package("a", "1.0", packages.digest(b"original"))
    with pytest.raises(SiteError, match=message):
        packages._fetched(package, [sys.executable, "-c", tool])


def test_the_site_has_just_what_the_wheel_needs_in_pyodide():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pyodide = {"sys_platform": "emscripten", "platform_machine": "wasm32", "python_version": "3.14"}
    requirements = map(Requirement, declared["dependencies"])
    needed = {x.name: x for x in requirements if not x.marker or x.marker.evaluate(pyodide)}
    assert needed.keys() == {x.name for x in packages.WHEELS}
    assert all(x.version in needed[x.name].specifier for x in packages.WHEELS)
