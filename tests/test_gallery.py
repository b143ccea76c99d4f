import json
import re
from pathlib import Path

from PIL import Image

from cscl import gallery
from cscl.assets import RESULTS, stored_result
from cscl.gallery import drawing, measuring
from cscl.scamnet.experiments import ablation

COMMITTED = Path(__file__).parents[1] / "figures"


def words(svg):
    """matplotlib notes each piece of text in a comment."""
    return re.findall("<!-- (.*?) -->", svg.read_text("utf-8"))


def test_every_figure_is_drawn_and_the_committed_ones_are_in_step(cscl, tmp_path):
    files = json.loads(cscl("figures", "--out", tmp_path, "--json"))
    names = {path.name for path in COMMITTED.iterdir() if path.is_file()}
    assert {Path(file).name for file in files} | {"README.md"} == names
    assert (COMMITTED / "README.md").read_text("utf-8") == drawing.page(COMMITTED)
    descriptions = re.findall(r"!\[(.*)\]", (tmp_path / "README.md").read_text("utf-8"))
    assert len(set(descriptions) - {f.caption for f in gallery.FIGURES}) == len(gallery.FIGURES)
    for figure in gallery.FIGURES:
        assert Image.open(tmp_path / f"{figure.name}.png").convert("L").getextrema()[0] < 100
        if figure.results or "table" in figure.name:
            assert words(tmp_path / f"{figure.name}.svg") == words(COMMITTED / f"{figure.name}.svg")


def test_descriptions_are_in_the_files_and_outlast_a_later_call(cscl, tmp_path):
    cscl("figures", "scam-net-table-2", "--out", tmp_path)
    (tmp_path / "aha-system.png").write_text("damaged")
    cscl("figures", "course-map", "--out", tmp_path)
    page = (tmp_path / "README.md").read_text("utf-8")
    (description,) = re.findall(r"!\[(.*)\]\(scam-net-table-2.png\)", page)
    assert "79.45 ± 0.53" in description
    assert description in (tmp_path / "scam-net-table-2.svg").read_text("utf-8")
    assert f"![{gallery.choose(['aha-system'])[0].caption}]" in page


def test_a_table_keeps_published_measured_and_not_run_apart(cscl, tmp_path):
    cscl("figures", "scam-net-table-2", "--out", tmp_path)
    text = words(tmp_path / "scam-net-table-2.svg")
    ours = "{accuracy:.1f} ± {ci95:.1f}".format(**stored_result("fc100-tuned-5-shot"))
    order = ["Published", "79.45 ± 0.53", "Measured here", "not run", ours]
    assert sorted(order, key=text.index) == order and text.count("not run") == 12


def test_the_papers_differences_follow_from_its_tables():
    wanted = {"dual_net": (5.39, 1.84), "class_token": (2.0, None), "memory": (1.74, None)}
    wanted |= {"kl": (-0.33, -1.42), "euclidean": (-1.01, -1.15), "manhattan": (-0.71, -0.51)}
    assert wanted == ablation.PUBLISHED


def test_names_choose_figures_and_a_users_readme_is_kept(cscl, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert len(json.loads(cscl("figures", "aha-table-1", "--out", tmp_path, "--json"))) == 2
    assert (tmp_path / "README.md").read_text() == "mine"
    assert len(gallery.choose(["scam-net-table", "scam-net-table-1"])) == 6
    assert "aha-table-1" in cscl("figures", "table-9", "--out", tmp_path)
    assert all(f.name.startswith(tuple(drawing.SECTIONS)) for f in gallery.FIGURES)


def test_each_stored_result_came_from_the_command_that_would_measure_it_again():
    commands = {path.stem: stored_result(path.stem)["command"] for path in RESULTS.iterdir()}
    assert commands == {k: f"cscl {v} --json" for k, (v, _) in measuring.COMMANDS.items()}


def test_recompute_says_how_long_measures_and_resumes(cscl, tmp_path, monkeypatch):
    monkeypatch.setitem(measuring.COMMANDS, "ablate-speed", ("ablate speed --model tiny", 7))
    command = "figures", "scam-net-table-4", "--out", tmp_path, "--recompute", "--seed", 3
    said = []
    monkeypatch.setattr(measuring.log, "info", lambda text, *values: said.append(text % values))
    cscl(*command)
    file = tmp_path / "recomputed" / "seed-3" / "ablate-speed.json"
    result, written = json.loads(file.read_bytes()), file.stat().st_mtime_ns
    assert "about 7 minutes" in said[0] and result["seed"] == 3
    shown = "{mean:.3f} ± {ci95:.3f}".format(**result["dual_net"])
    assert shown in words(tmp_path / "scam-net-table-4.svg")
    cscl(*command)
    assert "Keeping 1" in said[-1] and file.stat().st_mtime_ns == written
    file.write_text("{")
    assert f"{file} is damaged" in cscl(*command)


def test_a_figure_of_ones_own_result_has_its_own_name_and_says_so(cscl, tmp_path):
    mine = stored_result("aha-consolidate") | {"command": "cscl aha consolidate --out $x^{"}
    mine["long_term"]["novel"] = 12.3
    (file := tmp_path / "a=b.json").write_text(json.dumps(mine), "utf-16")
    draw = "figures", "--out", tmp_path, "--json", "--result"
    names = [Path(x).name for x in json.loads(cscl(*draw, f"aha-consolidate={file}"))]
    assert names[::2] == ["aha-table-1-own.png", "aha-table-1-bars-own.png"]
    text = " ".join(words(tmp_path / "aha-table-1-own.svg"))
    assert "12.3 ±" in text and "In place of aha-consolidate: cscl aha consolidate" in text
    assert "aha-consolidate, " in cscl(*draw, f"consolidate={file}")
    assert "like that of `cscl aha lake --json`" in cscl(*draw, f"aha-lake={file}")


def test_a_tilde_means_home_and_a_folder_in_the_way_is_named(cscl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "slides" / "course-map.svg").mkdir(parents=True)
    message = cscl("figures", "course-map", "--out=~/slides")
    assert "course-map.svg" in message and "partial" not in message
    assert {p.name for p in tmp_path.rglob("*")} == {"slides", "course-map.png", "course-map.svg"}


def test_recompute_names_missing_data_before_any_work(cscl, tmp_path):
    assert "cscl data fetch" in cscl("figures", "--out", tmp_path, "--recompute")
    assert not list(tmp_path.iterdir())
