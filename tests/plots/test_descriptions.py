import ast
import inspect
import math

import numpy as np
import pytest
import torch
from PIL import Image

from cscl import plots
from cscl.aha.experiments.completion import Settling
from cscl.aha.experiments.separation import Pairs
from cscl.classics.amnesia import TwoTraces
from cscl.classics.interference import Forgetting
from cscl.classics.notebook import EPOCHS, Consolidation
from cscl.classics.semantics import Acquisition
from cscl.data import Episodes, Task
from cscl.estimates import Estimate
from cscl.plots import words
from cscl.plots.style import HIPPOCAMPUS
from cscl.scamnet.attribution import Matches
from cscl.scamnet.experiments.averaging import LearningCurves, Tracking
from cscl.scamnet.experiments.collapse import Collapse
from cscl.scamnet.experiments.regulation import RedrawnTask, Regulation
from cscl.scamnet.pretraining import Vitals

pytestmark = pytest.mark.filterwarnings("error")


def says(figure, *phrases):
    assert [phrase for phrase in phrases if phrase not in figure.description] == []


@pytest.mark.parametrize("name", [name for name in plots.__all__ if name.islower()])
def test_every_plot_describes_its_picture(name):
    tree = ast.parse(inspect.getsource(getattr(plots, name)))
    last = ast.unparse(tree.body[0].body[-1])
    assert last.startswith(("return figure.described(", "return heat_maps("))


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([9, 5, 1], "falls from 9 to 1"),
        ([1, 9.4, 9], "rises from 1 to 9"),
        ([1, 9, 4], "goes from 1 to 4, with a peak of 9 at noon"),
        ([math.nan, 9, 4], "falls from 9 to 4"),
        ([[4, 6], [0, 2], [5, 5]], "goes from 5 to 5, with a dip of 1 at noon"),
        ([-0.1, 0.2], "stays at 0"),
        ([9, 1.4, 1.2, 5], "goes from 9 to 5, with a dip of 1 at dusk"),
        ([3], "is 3"),
        ([math.nan], "has no values"),
        ([], "has no values"),
    ],
)
def test_the_course_of_a_curve(values, said):
    assert words.course(values, 0, at=["dawn", "noon", "dusk", "night"]) == said


def test_bars_are_read_out_and_a_thousand_are_summed_up():
    few = {"One": Estimate(40, 2), "Alone": Estimate(90, math.inf), "Lost": Estimate(math.nan, 1)}
    says(plots.score_bars(few, "Mine", 20), "Mine. One: 40.0 ± 2.0; Alone: 90.0; Lost: undefined")
    many = {f"{n} " + "x" * 99: Estimate((n + 500) % 1000 / 10, 1) for n in range(1000)}
    figure = plots.score_bars(many, "y" * 999)
    says(figure, "Of 1,000, the highest is 499 x", "…: 99.9 ± 1.0, and the lowest 500 x")
    assert len(figure.description) < 350


def test_curves_of_scores():
    scores = [Estimate(value, 1) for value in (20, 80, 50)]
    figure = plots.score_curves([0.1, 0.2, 0.4], {"Mine": scores}, "Load", "")
    says(figure, "from 0.1 to 0.4", "is 20.0 at 0.1, 80.0 at 0.2, 50.0 at 0.4")
    dipped = LearningCurves(range(1, 2), [0, 1, 2], scores, scores[::-1])
    says(plots.learning({"Run": dipped}), "episodes 1 to 2, and from then the worst is 50% and 20%")
    run = LearningCurves(range(0), [0, 1, 2], scores, scores[:1] * 3)
    says(plots.learning({"Run": run}), "Hippocampus goes from 20% to 50%", "Neocortex stays at 20%")
    says(plots.learning({"Run": LearningCurves(range(0), [0], scores[:1])}), "single net is 20%")


def test_forgetting_and_sleep():
    falling, rising = np.array([[90.0, 70], [10, 30]]), np.array([[0.0, 10], [50, 70]])
    figure = plots.ab_ac(Forgetting(falling, rising, 0))
    says(figure, "the first list falls from 80% to 20%, and the second rises from 5% to 60%")
    says(figure, "passes half at trial 1")
    curves = np.stack([falling.T, rising.T], 2)
    figure = plots.sleep_curves({"A": curves}, [0, 1])
    says(figure, "score falls from 80% to 20%", "classes' rises from 5%", "60% after one step")
    assert "one step" not in plots.sleep_curves({"A": curves}, [0, 5]).description
    says(plots.many_days({"A": curves}), "1 night.", "falls from 80% to 20%", "ends at 60%")


def test_a_newcomer_with_and_without_a_hippocampus():
    runs = {"Replay": Acquisition(np.array([[2.0, 2], [1, 1]]), np.zeros((2, 2, 8)))}
    figure = plots.newcomer(runs, hippocampus=np.array([0, 0.5]))
    says(figure, "its error falls from 2.00 to 1.00", "own answer has an error of 0.25")
    line = figure.axes[0].lines[-1]
    assert line.get_color() == HIPPOCAMPUS and list(line.get_ydata()) == [0.25, 0.25]
    assert "hippocampus" not in plots.newcomer(runs).description


def test_lesions():
    memory, new = np.linspace(1, 0.25, len(EPOCHS))[:, None], np.ones((len(EPOCHS), 1))
    new[3], new[-1] = 0.5, 2
    run = Consolidation(memory, new, new, np.array([0.1]))
    error = "goes from 1.00 to 2.00, with a dip of 0.50 at epoch 3"
    says(plots.replay_errors({"A": run}), error, "stored ones it ends at 0.25")
    says(plots.after_a_lesion(run, "A"), error, "stays at 90%", "removed it rises from 0% to 75%")
    figure = plots.gradient(TwoTraces(0.5, 0, 0, 1, 0, 0, 0), [0, 2])
    says(figure, "trace falls from 1.00 to 0.25", "lesioned score stays at 0%")


