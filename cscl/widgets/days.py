"""The widget of lesson 10 that follows a learner over many days."""

import numpy as np

from cscl import aha, plots
from cscl.aha.experiments.stream import Days, live
from cscl.aha.vision import Encoder
from cscl.widgets.explorer import Experiment, Progress, choice, slider

DAYS, SEEDS = 6, 3
NEOCORTICES = {"Linear": aha.GRADUAL, "Cosine": aha.COSINE}


def days_experiment(
    encoder: Encoder, percepts: aha.Percepts, classes: int, first: plots.Picture
) -> Experiment:
    """`percepts` go class by class. `first` is shown until the button is pressed."""

    def run(kind: str, rehearsal: int, per_day: int) -> Progress:
        config = NEOCORTICES[kind].with_neocortex(rehearsal=rehearsal)
        runs = np.empty((SEEDS, 1 + DAYS, 2))
        for seed in range(SEEDS):
            plan = Days.shuffled(percepts, classes, DAYS, per_day, seed)
            start = plan.fit_known(aha.ContinualLearner(encoder, config, seed=seed))
            for day, scores in enumerate(live(start, plan)):
                runs[seed, day] = scores
                yield (seed + (1 + day) / (1 + DAYS)) / SEEDS, None
            curves = {f"{rehearsal} imagined samples a step": runs[: seed + 1]}
            title = f"{kind}: {plan.known} known, {per_day} new a day"
            yield (seed + 1) / SEEDS, plots.many_days(curves, title)

    return Experiment(
        run,
        first,
        "Live",
        kind=choice("Neocortex", {name: name for name in NEOCORTICES}),
        rehearsal=slider("Imagined samples", (0, 4, 16, 64, 256), 64),
        per_day=slider("New classes a day", (1, 3, 5), 5),
    )
