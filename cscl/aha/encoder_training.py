"""Train either encoder on a data set's training classes, resumably."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, normalize, one_hot

from cscl.aha.autoencoder import SparseAutoencoder
from cscl.aha.convnet import CharacterEncoder, distorted_grids
from cscl.aha.vision import SIDE
from cscl.data import decode, open_catalogue
from cscl.data.augment import damage, turn
from cscl.devices import send
from cscl.errors import CsclError, require_positive
from cscl.progress import progress
from cscl.provenance import provenance
from cscl.resumable import Resumable, claimed, require_resumable, require_same_settings, resuming
from cscl.schedule import warm_cosine
from cscl.storage import add_prefix, read_file, take_prefix, write_file

ENCODER_FILE = "character encoder"
BATCH, NOISY, SAVE_EVERY = 128, 8, 250

log = logging.getLogger(__name__)


class Naming(nn.Module):
    """The default encoder's task: name the character, where each turn or mirror is a new one."""

    steps, learning_rate, weight_decay, anneal = 14_000, 4e-3, 0.05, True

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.encoder = CharacterEncoder()
        self.directions = nn.Parameter(0.02 * torch.randn(8 * classes, self.encoder.width))

    def forward(self, ink: Tensor, labels: Tensor, done: float, generator: Generator) -> Tensor:
        pose = send(torch.randint(8, labels.shape, generator=generator), ink.device)
        ink = turn(self.encoder.frame(ink), pose % 4)
        ink = torch.where(pose[:, None, None, None] < 4, ink, ink.flip(3))
        if done >= 0.35:  # once it can read clean ink, add noise to a few images of each batch
            level = 0.5 * torch.rand((), generator=generator).item()
            ink[:NOISY] = damage(ink[:NOISY], "noise", level, generator)
        grids = send(distorted_grids(len(ink), 1, generator), ink.device)
        features = self.encoder.glance(ink, grids)
        cosines, targets = features @ normalize(self.directions).T, 8 * labels + pose
        # The right class must win by a margin, which packs each class more tightly.
        return cross_entropy(20 * (cosines - 0.1 * one_hot(targets, len(self.directions))), targets)


class Reconstruction(nn.Module):
    """The paper's task, which uses no labels: redraw the image from its sparse code."""

    steps, learning_rate, weight_decay, anneal = 2000, 1e-3, 0.0, False

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.encoder = SparseAutoencoder()

    def forward(self, ink: Tensor, *_: object) -> Tensor:
        return mse_loss(self.encoder.reconstruct(ink), ink)


TASKS: dict[str, Any] = {"convnet": Naming, "autoencoder": Reconstruction}


def train_encoder(
    kind: str,
    dataset: str | Path,
    out: Path,
    steps: int | None = None,
    seed: int = 0,
    device: torch.device | str = "cpu",
    command: str = "",
    clean: bool = True,
) -> tuple[Path, float]:
    """Train or resume in the folder `out`. Returns the encoder's file and the final mean loss."""
    catalogue = open_catalogue(dataset, "train").for_model(grey=True, clean=clean)
    device = torch.device(device)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        task = TASKS[kind](len(catalogue.classes)).to(device)
    steps = task.steps if steps is None else steps
    require_positive(steps=steps)
    optimiser = torch.optim.AdamW(task.parameters(), weight_decay=task.weight_decay, fused=True)
    run, data = Resumable(task, optimiser, torch.float32), str(catalogue) + catalogue.reading
    settings = {"kind": kind, "data": data, "steps": steps, "seed": seed}
    header: dict[str, Any] = provenance(command, seed, str(catalogue), device)
    header |= {"settings": settings, "trained_classes": catalogue.classes, "steps_done": 0}
    last, finished = out / "last.safetensors", out / "encoder.safetensors"
    with claimed(out):
        if last.exists():
            with resuming():
                state, header = read_file(last, ENCODER_FILE)
                require_resumable(last, bool(take_prefix("optimiser", state)))
            require_same_settings(header["settings"], settings, out)
            run.restore(state | {"steps_done": torch.tensor(header["steps_done"])})
        elif finished.exists():
            raise CsclError(f"{out} holds an encoder but no run to resume. Use another --out.")

        images, losses = decode(catalogue, SIDE), []
        for step in progress(range(run.steps_done, steps), "Training"):
            step_seed = int(np.random.default_rng([seed, step]).integers(2**32))
            generator, run.steps_done = torch.Generator().manual_seed(step_seed), step + 1
            chosen = torch.randint(len(images), (BATCH,), generator=generator)
            ink = 1 - send(images[chosen], device).float().mean(1, keepdim=True) / 255
            schedule = warm_cosine(step, 0.02 * steps, steps) if task.anneal else 1
            optimiser.param_groups[0]["lr"] = task.learning_rate * schedule
            optimiser.zero_grad()
            loss = task(ink, send(catalogue.labels[chosen], device), step / steps, generator)
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
            if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
                if not (mean := torch.stack(losses).mean()).isfinite():
                    raise CsclError(f"The loss stopped being finite. {last} is from before that.")
                header |= {"steps_done": step + 1, "loss": mean.item()}
                write_file(last, ENCODER_FILE, run.state(), header)
                log.info("Step %d of %d: loss %.4f", step + 1, steps, header["loss"])
                losses = []
        write_file(finished, ENCODER_FILE, add_prefix("encoder", task.encoder.state_dict()), header)
        return finished, header["loss"]
