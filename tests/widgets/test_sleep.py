"""What lesson 08's experiment says that it has run."""

import torch
from helpers import random

from cscl import aha, plots, widgets
from cscl.aha.experiments.consolidation import Run


def test_a_night_is_titled_in_the_words_of_its_controls():
    features = torch.nn.functional.normalize(random(400, 256).float())
    runs = [Run.shuffled(aha.Percepts(torch.ones(400, 1, 52, 52), features), s) for s in (0, 1)]
    config = aha.GRADUAL.with_replay(steps=10, learning_rate=0.03)
    experiment = widgets.sleep_experiment(
        aha.load_encoder("characters"), config, runs, plots.course_map()
    )
    for name, bias in experiment.controls["bias"].options.items():
        *_, (_, picture) = experiment.run(bias=bias, rate=0.1, rounds=1)
        assert picture.axes[0].get_title() == f"{name}: learning rate 0.1, 1 dream an item"
