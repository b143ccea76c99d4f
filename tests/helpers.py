"""Small inputs, and references written straight from the paper."""

import io
import re
import zipfile
import zlib

import numpy as np
import torch
from PIL import Image

from cscl.data import Task
from cscl.scamnet import BackboneConfig, Recipe, TinyShape, pretraining
from cscl.scamnet.plumbing import run_folder

MINUTE = BackboneConfig(tiny=TinyShape(width=32, depth=1, heads=2), image_size=16)
QUICK = Recipe(
    task=Task(4, 1, 2),
    epochs=3,
    episodes=4,
    validation_episodes=5,
    optimiser="adamw",
    learning_rate=1e-3,
    warmup=0.2,
    clip=1.0,
    jitter=1.0,
    turns=True,
    clutter=0.5,
)
BRIEF = pretraining.Recipe(
    views=pretraining.ViewConfig(local_views=2, handwriting=0.5, turns=True),
    masks=pretraining.MaskConfig("either", (0.25, 0.75)),
    ibot=pretraining.IBotConfig(hidden=16, bottleneck=8, prototypes=12, momentum=0.9),
    epochs=2,
    batch_size=11,
    learning_rate=0.02,
    warmup=0.5,
    drop_path=0.0,
    validation_episodes=3,
)


def image_bytes(name, format="PNG", side=12):
    """A picture that depends on its name alone."""
    pixels = np.random.default_rng(zlib.crc32(name.encode())).integers(256, size=(side, side, 3))
    buffer = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(buffer, format)
    return buffer.getvalue()


def write_files(root, files):
    for name, contents in files.items():
        assert not re.search(r'[<>:"|?*\\\x00-\x1f]|\w[. ]+(/|$)', name), (
            "Windows refuses this name"
        )
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(contents)
    return root


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


def class_files(counts, prefix=""):
    names = [f"{name}/{index}.png" for name, count in counts.items() for index in range(count)]
    return {prefix + name: image_bytes(name) for name in names}


def make_folder(root, counts):
    return write_files(root, class_files(counts))


def dense_cosines(support, query):
    """Eq. 1 for every pair: (Q, N, K, support patch, query patch)."""
    dots = torch.einsum("nkid,qjd->qnkij", support, query)
    return dots / support.norm(dim=-1)[None, ..., None] / query.norm(dim=-1)[:, None, None, None]


def self_mask(ways, shots, patches):
    """True where the support set, scored against itself, may not look."""
    hidden = torch.zeros(ways * shots, ways, shots, patches, patches, dtype=torch.bool)
    for image in range(ways * shots):
        for i in range(patches):
            for j in range(patches):
                hidden[image, image // shots, image % shots, i, j] = shots > 1 or abs(i - j) <= 4
    return hidden


def dense_logits(support, query, temperature, hidden=None):
    scaled = dense_cosines(support, query) / temperature
    if hidden is not None:
        scaled = scaled.masked_fill(hidden, -torch.inf)
    return scaled.flatten(2).logsumexp(2)


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def running_mean(stored, new, visits):
    return stored + (new - stored) / (visits + 1)


def losses(trainer, steps):
    return [(x["loss"] if isinstance(x, dict) else x.loss).item() for x in trainer.run(steps)]


def stop_after(monkeypatch, writes):
    """Interrupt a run once, just after it has written so many checkpoints."""
    write, done = run_folder.write_checkpoint, []

    def write_then_stop(*arguments):
        write(*arguments)
        done.append(1)
        if len(done) == writes:
            raise KeyboardInterrupt

    monkeypatch.setattr(run_folder, "write_checkpoint", write_then_stop)


def same_tensors(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)
