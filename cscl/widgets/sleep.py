"""The widgets of lesson 08."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from cscl import plots
from cscl.aha import ContinualLearner
from cscl.aha.experiments.dreams import dream_images
from cscl.widgets.explorer import Experiment, Explorer, Progress, choice, slider

LOOPS = 3  # the most that the gallery shows
SHARES, RATES = (0.1, 0.25, 0.5, 0.75, 0.9, 1), (0.0001, 0.0002, 0.0005, 0.001, 0.002)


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


def replay_experiment(
    night: Callable[..., Iterable[ArrayLike]],
    runs: Sequence[object],
    steps: Sequence[int],
    first: plots.Picture,
) -> Experiment:
    """One night for each of `runs`. `first` is shown until the button is pressed.

    `night(run, recent=..., learning_rate=...)` yields the old and the new classes' accuracy after
    each of `steps`.
    """

    def run(recent: float, rate: float) -> Progress:
        title = f"Today's share {recent:.0%}, learning rate {rate:g}"
        curves = np.zeros((len(runs), len(steps), 2))
        for done, one in enumerate(runs):
            for check, scores in enumerate(night(one, recent=recent, learning_rate=rate)):
                curves[done, check] = scores
                yield (done + check / len(steps)) / len(runs), None
            so_far = {f"{title}: {done + 1} of {len(runs)} runs": curves[: done + 1]}
            yield (done + 1) / len(runs), plots.sleep_curves(so_far, steps)

    return Experiment(
        run,
        first,
        "Sleep",
        recent=slider("Today's share", {f"{share:.0%}": share for share in SHARES}, 0.5),
        rate=slider("Learning rate", RATES, 0.0005),
    )
