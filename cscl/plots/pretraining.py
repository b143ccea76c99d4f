"""Masks and reconstructions, iBOT's two answers, its vital signs, and the inside of a ViT."""

import math
from collections.abc import Mapping, Sequence

import torch
from matplotlib.axes import Axes
from torch import Tensor
from torch.nn.functional import interpolate, pad

from cscl.plots.lettering import plain
from cscl.plots.matching import HEAT
from cscl.plots.style import (
    GREEN,
    LOOKS,
    PURPLE,
    Picture,
    add_panel,
    canvas,
    extent,
    hold,
    panels,
    reference_line,
    show_image,
)
from cscl.plots.words import (
    correlation,
    counted,
    hottest,
    likeness_among,
    number,
    shortened,
    titled,
)
from cscl.scamnet.experiments.inside import Inside
from cscl.scamnet.pretraining import Vitals
from cscl.scamnet.pretraining.masking import pixel_masks

VEIL, TINT = torch.tensor([[0.34, 0.71, 0.91], [0.8, 0.92, 1.0]])[..., None, None]


def filled_in(
    images: Tensor, masks: Tensor, filled: Tensor | None = None, title: str = ""
) -> Picture:
    """Images (B, C, S, S) with masks (B, G, G). With `filled`, also the redrawing and the truth."""
    rows = {"Shown": _veiled(images, masks)}
    hidden, outcome = pixel_masks(masks, images.shape[-1] // masks.shape[-1]), ""
    if filled is not None:
        rows |= {"Redrawn": torch.where(hidden, filled * TINT, filled), "Original": images}
        under = hidden.expand_as(images)
        if under.any():
            likeness = correlation(filled[under], images[under])
            outcome = (
                f"Under the masks, the redrawing's correlation with the truth is {likeness}. "
                f"The redrawn images have {likeness_among(filled)} with one another, "
                f"and are darkest at the {hottest(-filled.mean((0, 1)))}"
            )
    side = 7.9 / len(images)
    figure, page = canvas(9, (side + 0.05) * len(rows) + 0.4)
    _strips(page, 1, side, rows, title)
    return figure.described(
        titled(counted(len(images), "masked image"), title),
        "" if title else f"On average, {masks.sum() / len(masks):.1f} patches are covered",
        outcome,
    )


def inside(networks: Mapping[str, Inside]) -> Picture:
    """For each network, side by side: the images, their patch tokens as colours, and attention."""
    count = len(next(iter(networks.values())).images)
    side = 7.7 / (count * len(networks))
    figure, page = canvas(9, 3 * side + 0.55)
    for column, (name, seen) in enumerate(networks.items()):
        pixels, pale = seen.images.shape[-1], 0.35 + 0.65 * seen.images.mean(1, keepdim=True)
        attention = (seen.attention * seen.attention[0].numel() / 4).clamp(max=1)  # 4 even shares
        heat = torch.from_numpy(HEAT(attention.numpy())).permute(0, 3, 1, 2).float()
        heat = interpolate(heat, pixels)
        colours = interpolate(seen.colours, pixels)
        rows = {
            "Image": seen.images,
            "Patch tokens,\nas colours": colours * seen.images
            if seen.images.shape[1] == 1
            else colours,
            "Class token's\nattention": pale.lerp(heat[:, :3], heat[:, 3:]),
        }
        left = 1.1 + column * (count * side + 0.15)
        _strips(page, left, side, rows, name, labelled=column == 0)
    said = [
        f"{shortened(name)}: a patch's place explains {_explained(seen.colours, (0,))} of its "
        f"colour, and its image {_explained(seen.colours, (2, 3))}. The most attended "
        f"patch gets {number(100 * seen.attention.amax((1, 2)).mean(), 1, '%')}"
        for name, seen in networks.items()
    ]
    return figure.described(
        f"{counted(count, 'image')}, with patch tokens as colours and the class token's attention",
        *said,
    )


def _explained(colours: Tensor, over: tuple[int, ...]) -> str:
    """The share of the variance of colours (B, 3, G, G) that is left by averaging `over` axes."""
    colours = colours - colours.mean((0, 2, 3), keepdim=True)
    return number(100 * colours.mean(over).square().mean() / colours.square().mean(), 0, "%")


def distillation_step(
    views: Tensor,
    mask: Tensor | None,
    bars: Sequence[tuple[str, Tensor] | None],
    caption: str,
) -> Picture:
    """Above, the teacher's view and what it makes of it. Below, the student's."""
    figure, page = canvas(9, 4.5)
    shown = views[0], views[1] if mask is None else _veiled(views[1:], mask[None])[0]
    said = []
    for row, (name, colour) in enumerate((("Teacher", GREEN), ("Student", PURPLE))):
        bottom, drawn = 2.9 - 1.75 * row, bars[row]
        show_image(page, (0.15, bottom, 1.25, 1.25), shown[row], f"{name}'s view")
        if drawn is None:
            continue
        ax = add_panel(figure, (2.4, bottom, 6.4, 1.25))
        label, values = drawn
        said.append(
            f"the {name.lower()}'s {label.lower()} is highest for prototype "
            f"{int(values.argmax())}, at {number(values.max())}"
        )
        ax.vlines(range(len(values)), 0, values.tolist(), color=colour, linewidth=5)
        ax.set(ylabel=label, xlabel="Prototype" * (row == 1 or bars[1] is None))
        if label == "Probability":
            ax.set(ylim=(0, 1), yticks=(0, 0.5, 1))
    figure.text(0.5, 0.07, caption, ha="center", va="center", fontsize=10.5)
    return figure.described(
        f"Two views of a drawing, with {0 if mask is None else int(mask.sum())} of the student's "
        "patches hidden",
        f"In the bars, {', and '.join(said)}" * bool(said),
        caption,
    )


def vital_signs(runs: Mapping[str, Sequence[Vitals]], prototypes: int, steps: int) -> Picture:
    figure, axes = panels(1, 3, (9, 3.5), (0.6, 0.9, 0.15, 0.35))
    figure.subplots_adjust(wspace=0.3)
    measures = {"loss": "Loss", "entropy": "Teacher's entropy", "information": "Information"}
    for ax, (measure, title) in zip(axes, measures.items(), strict=True):
        for (name, run), (colour, style) in zip(runs.items(), LOOKS, strict=False):
            ax.plot([getattr(step, measure) for step in run], style, color=colour, label=name)
        top = math.log(prototypes) * (2 if measure == "loss" else 1.15)
        ax.set(xlabel="Step", ylabel="Nats", xlim=(0, steps))
        hold([ax], 0, top)
        ax.set_title(title, fontsize=11)
    reference_line(axes[1], math.log(prototypes), "uniform")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=4, loc="lower center")
    return figure.described(
        "Curves of loss, entropy and information in nats, where a uniform answer's entropy is "
        f"{math.log(prototypes):.2f}",
        *(f"{shortened(name)}: {_last_signs(run)}" for name, run in runs.items()),
    )


