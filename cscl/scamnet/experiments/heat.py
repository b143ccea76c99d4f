"""Two tests of a heat map: does it lie on the object, and does hiding it lower the score?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import pad

from cscl.data import Episodes, ImageSet, Task
from cscl.data.scenes import CORNERS, compose
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.attribution import TRACE, ink, masked_logits, match, token_shares
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.experiments.clutter import draw_clutter

# The query by itself; among three distractors, one in each corner; or that page at a random place
# on a larger sheet, so that its quarters do not line up with the windows of `match`.
Layout = Literal["alone", "cluttered", "shifted"]
HIDDEN = 0.1  # the share of the patches
MARGIN = 2  # patches by which the sheet is larger


@dataclass(frozen=True)
class Trials:
    """One value an episode, for each way of making a map."""

    right: Tensor  # whether the patch head was
    on_object: dict[str, Tensor]  # % of the right class's map that is in the query's quarter
    logit_fall: dict[str, Tensor]  # of the winning class, when its hottest patches are hidden
    probability_fall: dict[str, Tensor]  # the same, in points


def scenes(
    backbone: Backbone, images: ImageSet, layout: Layout, episodes: int, seed: int
) -> Iterator[tuple[Tensor, Tensor, int, Tensor]]:
    """Five examples, a scene, the right answer, and a mask of the patches in its quarter."""
    if len(images.catalogue.classes) <= Task().ways:
        raise CsclError("This needs six test classes: five for an episode, and one to distract.")
    generator, patch = torch.Generator().manual_seed(seed), backbone.patch_size
    drawn = Episodes(images.catalogue, Task(queries=1), episodes, seed)
    for index, episode in enumerate(progress(drawn, f"Heat maps, {layout}")):
        truth = index % len(episode.classes)
        parts, corners = (x[truth] for x in draw_clutter(images, episode, 3, seed + index))
        parts = backbone.resize_and_crop(parts).cpu()
        if layout == "alone":
            scene = parts[0]
        elif backbone.is_grey:
            scene = compose(parts[None], corners[None], 2 * patch)[0]
        else:  # photographs cannot share their margins
            scene = torch.cat(
                [torch.cat([*row], 2) for row in parts[corners.argsort()].chunk(2)], 1
            )
        half = scene.shape[1] // patch // 2
        quarter = torch.eye(CORNERS)[corners[0]].view(2, 2).kron(torch.ones(half, half))
        if layout == "alone":
            quarter = torch.ones(backbone.grid, backbone.grid)
        if layout == "shifted":
            left, top = torch.randint(MARGIN + 1, (2,), generator=generator).tolist()
            sides = left, MARGIN - left, top, MARGIN - top
            scene, quarter = pad(scene, [patch * x for x in sides], value=1), pad(quarter, sides)
        yield backbone.resize_and_crop(images[episode.support[:, 0]]), scene, truth, quarter


@torch.no_grad()
def heat_trials(
    backbone: Backbone, images: ImageSet, layout: Layout, episodes: int, seed: int = 0
) -> Trials:
    """5-way 1-shot episodes, at the model's own temperature. Four of the maps are controls."""
    generator, right, rows = torch.Generator().manual_seed(seed), [], defaultdict(list)
    for support, scene, truth, quarter in scenes(backbone, images, layout, episodes, seed):
        marks, noise = ink(scene, *quarter.shape), torch.rand(quarter.shape, generator=generator)
        matches = match(backbone, support, scene)
        maps = {"windows": matches.shares, "tokens": token_shares(backbone, support, scene).shares}
        maps["inked_tokens"] = maps["tokens"] * marks + TRACE**2  # weighted as the windows are
        controls = {"ink": marks, "random_ink": noise * (marks > 0) + TRACE, "random": noise}
        maps |= {name: x.expand_as(matches.shares) for name, x in controls.items()}

        winner, count = int(matches.probabilities.argmax()), max(1, round(HIDDEN * marks.numel()))
        masks = torch.ones(1 + len(maps), *marks.shape)  # the first hides nothing
        for mask, heat in zip(masks[1:], maps.values(), strict=True):
            mask.view(-1)[heat[winner].flatten().topk(count).indices] = 0
        examples = backbone(support, resize=False).patches
        logits = masked_logits(backbone, examples, scene, masks, backbone.temperature)
        scores = torch.stack([logits, 100 * logits.softmax(1)], 2)[:, winner]
        for (name, heat), fall in zip(maps.items(), scores[0] - scores[1:], strict=True):
            rows[name].append([100 * (heat[truth] * quarter).sum() / heat[truth].sum(), *fall])
        right.append(winner == truth)
    columns = ({name: torch.tensor(x)[:, k] for name, x in rows.items()} for k in range(3))
    return Trials(torch.tensor(right), *columns)


def ratio(fall: Tensor, control: Tensor) -> Estimate | None:
    """Of the two means, with the delta method's interval. None if the control's may be zero."""
    below = Estimate.of(control)
    if below.mean <= below.ci95:
        return None
    times = float(fall.mean()) / below.mean
    return Estimate(times, Estimate.of(fall - times * control).ci95 / below.mean)
