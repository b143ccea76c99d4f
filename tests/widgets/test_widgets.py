"""nbval sees only a widget's first picture, so these tests move every control."""

import io
import itertools

import ipywidgets as ipw
import pytest
import torch
from helpers import random
from PIL import Image

from cscl import aha, plots, scamnet, widgets
from cscl.aha.experiments.completion import as_patterns
from cscl.assets import stored_result
from cscl.classics import notebook, semantics
from cscl.data import Episodes, Task, load_images
from cscl.lifetime import Life, LifetimeConfig
from cscl.lifetime.watching import side_by_side
from cscl.scamnet.experiments import averaging, collapse, distillation, regulation
from cscl.scamnet.pretraining import load_reconstructor
from cscl.widgets import days, lifetime
from cscl.widgets.explorer import Experiment

pytestmark = pytest.mark.filterwarnings("error")


def characters(size=48):
    return load_images("glyphs", "val", size, classes=12)


def episode_explorer():
    images = characters()
    return widgets.episode_explorer(
        images, {"Pixels": images.pixels.flatten(1) / 255, "$x^": random(240, 4)}
    )


def algorithm_stepper():
    images = characters(24)
    trainer = averaging.live_trainer(images, 0.01, scamnet.DualNetConfig())
    return widgets.algorithm_stepper(next(trainer.run(1)), 0.2, 0.99)


def percepts(count):
    encoder = aha.load_encoder("characters")
    return encoder, encoder.perceive(
        characters(52).by_class()[:count, :2].transpose(0, 1).flatten(0, 1)
    )


def circuit_explorer():
    encoder, seen = percepts(3)
    return widgets.circuit_explorer(encoder, seen[:3], seen[3:])


def dream_gallery():
    encoder, seen = percepts(3)
    learners = {
        part: aha.ContinualLearner(encoder, aha.DEFAULT.with_hippocampus(lesion=part))
        for part in ("none", "completer")
    }
    for learner in learners.values():
        learner.study(seen, range(6))
    return widgets.dream_gallery(learners)


def replay_experiment():
    def night(run, recent, learning_rate):
        return [(90, run), (90 - 80 * recent, run + 1e4 * learning_rate)]

    return widgets.replay_experiment(night, [0, 5], [0, 1], plots.algorithm_diagram())


def forgetting_explorer():
    images = characters()
    episode = Episodes(images.catalogue, Task(), 1)[0]
    return widgets.forgetting_explorer(
        images, episode, {0: episode.targets, 9: 0 * episode.targets}
    )


def days_experiment():
    features = torch.nn.functional.normalize(
        random(36, 256).float() + 2 * random(12, 256).float().repeat_interleave(3, 0)
    )
    seen = aha.Percepts(torch.ones(36, 1, 52, 52), features)
    return widgets.days_experiment(aha.load_encoder("characters"), seen, 12, plots.course_map())


def short_life():
    return Life.of(load_images("glyphs", "val", 52, classes=20), days=2, per_day=3, shots=2)


def life_player():
    *_, diaries = side_by_side(short_life(), LifetimeConfig(capacity=9, steps=3, batch=8))
    return widgets.life_player(diaries)


def few_draws():
    tasks = regulation.figure_tasks(regulation.photo_tokens(), draws=3)
    return {name: tasks[name] for name in ("Task 1", "Random vectors")}


