"""Figures made afresh in seconds, from a seed, shipped weights or tokens, and synthetic glyphs."""

import math

import torch

from cscl import aha, plots
from cscl.aha.experiments.dreams import dream_images
from cscl.classics import amnesia, interference, notebook, semantics
from cscl.data import load_images
from cscl.data.augment import damage
from cscl.scamnet.experiments import collapse, regulation


def overview(seed: int) -> plots.Picture:
    learner, studied, cues, _ = _studied(6, seed)
    shown = {"Seen once": studied.ink, "Another writer,\npartly erased": cues.ink}
    dreams = dream_images(learner, 6, 0, seed)[0]
    produced = {
        "Recalled\nfrom that": learner.recall(cues).image,
        "Replayed in sleep,\nfrom noise": dreams,
    }
    return plots.overview(shown, produced)


def circuit(seed: int) -> plots.Picture:
    learner, studied, cues, codes = _studied(20, seed)
    recall = learner.recall(cues[:1])
    verdict = f"The right label, of twenty, gets probability {recall.labels[0, 0]:.2f}."
    return plots.circuit(studied[:1], codes[0], cues[:1], recall, "none", verdict)


def supervision_collapse(seed: int) -> plots.Picture:
    sets = (load_images("glyphs", split, collapse.SIDE, 150) for split in ("train", "test"))
    result = collapse.supervision_collapse(next(sets), next(sets), seed=seed)
    first_error = int(result.distances["trained"][-1].argmin(1).argmax())
    return plots.collapse_trial(result, "trained", result.steps[-1], first_error)


def regulation_maps(seed: int) -> plots.Picture:
    return plots.before_and_after(regulation.figure_tasks(regulation.photo_tokens(), seed))


def ab_ac(seed: int) -> plots.Picture:
    return plots.ab_ac(interference.ab_ac(seed=seed), "A plain network (simulated here)")


def separated_ab_ac(seed: int) -> plots.Picture:
    return plots.ab_ac(interference.ab_ac(0.05, seed=seed), "Separated codes (simulated here)")


def differentiation(seed: int) -> plots.Picture:
    return plots.differentiation(semantics.develop(seed=seed), 800)


def penguin(seed: int) -> plots.Picture:
    told = semantics.introduce_a_bird(semantics.develop(seed=seed).net)
    schedules = {"Focused": False, "Interleaved": True}
    return plots.newcomer(
        {k: semantics.learn_newcomer(told, "penguin", v) for k, v in schedules.items()}
    )


def gradient(_seed: int) -> plots.Picture:
    return plots.gradient(amnesia.STUDIES["Kim and Fanselow, rats"], (1, 7, 14, 28, 56))


def overfitting(seed: int) -> plots.Picture:
    nights = notebook.Nights.simulate(seed=seed)
    worlds = {"No noise": math.inf, "Some noise (SNR 4)": 4, "Nearly all noise (SNR 0.05)": 0.05}
    return plots.replay_errors({k: notebook.consolidate(nights, v) for k, v in worlds.items()})


def _studied(
    count: int, seed: int
) -> tuple[aha.ContinualLearner, aha.Percepts, aha.Percepts, torch.Tensor]:
    """A learner, what it has seen once, damaged drawings by another writer, and its codes."""
    learner = aha.ContinualLearner(seed=seed, device="cpu")
    drawings = load_images("glyphs", "test", aha.SIDE, classes=count).by_class()
    studied, others = (learner.encoder.perceive(drawings[:, writer]) for writer in (0, 1))
    cues = damage(others.ink, "occlusion", 0.3, torch.Generator().manual_seed(seed))
    return learner, studied, learner.encoder.encode(cues), learner.study(studied, range(count))
