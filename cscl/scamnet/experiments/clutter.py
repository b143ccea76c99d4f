"""What clutter costs each of the two heads."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cscl.data import Episode, Episodes, ImageSet, Task
from cscl.data.scenes import CORNERS, compose, random_corners
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone, Tokens
from cscl.scamnet.matching import patch_logits
from cscl.scamnet.prototypes import class_logits


def draw_clutter(
    images: ImageSet, episode: Episode, distractors: int, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Each query and then images from outside the episode (Q, n, C, S, S), and their corners."""
    generator = torch.Generator().manual_seed(seed)
    outside = torch.ones(len(images))
    outside[torch.cat([images.catalogue.members[label] for label in episode.classes])] = 0
    count = len(episode.query)
    others = outside.multinomial(count * (CORNERS - 1), True, generator=generator).view(count, -1)
    characters = images[torch.cat([episode.query[:, None], others[:, :distractors]], 1)]
    return characters, random_corners(count, 1 + distractors, generator)


def cluttered_queries(
    images: ImageSet, episode: Episode, distractors: int, seed: int = 0
) -> Tensor:
    """Each query on a page of its own, among characters from classes outside the episode."""
    return compose(*draw_clutter(images, episode, distractors, seed))


def cluttered_page(images: ImageSet, number: int, distractors: int) -> tuple[Tensor, Tensor, int]:
    """The examples of the episode `number`, counting from 1, one page, and its right answer."""
    episode = Episodes(images.catalogue, Task(queries=1), number)[-1]
    truth = number % len(episode.classes)
    page = cluttered_queries(images, episode, distractors, seed=number)[truth]
    return images[episode.support[:, 0]], page, truth


@torch.no_grad()
def accuracy_in_clutter(
    backbone: Backbone, images: ImageSet, temperatures: Sequence[float], episodes: int = 40
) -> dict[str, Tensor]:
    """5-way 1-shot accuracy (0 to 3 distractors, episodes) of the class token and of patches."""
    names = ["Class token", *(f"Patches, temperature {value:.2f}" for value in temperatures)]
    scores = torch.empty(len(names), CORNERS, episodes)
    drawn = Episodes(images.catalogue, Task(queries=2), episodes)
    for index, episode in enumerate(progress(drawn, "Cluttered episodes")):
        support: Tokens = backbone(images[episode.support[:, 0]])
        for distractors in range(CORNERS):
            query = backbone(cluttered_queries(images, episode, distractors, index), resize=False)
            logits = [class_logits(support.cls_token, query.cls_token, backbone.temperature)]
            logits += [
                patch_logits(support.patches[:, None], query.patches, t) for t in temperatures
            ]
            correct = torch.stack(logits).argmax(2).cpu() == episode.targets
            scores[:, distractors, index] = 100 * correct.float().mean(1)
    return dict(zip(names, scores, strict=True))