def _last_signs(run: Sequence[Vitals]) -> str:
    if not run:
        return "no steps yet"
    signs = {name: getattr(run[-1], name) for name in ("loss", "entropy", "information")}
    known = [f"{name} {number(value)}" for name, value in signs.items() if value is not None]
    return f"{', '.join(known)} at step {len(run)}"


def _veiled(images: Tensor, masks: Tensor) -> Tensor:
    return torch.where(pixel_masks(masks, images.shape[-1] // masks.shape[-1]), VEIL, images)


def _strips(
    page: Axes,
    left: float,
    side: float,
    rows: Mapping[str, Tensor],
    title: str,
    labelled: bool = True,
) -> None:
    """Rows of images (B, C, S, S). Each row is one picture, which is quicker to draw than many."""
    for place, (label, images) in enumerate(reversed(list(rows.items()))):
        bottom, width = 0.05 + (side + 0.05) * place, side * len(images)
        framed = pad(images.expand(-1, 3, -1, -1), [1] * 4, value=0.75)
        strip = torch.cat(list(framed), 2).permute(1, 2, 0).clamp(0, 1)
        page.imshow(strip.numpy(), extent=extent((left, bottom, width, side)))
        if labelled:
            page.text(left - 0.06, bottom + side / 2, label, ha="right", va="center")
    plain(page.text(left + width / 2, bottom + side + 0.09, title, ha="center", fontsize=11))