def test_errors_are_counted_by_row(glyphs):
    episode = Episodes(glyphs.catalogue, Task(3, 1, 4), 1)[0]
    answers = episode.targets.clone()
    answers[6] = 0
    says(plots.episode_grid(glyphs, episode, answers), "1 example and 4 queries", "A 4, B 3, C 4")
    says(plots.episode_grid(glyphs, episode, 0 * answers + 2), "Of 8 wrong ones, 8 say C")


def test_heat_maps_say_where_the_likeliest_class_matches():
    images, shares = torch.zeros(2, 1, 6, 6), torch.zeros(2, 3, 3)
    shares[0, 1, 1], shares[1, 0, 2] = 0.25, 0.75
    figure = plots.heat_maps(Matches(images, images[0], shares), ["cat", "dog"], truth=0)
    says(figure, "dog: p = 0.75, hottest at upper right; cat: p = 0.25, hottest at centre")
    says(figure, "75.0% of all", "right answer is cat")


def test_pictures_are_compared_with_the_truth():
    ink = torch.eye(4).expand(2, 1, 4, 4)
    figure = plots.ink_rows({"Stored": ink, "Negative": 1 - ink, "Blank": 0 * ink})
    says(figure, "Stored: correlation 1.00 with one", "-1.00 with the first row", "Blank: blank")
    masks = torch.tensor([[True, False], [False, False]]).expand(2, 2, 2)
    redrawn = 1 - ink
    redrawn[..., :2, :2] = ink[..., :2, :2]
    says(plots.filled_in(ink, masks, redrawn), "1.0 patches", "with the truth is 1.00")


def test_separation_and_completion():
    first, second = torch.tensor([[1.0, 1, 0, 0]]), torch.tensor([[0.0, 1, 1, 0]])
    figure = plots.separation_curve(Pairs(torch.tensor([0.9]), first, second))
    says(figure, "2 of 4 units", "similarity: 0.50 at 0.9.")
    result = Settling(first[0], torch.cat([1 - first, second, first]), -torch.arange(3.0), -2)
    says(plots.settling(result, 1), "4 of 4 pixels", "step 1, with 2 wrong", "energy is -1.0")


def test_memory_and_averaging():
    says(plots.memory_weights(torch.tensor([0.2, 0.8])), "oldest has 0.20", "1.47 effective")
    before = torch.tensor([1.0, -1])[:, None, None].expand(2, 5, 2)
    says(plots.real_distances({"Task": Regulation(before, before / 2)}), "Task, 0.25")
    raw, kept = torch.tensor([[[0.0, 4], [3, 4]], [[0, 4], [1.5, 4]]])[..., None].expand(2, 2, 2, 2)
    task = RedrawnTask(raw, kept, raw[:1], ["fox", "rose"])
    says(plots.before_and_after({"Task": task}), "Task: strays 1 to 0")
    says(plots.regulation_step(task, 2), "of fox", "draw 2, with a margin of -0.50", "it has 0.25")
    assert "Regulated" not in plots.regulation_step(task, 1).description
    ones = np.ones((1, 10))
    figure = plots.tracking(Tracking(0 * ones[0], ones, 0.5 * ones, -0.25 * ones))
    says(figure, "0.500 for the Hippocampus and 0.250 for the Neocortex")


def test_vital_signs_with_and_without_a_teacher():
    runs = {"iBOT": [Vitals(3, 1, 0.5, 2)], "Pixels": [Vitals(0.1, 1)], "New": []}
    figure = plots.vital_signs(runs, 64, 9)
    says(figure, "4.16", "entropy 0.50, information 1.50", "loss 0.10 at step 1", "no steps yet")


def test_diagrams_are_read_out():
    says(plots.brain_map("Slow\nnet", "Fast", "replay", "cues"), "Slow net.", "neocortex: replay")
    figure = plots.algorithm_diagram([("memory", "class_token")], "Line 14.")
    says(figure, "arrows from memory to class token. Line 14.")


def test_a_stored_picture_keeps_its_pixels(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(29, 57, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    figure = plots.stored_picture(tmp_path / "noise.png", "Noise.")
    (tmp_path / "again.png").write_bytes(figure.png())
    with Image.open(tmp_path / "again.png") as again:
        assert np.array_equal(again, pixels) and figure.description == "Noise."


def test_stored_results_and_collapse():
    figure = plots.effect_bars({"A": Estimate(-1, 0.5), "B": Estimate(2, 1)}, {"A": 3}, "")
    says(figure, "A: -1.00 ± 0.50 here, 3.00 published; B: 2.00 ± 1.00 here.")
    history = [{"epoch": n, "accuracy": 40 * n, "ci95": 1, "learnt_lambda": 1 / n} for n in (1, 2)]
    figure = plots.training_history({"history": history, "settings": {"episodes": 600}})
    says(figure, "1,200 training", "rises from 40.0% to 80.0%", "falls from 1.00 to 0.50")
    fair = torch.tensor([[[1.0, 2], [1, 3]]] * 2)
    distances = {"new": fair, "trained": torch.stack([fair[0], fair[0].flip(1)])}
    trials = dict.fromkeys(distances, torch.zeros(2, 3, 1, 4, 4))
    collapse = Collapse(torch.zeros(1, 1, 4, 4), [0, 9], trials, distances)
    says(plots.collapse_curves(collapse), "share rises from 0% to 100%", "it stays at 0%")
    says(plots.collapse_trial(collapse, "trained", 9, 1), "is 3 from", "the distractor decides")
