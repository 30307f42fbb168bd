"""`gradwalk lessons`."""

from pathlib import Path

import jupytext
import nbformat

from autograd.cli import main

DEMOS = Path(__file__).parents[2] / "demos"


def cells(notebook):
    return [(cell.cell_type, cell.source.strip()) for cell in notebook.cells]


def test_each_notebook_has_the_cells_that_jupytext_finds(tmp_path):
    assert main(["lessons", str(tmp_path)]) == 0
    for lesson in DEMOS.glob("[0-9]*.py"):
        notebook = nbformat.read(tmp_path / f"{lesson.stem}.ipynb", as_version=4)
        nbformat.validate(notebook)
        assert cells(notebook) == cells(jupytext.read(lesson))
    assert (tmp_path / "solutions.md").exists()


def test_a_students_work_is_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["lessons"])
    first, second, *_ = sorted(Path("lessons").iterdir())
    first.write_text("my answers")
    second.unlink()
    main(["lessons"])
    assert first.read_text() == "my answers"
    assert second.exists()
    assert "Saved 1 file in lessons, and left alone" in capsys.readouterr().out


def test_a_file_in_place_of_the_folder_is_refused(tmp_path, capsys):
    (tmp_path / "notes").touch()
    assert main(["lessons", str(tmp_path / "notes")]) == 2
    assert "notes" in capsys.readouterr().err