BUILDERS = {
    "sweep_explorer": lambda: widgets.sweep_explorer(stored_result("ablate-sweep")),
    "life_player": life_player,
    "life_experiment": lambda: widgets.life_experiment(
        short_life(), LifetimeConfig(capacity=9, steps=2, batch=8), plots.course_map()
    ),
    "forgetting_explorer": forgetting_explorer,
    "days_experiment": days_experiment,
    "interference_explorer": widgets.interference_explorer,
    "development_explorer": lambda: widgets.development_explorer(semantics.develop(2, every=500)),
    "newcomer_explorer": lambda: widgets.newcomer_explorer(semantics.develop(2).net),
    "gradient_explorer": widgets.gradient_explorer,
    "overfitting_explorer": lambda: widgets.overfitting_explorer(notebook.Nights.simulate(2)),
    "lesion_explorer": lambda: widgets.lesion_explorer(notebook.Nights.simulate(2)),
    "morph_explorer": lambda: widgets.morph_explorer(
        aha.load_encoder("characters"), percepts(2)[1].ink
    ),
    "separation_explorer": widgets.separation_explorer,
    "recall_player": lambda: widgets.recall_player(as_patterns(percepts(2)[1].ink)),
    "capacity_explorer": widgets.capacity_explorer,
    "circuit_explorer": circuit_explorer,
    "dream_gallery": dream_gallery,
    "replay_experiment": replay_experiment,
    "episode_explorer": episode_explorer,
    "collapse_explorer": lambda: widgets.collapse_explorer(
        collapse.supervision_collapse(characters(24), characters(24), 4, 2)
    ),
    "patch_explorer": lambda: widgets.patch_explorer(
        scamnet.load_model("omniglot").backbone, characters()
    ),
    "mask_explorer": lambda: widgets.mask_explorer(load_reconstructor(), characters()),
    "distillation_stepper": lambda: widgets.distillation_stepper(
        distillation.live_pretrainer(characters(24))
    ),
    "collapse_experiment": lambda: widgets.collapse_experiment(characters(24), []),
    "inside_explorer": lambda: widgets.inside_explorer(
        {name: scamnet.load_model(name).backbone for name in scamnet.plumbing.loading.SHIPPED},
        characters(),
    ),
    "tracking_explorer": widgets.tracking_explorer,
    "algorithm_stepper": algorithm_stepper,
    "training_experiment": lambda: widgets.training_experiment(
        characters(24), characters(24), plots.algorithm_diagram()
    ),
    "weights_explorer": widgets.weights_explorer,
    "regulation_player": lambda: widgets.regulation_player(few_draws()),
    "staleness_explorer": lambda: widgets.staleness_explorer(random(10, 6, 20, 8).float()),
}


@pytest.fixture(params=sorted(set(widgets.__all__) - {"teaching_pad", "sample_drawings"}))
def widget(request, monkeypatch):
    monkeypatch.setattr(averaging, "STEPS", 2)
    monkeypatch.setattr(lifetime, "STEPS", (1, 2))
    monkeypatch.setattr(days, "DAYS", 1)
    monkeypatch.setattr(days, "SEEDS", 1)
    small = aha.SeparatorConfig(128)
    for name, config in days.NEOCORTICES.items():
        quick = config.with_replay(steps=5).with_hippocampus(separator=small)
        monkeypatch.setitem(days.NEOCORTICES, name, quick)
    monkeypatch.setattr(distillation, "STEPS", 3)
    return BUILDERS[request.param]()


def values_of(control):
    return list(control._options_values)


def show(widget, name, value):
    widget.controls[name].value = value
    if isinstance(widget, Experiment):
        widget.button.click()
        while widget.screen.resume():
            pass
        assert widget.bar.value == 1 and not widget.button.disabled
    assert widget.screen.message in ("", "Finished.") and len(widget.screen.description) > 30
    return widget.screen.png


def test_every_option_of_every_control_draws(widget):
    for name, control in widget.controls.items():
        first = control.value
        pictures = {show(widget, name, value) for value in values_of(control)}
        assert len(pictures) > 1, f"{name} changes nothing"
        assert all(Image.open(io.BytesIO(picture)).width <= 1000 for picture in pictures)
        assert control.description[0].isupper() and "_" not in control.description
        control.value = first


def test_all_ends_together_and_in_any_order(widget):
    start = widget.values()
    first = show(widget, *next(iter(start.items())))
    ends = [
        values_of(c) if isinstance(c, ipw.Dropdown) else (values_of(c)[0], values_of(c)[-1])
        for c in widget.controls.values()
    ]
    for values in itertools.product(*ends):
        for name, value in zip(widget.controls, values, strict=True):
            widget.controls[name].value = value
        show(widget, name, value)
    assert [show(widget, name, value) for name, value in reversed(start.items())][-1] == first


def test_the_play_button_drives_the_step_and_first_goes_back_to_the_start():
    widget = BUILDERS["recall_player"]()
    (play,) = [child for child in widget.children if isinstance(child, ipw.Play)]
    play.playing = True
    assert widget.values()["step"] == 0
    play.value = play.max
    assert widget.values()["step"] == 40
    widget.controls["step"].value = 9
    assert play.value == 9
