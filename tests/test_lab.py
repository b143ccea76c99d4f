import json
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from cscl import lab
from cscl.lab import copies, record
from cscl.lab.notebook import Notebook

NAME, NEW, NEWER = (f"01_lesson{end}.ipynb" for end in ("", "-new", "-new-2"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_the_copies_are_whole_notebooks_that_stand_alone(cscl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "12 lessons copied" in cscl("lab", "--copy-only")
    for lesson in lab.lessons():
        copy = nbformat.read(tmp_path / "cscl-lessons" / lesson.name, 4)
        nbformat.validate(copy)
        assert copy.cells == nbformat.read(lesson, 4).cells and "jupytext" not in copy.metadata


def test_a_second_run_keeps_every_file_and_restores_a_deleted_one(cscl, tmp_path):
    folder = tmp_path / "Zoë's $work"
    cscl("lab", folder, "--copy-only")
    edited, deleted, *_ = sorted(folder.glob("*.ipynb"))
    edited.write_text("my answers")
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    deleted.unlink()
    assert f"{deleted.name} was missing" in cscl("lab", folder, "--copy-only")
    assert contents(folder) == before


def test_a_file_that_is_no_longer_a_notebook_is_kept(cscl, tmp_path):
    (tmp_path / lab.lessons()[0].name).write_text("[]")
    assert "11 lessons copied" in cscl("lab", tmp_path, "--copy-only", "--no-solutions")


@pytest.mark.parametrize("lesson", lab.lessons(), ids=lambda path: path.stem)
def test_a_handout_keeps_the_lesson_and_no_line_of_a_solution(cscl, tmp_path, lesson):
    cscl("lab", tmp_path, "--copy-only", "--no-solutions")
    handout, full = nbformat.read(tmp_path / lesson.name, 4), nbformat.read(lesson, 4)
    nbformat.validate(handout)
    kept = [c for c in full.cells if not {"solution", "answer"} & {*c.metadata.get("tags", ())}]
    assert handout.cells == kept and not any("<details>" in cell.source for cell in kept)
    text = json.dumps(handout)
    assert not re.search("(?i)\\bsolution", text)
    solutions = [cell.source for cell in full.cells if "<summary>Solution" in cell.source]
    assert len(solutions) >= 2
    for solution in solutions:
        last = re.findall(r"(?m)^    (return .*)$", solution)[-1]
        assert json.dumps(last + "\n")[1:-1] not in text


def test_handouts_never_mix_with_solutions(cscl, tmp_path):
    cscl("lab", tmp_path / "full", "--copy-only")
    before = contents(tmp_path / "full")
    assert "new folder" in cscl("lab", tmp_path / "full", "--copy-only", "--no-solutions")
    assert contents(tmp_path / "full") == before
    cscl("lab", tmp_path / "handouts", "--copy-only", "--no-solutions")
    before = contents(tmp_path / "handouts")
    for options in ([], ["--no-solutions"]):
        assert "0 lessons copied" in cscl("lab", tmp_path / "handouts", "--copy-only", *options)
    assert contents(tmp_path / "handouts") == before


def test_a_misspelt_option_copies_nothing(cscl, tmp_path):
    assert cscl("lab", tmp_path, "--copy-only", "--no-solution") == 2
    assert contents(tmp_path) == {}


def test_make_lab_works_in_copies_that_git_ignores():
    root = Path(__file__).parents[1]
    assert "$(BIN)/cscl lab" in map(str.strip, (root / "Makefile").read_text().splitlines())
    assert "cscl-lessons/" in (root / ".gitignore").read_text().split()


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Install a version of a course that has one lesson."""
    original = tmp_path / "package" / "lessons" / NAME
    original.parent.mkdir(parents=True)
    monkeypatch.setattr(copies, "HERE", tmp_path / "package")

    def install(version, printed="one\ntwo\n"):
        cells = [
            new_markdown_cell(f"Version {version}\nof a lesson"),
            new_code_cell("blank", outputs=[new_output("stream", text=printed)]),
            new_markdown_cell("secret"),
            new_code_cell("secret"),
        ]
        for cell, tag in zip(cells[1:], ("exercise", "solution", "answer"), strict=True):
            cell.metadata.tags = [tag]
        kernel = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), original)
        return original

    install(1)
    return install


@pytest.fixture
def mine(tmp_path):
    return tmp_path / "mine"


@pytest.fixture
def update(cscl, release, mine):
    return lambda *options: cscl("lab", mine, "--copy-only", *options)


def versions(folder):
    return {name: int(re.search(rb"Version (\d)", x)[1]) for name, x in contents(folder).items()}


def change(path, edit=lambda cells: cells[1].update(source="my answer")):
    """Edit and save, as Jupyter does."""
    notebook = nbformat.read(path, 4)
    notebook.metadata["language_info"] = {"name": "python"}
    edit(notebook.cells)
    nbformat.write(notebook, path)
    return path.read_bytes()


@pytest.mark.parametrize("saved", [False, True])
def test_a_copy_that_was_never_edited_is_refreshed(release, update, mine, saved):
    update()
    if saved:
        change(mine / NAME, lambda cells: cells[0].update(id="another"))
    before = contents(mine)
    assert "Nothing is new" in update() and contents(mine) == before
    release(2)
    assert f"{NAME} is now the latest" in update() and versions(mine) == {NAME: 2}


WORK = {
    "typed": lambda cells: cells[1].update(source="my answer"),
    "added": lambda cells: cells.append(new_code_cell("mine")),
    "deleted": lambda cells: cells.pop(1),
    "moved": lambda cells: cells.reverse(),
    "run": lambda cells: cells[1].outputs[0].update(text="my result"),
    "made into slides": lambda cells: cells[0].metadata.update(slideshow={"slide_type": "slide"}),
}


@pytest.mark.parametrize("work", WORK)
def test_a_newer_lesson_goes_beside_any_work_once(release, update, mine, work):
    update()
    saved = change(mine / NAME, WORK[work])
    assert "Nothing is new" in update()
    release(2)
    assert f"{NEW} is the latest" in update() and "Nothing is new" in update()
    assert versions(mine) == {NAME: 1, NEW: 2}
    (mine / NEW).unlink()
    assert "Nothing is new" in update() and contents(mine) == {NAME: saved}


def test_the_lesson_beside_is_itself_refreshed_or_kept(release, update, mine):
    update()
    change(mine / NAME)
    for version in (2, 3):
        release(version)
        update()
        assert versions(mine) == {NAME: 1, NEW: version}
    saved = change(mine / NEW)
    release(4)
    update()
    assert versions(mine) == {NAME: 1, NEW: 3, NEWER: 4} and contents(mine)[NEW] == saved


def test_new_outputs_alone_are_not_worth_a_second_file(release, update, mine):
    update()
    release(1, printed="three")
    assert "is now the latest" in update()
    change(mine / NAME)
    release(1, printed="four")
    assert "Nothing is new" in update()


@pytest.mark.parametrize("stored", [None, "", "[]", '{"handouts": false, "fingerprints": 3}'])
def test_with_no_record_every_unknown_file_is_kept(release, update, mine, stored):
    update()
    release(2)
    for _ in range(2):
        (mine / record.RECORD).unlink()
        if stored is not None:
            (mine / record.RECORD).write_text(stored)
        update()
        assert versions(mine) == {NAME: 1, NEW: 2}


def test_a_copy_from_before_there_were_records_is_known(release, update, mine, monkeypatch):
    assert len(record.UNRECORDED) == 102
    update()
    (mine / record.RECORD).unlink()
    # Stored fingerprints are of no use unless they are always computed in the same way.
    monkeypatch.setattr(record, "UNRECORDED", ["5e7a85c4cd2b0bef"])
    release(2)
    update()
    assert versions(mine) == {NAME: 2}


@pytest.mark.parametrize("loss", [None, record.RECORD, NAME])
@pytest.mark.parametrize("edited", [False, True])
def test_handouts_never_gain_solutions(release, update, mine, loss, edited):
    update("--no-solutions")
    if edited:
        change(mine / NAME)
    if loss:
        (mine / loss).unlink()
    release(2)
    update()
    assert 2 in versions(mine).values() and b"secret" not in b"".join(contents(mine).values())


@pytest.mark.parametrize("damage", [b"", b"\xff\xfe{", b'{"cells": [3]}', b'{"cells": [{}]}'])
def test_a_damaged_copy_is_named_and_kept(release, mine, damage, caplog):
    lab.copy_lessons(mine)
    (mine / NAME).write_bytes(damage)
    release(2)
    lab.copy_lessons(mine)
    assert f"{NAME} does not open" in caplog.text
    assert contents(mine)[NAME] == damage and Notebook.read(mine / NEW)


def test_the_originals_can_be_opened_and_are_left_alone(cscl, release):
    original = release(1)
    assert "Nothing is new" in cscl("lab", original.parent, "--copy-only")
    assert list(original.parent.iterdir()) == [original]
