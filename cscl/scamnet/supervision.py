"""Ours, for photographs and random weights: also name each image's class among all training ones.

An episode's prototypes are made by the network itself, so at first they are all alike and teach
little. A learnt vector for each class gives every image a distinct target from the first step.
The vectors are scaffolding: new classes have none, and they are not part of the finished model.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from cscl.data import Episode
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.dualnet import Activity, DualNet, DualNetConfig, Labels
from cscl.scamnet.prototypes import class_logits

WEIGHT, TEMPERATURE = 3.0, 0.1


class SupervisedDualNet(DualNet):
    def __init__(self, backbone: Backbone, classes: int, config: DualNetConfig) -> None:
        super().__init__(backbone, classes, config)
        # Three dimensions, like a position embedding, so that Muon does not take it for a layer.
        start = torch.randn(1, classes, backbone.width, generator=torch.Generator().manual_seed(0))
        self.class_vectors = nn.Parameter(0.1 * start)

    def forward(self, support: Tensor, query: Tensor, episode: Episode | Labels) -> Activity:
        activity, classes = super().forward(support, query, episode), episode.classes
        labels = torch.cat([classes.repeat_interleave(support.shape[1]), classes[episode.targets]])
        logits = class_logits(self.class_vectors[0], activity.class_tokens, TEMPERATURE)
        naming = cross_entropy(logits, labels.to(logits.device))
        return replace(activity, loss=activity.loss + WEIGHT * naming * self.config.class_token)
