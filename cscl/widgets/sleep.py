"""The widgets of lesson 08."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from torch import Tensor

from cscl import plots
from cscl.aha import AHAConfig, ContinualLearner
from cscl.aha.config import Bias
from cscl.aha.experiments.consolidation import Run, sleep_curve
from cscl.aha.experiments.dreams import dream_images
from cscl.aha.vision import Encoder
from cscl.widgets.explorer import Experiment, Explorer, Progress, choice, slider

LOOPS = 3  # the most that the gallery shows
REPLAYS: dict[Bias, str] = {
    "novelty": "Interleaved, by novelty",
    "none": "Interleaved, all alike",
    "focused": "Focused on the new class",
}


def dream_gallery(learners: Mapping[str, ContinualLearner]) -> Explorer:
    """Random recalls from any of `learners`, each of which has studied something."""

    @cache
    def dreamt(name: str, night: int) -> Tensor:
        return dream_images(learners[name], 10, LOOPS, seed=night)

    def draw(name: str, loops: int, night: int) -> plots.Picture:
        passes = dreamt(name, night)[: 1 + loops]
        titles = ["From noise", *(f"Big loop × {count}" for count in range(1, loops + 1))]
        return plots.ink_rows(dict(zip(titles, passes, strict=True)), "Each column is one dream")

    return Explorer(
        draw,
        name=choice("Hippocampus", {name: name for name in learners}),
        loops=slider("Big loops", range(1 + LOOPS), 2),
        night=slider("Night", range(1, 11), 1),
    )


def sleep_experiment(
    encoder: Encoder, config: AHAConfig, runs: Sequence[Run], first: plots.Picture
) -> Experiment:
    """Let a learner sleep once for each of `runs`. `first` is shown until the button is pressed."""

    def run(bias: Bias, rate: float, rounds: int) -> Progress:
        changed = config.with_replay(bias=bias, rounds=rounds, learning_rate=rate)
        dreams = "1 dream" if rounds == 1 else f"{rounds} dreams"
        title, curves = f"{REPLAYS[bias]}: learning rate {rate:g}, {dreams} an item", []
        for one in runs:
            curves.append(sleep_curve(encoder, changed, one))
            yield (
                len(curves) / len(runs),
                plots.sleep_curves({title: np.stack(curves)}) if len(curves) > 1 else None,
            )

    return Experiment(
        run,
        first,
        "Sleep",
        bias=choice("Replay", {name: bias for bias, name in REPLAYS.items()}),
        rate=slider("Learning rate", (0.001, 0.003, 0.01, 0.03, 0.1), config.replay.learning_rate),
        rounds=slider("Dreams an item", (1, 2, 5, 10, 25), config.replay.rounds),
    )
