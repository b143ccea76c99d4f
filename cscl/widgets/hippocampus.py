"""The widgets of lessons 06 and 07."""

from functools import cache

import torch
from torch import Tensor

from cscl import plots
from cscl.aha import DEFAULT, ContinualLearner, Percepts
from cscl.aha.config import Lesion, Rule
from cscl.aha.experiments import completion, separation
from cscl.aha.vision import Encoder
from cscl.data.augment import damage
from cscl.widgets.explorer import Explorer, choice, player, slider

ACTIVITIES = {"0.4%": 0.004, "1%": 0.01, "2.5%": 0.025, "10%": 0.1, "25%": 0.25, "50%": 0.5}
INHIBITIONS = (0.0, 0.05, 0.1, 0.2, 0.4, 1.0)
RULES: dict[str, Rule] = {"Pseudo-inverse": "pseudo-inverse", "Hebbian": "hebbian"}
LOADS = (0.03, 0.08, 0.12, 0.16, 0.2, 0.3, 0.4, 0.5, 0.7)


def percentages(*values: int) -> dict[str, float]:
    return {f"{value}%": value / 100 for value in values}


def morph_explorer(encoder: Encoder, ink: Tensor) -> Explorer:
    """Morph between pairs of the characters `ink` (2 * pairs, 1, S, S)."""
    morphs = [separation.morph(encoder, *pair) for pair in ink.split(2)]

    def draw(step: int, activity: float, inhibition: float, pair: int) -> plots.Picture:
        morph = morphs[pair - 1]
        separator = separation.separator_with(encoder.width, 1600, activity, inhibition)
        pairs = separation.code_pairs(
            separator, morph.features[:1].expand_as(morph.features), morph.features
        )
        return plots.morph_codes(morph, pairs, step)

    return Explorer(
        draw,
        step=slider("Morph", {f"{5 * step}%": step for step in range(21)}, 7),
        activity=slider("Units that fire", ACTIVITIES, 0.01),
        inhibition=slider("Inhibition", INHIBITIONS, 0.0),
        pair=slider("Pair of characters", range(1, len(morphs) + 1), 1),
    )


def separation_explorer() -> Explorer:
    inputs = separation.random_pairs(torch.linspace(0, 1, 120), width=32)

    def draw(activity: float, units: int, inhibition: float) -> plots.Picture:
        separator = separation.separator_with(32, units, activity, inhibition)
        return plots.separation_curve(separation.code_pairs(separator, *inputs))

    return Explorer(
        draw,
        activity=slider("Units that fire", ACTIVITIES, 0.025),
        units=slider("Units", (250, 500, 1000, 2000, 4000, 8000), 2000),
        inhibition=slider("Inhibition", INHIBITIONS, 0.0),
    )


def recall_player(patterns: Tensor) -> Explorer:
    """Store `completion.as_patterns` pictures, damage one, and play its recall."""
    networks = {rule: completion.hopfield(patterns, rule, steps=40) for rule in RULES.values()}

    def draw(step: int, erased: bool, share: float, rule: Rule, item: int) -> plots.Picture:
        target = patterns[item - 1]
        cue = completion.erase(target, share) if erased else completion.flip(target, share)
        return plots.settling(completion.watch(networks[rule], target, cue), step)

    step = slider("Step", range(41), 6)
    return Explorer(
        draw,
        player(step),
        step=step,
        erased=choice("Damage", {"Flip random pixels": False, "Erase from the bottom": True}),
        share=slider("How much", percentages(0, 10, 20, 30, 40, 50, 60, 80), 0.3),
        rule=choice("Learning rule", RULES),
        item=slider("Character", range(1, len(patterns) + 1), 1),
    )


def capacity_explorer() -> Explorer:
    shares, sizes = percentages(0, 5, 10, 20, 30), (50, 100, 150)
    curves = {  # all at once, in a second, so that the controls answer without delay
        (flipped, units): {
            name: completion.capacity(rule, LOADS, flipped, units, networks=6)
            for name, rule in RULES.items()
        }
        for flipped in shares.values()
        for units in sizes
    }
    labels = "Load: patterns stored for each unit", "Random patterns recalled"
    return Explorer(
        lambda flipped, units: plots.score_curves(LOADS, curves[flipped, units], *labels),
        flipped=slider("Cue's units flipped", shares, 0.1),
        units=slider("Units", sizes, 100),
    )


def circuit_explorer(encoder: Encoder, studied: Percepts, cues: Percepts) -> Explorer:
    """Study each of `studied`, and recall from the matching one of `cues`."""

    @cache
    def learnt(lesion: Lesion) -> tuple[ContinualLearner, Tensor]:
        learner = ContinualLearner(encoder, DEFAULT.with_hippocampus(lesion=lesion))
        return learner, learner.study(studied, list(range(len(studied))))

    def draw(lesion: Lesion, hidden: float, number: int) -> plots.Picture:
        (learner, codes), item = learnt(lesion), number - 1
        cue = encoder.encode(
            damage(cues.ink[item:number], "occlusion", hidden, torch.Generator().manual_seed(item))
        )
        recall = learner.recall(cue)
        probability = float(recall.labels[0, item])
        verdict = (
            f"The right label gets probability {probability:.2f}. Chance is {1 / len(studied):.2f}."
        )
        return plots.circuit(studied[item:number], codes[item], cue, recall, lesion, verdict)

    regions = {
        "None": "none",
        "Dentate gyrus": "separator",
        "Input to CA3": "retriever",
        "CA3's recurrence": "completer",
        "CA1": "mapper",
    }
    return Explorer(
        draw,
        lesion=choice("Lesion", regions),
        hidden=slider("Width of erased disc", percentages(0, 15, 30, 45, 60, 75), 0.3),
        number=slider("Character", range(1, len(studied) + 1), 1),
    )
