"""iBOT (Zhou et al., 2022): a student predicts what a slowly moving copy of itself sees.

Both networks turn each token into a distribution over K learnt prototypes.

    teacher = softmax((logits - centre) / low temperature)      centring, then sharpening
    student = softmax(logits / temperature)
    loss    = cross-entropy between class tokens, across views
            + cross-entropy between patch tokens, where the student's patch was hidden

Shapes: B images, V views of which the first 2 are global, M patches, K prototypes.
"""

import copy
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize
from torch.special import entr

from cscl.devices import precision, send
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.dualnet import update_moving_average
from cscl.scamnet.pretraining.evening import balanced, crowding
from cscl.scamnet.pretraining.masking import Masked
from cscl.scamnet.pretraining.views import GLOBAL_VIEWS, Views
from cscl.scamnet.pretraining.vitals import mean_direction


@dataclass(frozen=True)
class IBotConfig:
    """The defaults are iBOT's, as FewTURE runs it."""

    hidden: int = 2048
    bottleneck: int = 256
    prototypes: int = 8192
    initial_deviation: float = 0.02  # of the head's weights. A narrow head needs more.
    student_temperature: float = 0.1
    teacher_temperature: tuple[float, float] = (0.04, 0.07)  # at first, and after its warm-up
    temperature_warmup: float = 30  # epochs
    frozen_prototypes: float = 1  # the epochs before the head's last layer starts to learn
    momentum: float = 0.996  # the teacher's, at first. It rises to 1.
    centre_momentum: float = 0.9
    centring: bool = True
    sharpening: bool = True  # False: the teacher has the student's temperature
    balancing: bool = False  # centre the class token's answers by `evening.balanced`
    spreading: float = 0.0  # the weight of `evening.crowding` in the class token's loss


@dataclass(frozen=True)
class Distillation:
    """Everything that one batch produces."""

    teacher_logits: Tensor  # (2, B, K), of the class tokens, before centring
    teacher: Tensor  # (2, B, K) probabilities
    student: Tensor  # (V, B, K) log probabilities
    class_loss: Tensor
    patch_loss: Tensor
    loss: Tensor
    means: dict[str, Tensor]  # over these images, for the centres and for `Vitals`


class Head(nn.Module):
    """Shared by the class token and the patches. A logit is a cosine with a prototype, scaled."""

    def __init__(self, width: int, config: IBotConfig) -> None:
        super().__init__()
        widths = width, config.hidden, config.hidden, config.bottleneck
        layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        for layer in layers:
            nn.init.trunc_normal_(layer.weight, std=config.initial_deviation)
            nn.init.zeros_(layer.bias)
        self.layers = nn.Sequential(layers[0], nn.GELU(), layers[1], nn.GELU(), layers[2])
        self.prototypes = nn.Linear(config.bottleneck, config.prototypes, bias=False).weight
        self.gain = nn.Parameter(torch.ones(config.prototypes, 1))

    def forward(self, tokens: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Tokens (..., D) to logits (..., K). Only the wide layers run in `dtype`."""
        return self.logits(self.project(tokens, dtype))

    def project(self, tokens: Tensor, dtype: torch.dtype) -> Tensor:
        """Tokens (..., D) to unit vectors (..., bottleneck) in float32."""
        with precision(tokens.device, dtype):
            projected = self.layers(tokens)
        return normalize(projected.float(), dim=-1)

    def logits(self, projected: Tensor) -> Tensor:
        return linear(projected, self.gain * normalize(self.prototypes, dim=-1))


class IBot(nn.Module):
    """Call it on views, step an optimiser on `loss`, then `update_teacher`."""

    centres: Tensor  # (2, K): the running mean of the teacher's class logits, then of its patches'

    def __init__(self, backbone: Backbone, config: IBotConfig) -> None:
        super().__init__()
        self.config = config
        self.student, self.head = Masked(backbone), Head(backbone.width, config)
        self.teacher = copy.deepcopy(backbone).requires_grad_(False).eval()
        self.teacher_head = copy.deepcopy(self.head).requires_grad_(False)
        self.register_buffer("centres", torch.zeros(2, config.prototypes))

    @property
    def kept_backbone(self) -> Backbone:
        return self.teacher

    def forward(self, views: Views, teacher_temperature: float) -> Distillation:
        config, dtype, device = self.config, self.teacher.precision, views.whole.device
        count = views.whole.shape[1]
        images, masks = views.whole.flatten(0, 1), views.masks.flatten(0, 1)
        view, patch = masks.flatten(1).nonzero(as_tuple=True)  # on the CPU, so a GPU need not wait
        weights = send(1 / masks.sum((1, 2))[view] / len(masks), device)  # views count equally
        hidden = send(view, device), send(patch, device)

        seen = self.teacher(images, resize=False)
        projected = self.teacher_head.project(seen.rows, dtype)
        class_logits = self.teacher_head.logits(projected[:, 0]).unflatten(0, (-1, count))
        patch_logits = self.teacher_head.logits(projected[:, 1:][hidden])
        temperature = teacher_temperature if config.sharpening else config.student_temperature
        centres = self.centres * config.centring
        teacher = ((class_logits - centres[0]) / temperature).softmax(-1)
        if config.balancing and config.centring:
            teacher = balanced(class_logits.flatten(0, 1) / temperature).view_as(teacher)
        teacher_patches = ((patch_logits - centres[1]) / temperature).softmax(-1)

        guessed = self.student(images, send(masks, device))
        cls_tokens = guessed.cls_token
        if len(views.parts):
            parts = self.student.backbone(views.parts.flatten(0, 1), resize=False)
            cls_tokens = torch.cat([cls_tokens, parts.cls_token])
        student = self._answer(cls_tokens).unflatten(0, (-1, count))

        pairs = -torch.einsum("tbk,sbk->ts", teacher, student) / count  # (2, V) cross-entropies
        class_loss = (pairs.sum() - pairs.diagonal().sum()) / (pairs.numel() - GLOBAL_VIEWS)
        if config.spreading:
            crowded = crowding(guessed.cls_token.unflatten(0, (-1, count)))
            class_loss = class_loss + config.spreading * crowded
        patch_loss = -(teacher_patches * self._answer(guessed.patches[hidden])).sum(1) @ weights
        # The last layer is linear, so the mean logits need only the mean projection.
        projections = torch.stack([projected[:, 0].mean(0), projected[:, 1:].mean((0, 1))])
        means = {
            "loss": (class_loss + patch_loss).detach(),
            "logits": self.teacher_head.logits(projections),
            "answer": teacher.mean((0, 1)),
            "entropy": entr(teacher).sum(-1).mean(),
            "direction": mean_direction(seen),
        }
        return Distillation(
            class_logits, teacher, student, class_loss, patch_loss, class_loss + patch_loss, means
        )

    def _answer(self, tokens: Tensor) -> Tensor:
        """The student's log probabilities."""
        logits = self.head(tokens, self.teacher.precision)
        return (logits / self.config.student_temperature).log_softmax(-1)

    def update_teacher(self, mean_logits: Tensor, momentum: float) -> None:
        """Move the centres towards the whole batch's mean, and the teacher towards the student."""
        self.centres.lerp_(mean_logits, 1 - self.config.centre_momentum)
        update_moving_average(self.teacher, self.student.backbone, momentum)
        update_moving_average(self.teacher_head, self.head, momentum)
