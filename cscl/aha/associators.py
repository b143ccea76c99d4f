"""The retriever and the mappers: networks that learn a mapping from a few pairs.

Each learns from its own inputs and targets, so no gradient passes between the hippocampus's parts.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, leaky_relu, linear, mse_loss

from cscl.aha.config import NetworkConfig, RidgeConfig
from cscl.aha.variants import Ridge

Output = Literal["code", "image", "label"]


class Network(nn.Module):
    """The paper's associator: one hidden layer, trained from scratch by Adam on one batch."""

    def __init__(self, config: NetworkConfig, output: Output, generator: torch.Generator) -> None:
        super().__init__()
        self.config, self.output, self.generator = config, output, generator
        self.layers = nn.ParameterList()

    @torch.enable_grad()
    def learn(self, x: Tensor, y: Tensor) -> None:
        config, self.layers = self.config, nn.ParameterList()
        for inputs, outputs in ((x.shape[1], config.hidden), (config.hidden, y.shape[1])):
            spread = (2 / (inputs + outputs)) ** 0.5  # Xavier's
            weights = torch.empty(outputs, inputs).normal_(0, spread, generator=self.generator)
            self.layers.extend([weights.to(x.device), x.new_zeros(outputs)])
        optimiser = torch.optim.Adam(
            self.layers, config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        for _ in range(config.steps):
            self._loss(self._logits(self._corrupt(x) if config.corrupt else x), y).backward()
            optimiser.step()
            optimiser.zero_grad()
        self.requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        logits = self._logits(x)
        if self.output == "image":
            return leaky_relu(logits, 0.2)
        return logits.sigmoid() if self.output == "code" else logits.softmax(1)

    def _logits(self, x: Tensor) -> Tensor:
        first, first_bias, second, second_bias = self.layers
        hidden = leaky_relu(linear(x, first, first_bias), 0.2)
        return linear(hidden, second, second_bias)

    def _loss(self, logits: Tensor, y: Tensor) -> Tensor:
        if self.output == "image":
            return mse_loss(leaky_relu(logits, 0.2), y)
        loss = nn.BCEWithLogitsLoss() if self.output == "code" else cross_entropy
        return loss(logits, y)

    def _corrupt(self, x: Tensor) -> Tensor:
        noise = 0.05 * (torch.rand(x.shape[1], generator=self.generator) < 0.005)
        kept = torch.rand(x.shape, generator=self.generator) >= 0.25
        return (x + noise.to(x.device)) * kept.to(x.device) / 0.75


def associator(
    config: RidgeConfig | NetworkConfig, inputs: int, output: Output, generator: torch.Generator
) -> Ridge | Network:
    if isinstance(config, RidgeConfig):
        return Ridge(inputs, config)
    return Network(config, output, generator)
