"""The widgets of lesson 03."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from cscl import plots
from cscl.data import ImageSet
from cscl.scamnet import Backbone
from cscl.scamnet.experiments import distillation
from cscl.scamnet.experiments.filling import handful, masks_at
from cscl.scamnet.experiments.inside import look_inside
from cscl.scamnet.pretraining import IBot, Pretrainer, Reconstructor, Vitals
from cscl.scamnet.pretraining.masking import Shape
from cscl.widgets.explorer import Experiment, Explorer, Progress, choice, slider


def mask_explorer(net: Reconstructor, images: ImageSet) -> Explorer:
    def draw(ratio: float, shape: Shape, number: int) -> plots.Picture:
        originals = net.kept_backbone.resize_and_crop(handful(images, 7, number))
        masks = masks_at(ratio, shape, len(originals), net.kept_backbone.grid, number)
        hidden = f"{masks[0].sum()} of {masks[0].numel()} patches ({masks.float().mean():.0%})"
        title = f"{hidden} are hidden, and redrawn in the tint"
        return plots.filled_in(originals, masks, net.fill_in(originals, masks), title)

    return Explorer(
        draw,
        ratio=slider("Share hidden", {f"{10 * n}%": n / 10 for n in range(11)}, 0.3),
        shape=choice("Shape", {"Scattered patches": "scattered", "Blocks": "blocks"}),
        number=slider("Characters", range(1, 11), 1),
    )


@torch.no_grad()
def distillation_stepper(trainer: Pretrainer) -> Explorer:
    """Walk through the class-token loss for the images of the trainer's next batch."""
    net = trainer.net
    assert isinstance(net, IBot)
    views = next(trainer.pieces(trainer.images[trainer.batch(trainer.steps_done)]))
    result, centre = net(views, distillation.COLD), net.centres[0].clone()
    masked = views.masks[1].flatten(1).any(1).nonzero().flatten()[:8].tolist()

    def draw(stage: int, number: int) -> plots.Picture:
        image = masked[number - 1]
        logits, target = result.teacher_logits[0, image], result.teacher[0, image]
        guess = result.student[1, image]
        both = [("Probability", target), ("Probability", guess.exp())]
        stages: list[tuple[list[tuple[str, Tensor] | None], str]] = [
            ([None, None], "Make two views of one drawing, each distorted in its own way."),
            ([None, None], "Hide some patches from the student. The teacher sees everything."),
            (
                [("Logit", logits), None],
                "The teacher's class token is compared with every prototype.",
            ),
            (
                [("Logit − centre", logits - centre), None],
                "Centring: subtract each prototype's recent average.\n"
                "What is left is how this image differs from the others.",
            ),
            (
                [both[0], None],
                "Sharpening: a softmax at a low temperature. This is the target.",
            ),
            (
                [*both],
                "The student answers from its own view, at a higher temperature.\n"
                f"The cross-entropy between the two is {-target @ guess:.2f} nats.",
            ),
            (
                [*both],
                "One gradient step moves the student towards the target. Then the teacher's\n"
                f"weights move {1 - net.config.momentum:.0%} of the way towards the student's.",
            ),
        ]
        mask = views.masks[1, image] if stage > 1 else None
        return plots.distillation_step(views.whole[:, image], mask, *stages[stage - 1])

    return Explorer(
        draw,
        stage=slider("Stage", range(1, 8), 6),
        number=slider("Drawing", range(1, len(masked) + 1), 1),
    )


def collapse_experiment(images: ImageSet, first: Sequence[Vitals]) -> Experiment:
    """Pretrain a very small network on demand. `first` is shown until the button is pressed."""

    def run(centring: bool, sharpening: bool, seed: int) -> Progress:
        name = f"Centring {'on' if centring else 'off'}, sharpening {'on' if sharpening else 'off'}"
        steps, signs = distillation.STEPS, list[Vitals]()
        for vitals in distillation.watch(
            distillation.live_pretrainer(images, centring, sharpening, seed)
        ):
            signs.append(vitals)
            due = len(signs) % 30 == 0 or len(signs) == steps
            runs = {f"{name}, seed {seed}": signs}
            yield (
                len(signs) / steps,
                plots.vital_signs(runs, distillation.PROTOTYPES, steps) if due else None,
            )

    return Experiment(
        run,
        plots.vital_signs(
            {"Centring on, sharpening on, seed 0": first},
            distillation.PROTOTYPES,
            distillation.STEPS,
        ),
        centring=choice("Centring", {"On": True, "Off": False}),
        sharpening=choice("Sharpening", {"On": True, "Off": False}),
        seed=slider("Random seed", range(5), 0),
    )


def inside_explorer(backbones: Mapping[str, Backbone], images: ImageSet) -> Explorer:
    """The first of `backbones`, beside any of them."""
    first, *others = backbones

    def draw(name: str, number: int) -> plots.Picture:
        chosen = handful(images, 4, number)
        return plots.inside({key: look_inside(backbones[key], chosen) for key in (first, name)})

    return Explorer(
        draw,
        name=choice("Compare with", {name: name for name in others}),
        number=slider("Characters", range(1, 11), 1),
    )
