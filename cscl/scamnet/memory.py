"""The long-term memory (Eq. 7): one class token a class, moved halfway to each new one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

# In place of Eq. 7: what is stored (N, D), new tokens (N, D) and visits so far (N, 1) give (N, D).
MemoryRule = Callable[[Tensor, Tensor, Tensor], Tensor]


class LongTermMemory(nn.Module):
    """A table keyed by class label. It changes by being written to, never by gradient."""

    tokens: Tensor  # (classes, D)
    visits: Tensor  # (classes,) how often each class has been written

    def __init__(
        self, classes: int, width: int, keep: float = 0.5, rule: MemoryRule | None = None
    ) -> None:
        """`keep` is the old value's share in each update. The paper's is one half."""
        super().__init__()
        self.keep, self.rule = keep, rule
        self.register_buffer("tokens", torch.zeros(classes, width))
        self.register_buffer("visits", torch.zeros(classes, dtype=torch.long))

    @torch.no_grad()
    def regulate(self, labels: Tensor, tokens: Tensor) -> Tensor:
        """Write tokens (N, D) under distinct labels (N,), and return what is then stored."""
        stored, visits = self.tokens[labels], self.visits[labels, None]
        blend = self.rule(stored, tokens, visits) if self.rule else tokens.lerp(stored, self.keep)
        regulated = torch.where(visits > 0, blend, tokens)  # a new class is stored as it comes
        self.tokens[labels] = regulated
        self.visits[labels] += 1
        return regulated


def effective_shots(weights: Tensor) -> Tensor:
    """How many equally weighted examples would average away as much noise as these weights do.

    The last dimension holds one weight for each independent example, and sums to 1.
    """
    return 1 / weights.square().sum(-1)
