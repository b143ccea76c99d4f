"""The end of Algorithm 1: a gradient step (Eq. 5), and then the moving average (Eq. 6)."""

from collections.abc import Callable

import torch
from torch.nn.utils import clip_grad_norm_
from torch.optim import SGD, AdamW, Optimizer

from cscl.scamnet.dualnet import DualNet
from cscl.scamnet.muon import Muon
from cscl.scamnet.recipes import Recipe
from cscl.schedule import warm_cosine


def update_weights(
    net: DualNet, optimiser: Optimizer, recipe: Recipe, step: int, descend: Callable[..., object]
) -> None:
    """Use the gradients in `net`. `descend(optimiser)` is its `step`, unless float16 overflowed."""
    for group in optimiser.param_groups:
        group["lr"] = learning_rate(recipe, step)
    if recipe.clip:
        clip_grad_norm_(net.fast_weights(), recipe.clip)
    descend(optimiser)  # line 16, Eq. 5: hippocampus -= learning rate * gradient
    net.consolidate()  # line 17, Eq. 6


def learning_rate(recipe: Recipe, step: int) -> float:
    """The rate climbs again if the run outlasts `cosine_span`, as it does in FewTURE."""
    span = recipe.cosine_span and recipe.cosine_span * recipe.steps
    return recipe.learning_rate * warm_cosine(step, recipe.warmup * recipe.steps, span)


def make_optimiser(net: DualNet, recipe: Recipe) -> Optimizer:
    groups = [
        {"params": net.fast_weights(), "weight_decay": recipe.weight_decay},
        {"params": [net.log_lambda], "weight_decay": 0.0},
    ]
    if recipe.optimiser == "muon":
        return Muon(groups, recipe.learning_rate, betas=(0.9, 0.95), foreach=True)
    if recipe.optimiser == "adamw":
        return AdamW(groups, recipe.learning_rate, betas=(0.9, 0.95), fused=True)
    sgd = SGD(groups, recipe.learning_rate, momentum=0.9, nesterov=True, fused=True)
    # Left to itself, it would keep uninitialised momentum if float16 skipped the first step.
    for weight in (*net.fast_weights(), net.log_lambda):
        sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
    return sgd
