"""What every resumable training run shares: its folder, its seeding and its state."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from cscl import distributed
from cscl.errors import CsclError, listing
from cscl.files import locked, remove_abandoned
from cscl.storage import add_prefix, take_prefix

LOCK = ".cscl.lock"


class Resumable:
    """A network in training, whose whole state is a set of named tensors."""

    def __init__(self, net: nn.Module, optimiser: Optimizer, dtype: torch.dtype) -> None:
        self.net, self.optimiser, self.steps_done = net, optimiser, 0
        self.parallel = distributed.parallel(net)
        self.device = next(net.parameters()).device
        self.scaler = torch.GradScaler(self.device.type, enabled=dtype == torch.float16)

    def state(self) -> dict[str, Tensor]:
        """Every tensor that the next step depends on."""
        state = {"steps_done": torch.tensor(self.steps_done), **self.net.state_dict()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            state |= add_prefix(f"optimiser.{index}", moments)
        if self.scaler.is_enabled():
            state["loss_scale"] = torch.tensor(self.scaler.get_scale())
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        self.steps_done = int(state["steps_done"])
        self.net.load_state_dict({name: state[name] for name in self.net.state_dict()})
        _restore_optimiser(self.optimiser, state)
        if self.scaler.is_enabled() and "loss_scale" in state:
            self.scaler = torch.GradScaler(self.device.type, float(state["loss_scale"]))


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Keep other runs out of a folder. Under `torchrun`, the first process does so for all."""
    with ExitStack() as stack:
        refusal = None
        if distributed.rank() == 0:
            try:
                if not out.exists():
                    out.mkdir(parents=True, exist_ok=True)
                    stack.callback(_remove_if_empty, out)
                stack.enter_context(locked(out / LOCK))
                remove_abandoned(out)
            except TimeoutError:
                refusal = f"Another run is using {out}. Let it end, stop it, or use another --out."
            except OSError as error:
                refusal = f"Cannot write in {out} ({error.strerror}). Use another --out."
        if refusal := distributed.from_first(refusal):
            raise CsclError(refusal)
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def resuming() -> Iterator[None]:
    """Add the way out to a refusal of a run's files."""
    try:
        yield
    except CsclError as error:
        raise CsclError(f"{error} To start afresh, use another --out.") from error


def require_resumable(last: Path, has_state: bool) -> None:
    if not has_state:
        raise CsclError(
            f"{last} holds a model without the state that resuming needs, as if another file had "
            f"been copied over it. Put the run's own {last.name} back."
        )


@contextmanager
def seeded(*keys: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch's own generators for a block, for layers that cannot be handed one."""
    seed = int(np.random.default_rng(keys).integers(2**32))
    cards = [device] if device and device.type in ("cuda", "mps") else []
    with torch.random.fork_rng(cards, device_type=cards[0].type if cards else "cuda"):
        torch.default_generator.manual_seed(seed)
        for card in cards:
            if card.type == "mps":
                torch.mps.manual_seed(seed)
            else:
                torch.cuda.default_generators[card.index].manual_seed(seed)
        yield


def _restore_optimiser(optimiser: Optimizer, state: dict[str, Tensor]) -> None:
    saved = optimiser.state_dict()
    weights = (weight for group in optimiser.param_groups for weight in group["params"])
    for index, weight in enumerate(weights):
        if moments := take_prefix(f"optimiser.{index}", state):
            # A fused optimiser needs each moment laid out in memory as its weight is.
            saved["state"][index] = {
                name: torch.empty_like(weight).copy_(value) if value.ndim else value
                for name, value in moments.items()
            }
    optimiser.load_state_dict(saved)


def require_same_settings(old: dict[str, Any], new: dict[str, Any], out: object) -> None:
    if changes := _changes(old, new):
        raise CsclError(
            f"{out} holds a run with other settings: {listing(changes)}. Repeat its settings to "
            "resume it, or use another --out."
        )


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    changes = []
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            changes += _changes(old[name], value)
        elif old.get(name) != value and (name in old or value):  # a later switch, left off, is none
            changes.append(f"{name} was {old.get(name)} and is now {value}")
    return changes
