"""The widgets of lessons 00, 01 and 09."""

import math
from collections.abc import Mapping
from dataclasses import replace

from torch import Tensor

from cscl import plots
from cscl.classics import Subjects, amnesia, interference, notebook, semantics
from cscl.data import Episode, ImageSet
from cscl.widgets.explorer import Explorer, choice, slider

RATIOS = {"0.05": 0.05, "0.25": 0.25, "1": 1.0, "4": 4.0, "16": 16.0, "No noise": math.inf}


def forgetting_explorer(
    images: ImageSet, episode: Episode, answers: Mapping[int, Tensor]
) -> Explorer:
    """`answers` to the episode's queries, after so many steps on its last class alone."""

    def draw(steps: int) -> plots.Picture:
        right = (answers[steps] == episode.targets).view(len(episode.classes), -1).float()
        heading = f"Old characters: {right[:-1].mean():.0%} right. New one: {right[-1].mean():.0%}."
        return plots.episode_grid(images, episode, answers[steps], f"{heading} Errors are boxed.")

    return Explorer(draw, steps=slider("Steps on the new one", list(answers), max(answers)))


def interference_explorer() -> Explorer:
    shares = {f"{share:.0%}": share for share in (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5)}
    runs = {  # all at once, so that the controls answer without delay
        (activity, interleaved): interference.ab_ac(activity, interleaved, subjects=10)
        for activity in shares.values()
        for interleaved in (False, True)
    }

    def draw(activity: float, interleaved: bool) -> plots.Picture:
        result = runs[activity, interleaved]
        return plots.ab_ac(result, f"Separated codes, which overlap by {result.overlap:.2f}")

    return Explorer(
        draw,
        activity=slider("Units active", shares, 0.05),
        interleaved=choice("Practice", {"Second list only": False, "Both lists": True}),
    )


def development_explorer(development: semantics.Development) -> Explorer:
    return Explorer(
        lambda epoch: plots.differentiation(development, epoch),
        epoch=slider("Epoch", development.epochs, development.epochs[len(development.epochs) // 3]),
    )


def newcomer_explorer(net: Subjects) -> Explorer:
    """`net` already knows the newcomer for a bird."""
    rates, schedules = (0.01, 0.03, 0.1, 0.3, 1.0), {"focused": False, "interleaved": True}
    runs = {  # all at once, in a second, so that the controls answer without delay
        (name, rate): {
            f"{name.title()}, {schedule}": semantics.learn_newcomer(net, name, interleaved, rate)
            for schedule, interleaved in schedules.items()
        }
        for name in semantics.NEWCOMERS
        for rate in rates
    }
    return Explorer(
        lambda name, rate: plots.newcomer(runs[name, rate]),
        name=choice("Newcomer", {"Penguin (swims)": "penguin", "Sparrow (flies)": "sparrow"}),
        rate=slider("Learning rate", rates, 0.1),
    )


def gradient_explorer() -> Explorer:
    def draw(
        consolidation: float, hippocampal_decay: float, cortical_decay: float
    ) -> plots.Picture:
        model = replace(
            amnesia.STUDIES["Kim and Fanselow, rats"],
            consolidation=consolidation,
            hippocampal_decay=hippocampal_decay,
            cortical_decay=cortical_decay,
        )
        return plots.gradient(model, (1, 7, 14, 28, 56))

    return Explorer(
        draw,
        consolidation=slider("Consolidation rate", (0, 0.01, 0.04, 0.1, 0.4), 0.04),
        hippocampal_decay=slider("Hippocampal decay", (0, 0.01, 0.05, 0.1, 0.25), 0.05),
        cortical_decay=slider("Neocortical decay", (0, 0.003, 0.011, 0.03, 0.075), 0.011),
    )


def overfitting_explorer(nights: notebook.Nights) -> Explorer:
    return Explorer(
        lambda snr: plots.replay_errors({_teacher(snr): notebook.consolidate(nights, snr)}),
        snr=slider("Signal to noise", RATIOS, 4.0),
    )


def lesion_explorer(nights: notebook.Nights) -> Explorer:
    def draw(snr: float, regulated: bool) -> plots.Picture:
        run = notebook.consolidate(nights, snr)
        return plots.after_a_lesion(run.regulated() if regulated else run, _teacher(snr))

    return Explorer(
        draw,
        snr=slider("Signal to noise", RATIOS, 1.0),
        regulated=choice("Replay", {"Stops when it stops helping": True, "Never stops": False}),
    )


def _teacher(snr: float) -> str:
    return "A teacher with no noise" if snr == math.inf else f"Signal-to-noise ratio {snr:g}"
