from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import same_tensors
from safetensors.torch import load_file
from scipy import ndimage, signal

from cscl import aha
from cscl.aha import encoder_training
from cscl.aha.autoencoder import interest_points
from cscl.aha.encoder_training import ENCODER_FILE
from cscl.aha.vision import centre
from cscl.data.benchmarks import split_classes
from cscl.data.glyphs import draw_glyph
from cscl.errors import CsclError
from cscl.storage import read_file, write_file


def gaussian(half_width, deviation):
    line = signal.windows.gaussian(2 * half_width + 1, deviation)
    return np.outer(line, line) / line.sum() ** 2


def test_the_sparse_readout_equals_the_dense_recipe(drawings):
    """The paper's feature vector, computed everywhere in float64 and then masked."""
    encoder = aha.load_encoder("autoencoder")
    percepts = encoder.perceive(drawings[3, :1])
    ink = percepts.ink[0, 0].double().numpy()

    response = signal.correlate2d(ink, gaussian(7, 1) - gaussian(7, 1.6), "same")
    mask = np.zeros(52 * 52)
    for signed in (response, -response):
        padded, scores = np.pad(signed, 2, constant_values=-np.inf), np.zeros((56, 56))
        for y, x in np.ndindex(52, 52):
            dy, dx = divmod(padded[y : y + 5, x : x + 5].argmax(), 5)
            scores[y + dy, x + dx] += padded[y + dy, x + dx]
        mask[np.argsort(-scores[2:-2, 2:-2].ravel())[:15]] += 1
    rows, columns = interest_points(percepts.ink, 15, 1.0)
    assert (
        sorted((52 * rows + columns)[0].tolist())
        == np.repeat(range(52 * 52), mask.astype(int)).tolist()
    )

    pairs = zip(encoder.filters[:, 0].double().numpy(), encoder.filter_bias.tolist(), strict=True)
    code = np.stack([signal.correlate2d(np.pad(ink, (4, 5)), f, "valid") + b for f, b in pairs])
    code *= (code >= np.sort(code, 0)[-4]) * mask.reshape(52, 52)
    blurred = signal.fftconvolve(code, gaussian(15, 2.375)[None], "same", axes=(1, 2))
    wanted = blurred.reshape(121, 13, 4, 13, 4).max((2, 4)).ravel()
    assert percepts.features[0].numpy() == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-5)


def test_training_sparsity_has_one_winner_a_position_and_no_dead_filter(drawings):
    encoder, ink = aha.load_encoder("autoencoder"), 1 - drawings[:, 0] / 255
    active = encoder.training_code(ink) != 0
    assert (
        active.any(1).all() and active.any((0, 2, 3)).all() and active.sum() < 1.2 * 25 * 121 + 121
    )
    assert (encoder.reconstruct(ink) - ink).square().mean() < 0.25 * ink.square().mean()


def test_centring_moves_the_centre_of_mass_to_the_middle():
    ink = torch.zeros(1, 1, 52, 52)
    ink[..., 3:9, 30:45] = 1
    assert ndimage.center_of_mass(centre(ink)[0, 0].numpy()) == pytest.approx(
        (25.5, 25.5), abs=1e-3
    )


@pytest.mark.parametrize("name", ["characters", "autoencoder"])
def test_shipped_encoders_saw_only_training_classes(name, drawings):
    encoder = aha.load_encoder(name)
    assert set(encoder.trained_classes) == set(split_classes("omniglot", "train"))
    together, alone = encoder.perceive(drawings[0, :5]), encoder.perceive(drawings[0, :1])
    assert torch.allclose(together.features[:1], alone.features, atol=1e-5)


@pytest.mark.parametrize("kind", ["convnet", "autoencoder"])
def test_training_lowers_the_loss_and_resumes_exactly(kind, tmp_path, monkeypatch):
    folder = tmp_path / "glyphs"
    for character, writer in np.ndindex(6, 4):
        (folder / str(character)).mkdir(parents=True, exist_ok=True)
        draw_glyph(0, character, writer).save(folder / str(character) / f"{writer}.png")
    monkeypatch.setattr(encoder_training, "SAVE_EVERY", 4)
    monkeypatch.setattr(encoder_training, "BATCH", 16)
    first = encoder_training.train_encoder(kind, folder, tmp_path / "short", 1)[1]
    unbroken, loss = encoder_training.train_encoder(kind, folder, tmp_path / "unbroken", 24)
    assert loss < first

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(encoder_training.log, "info", lambda *_: 1 / 0)  # just after the first save
        encoder_training.train_encoder(kind, folder, tmp_path / "broken", 24)
    with pytest.raises(CsclError, match="steps was 24 and is now 25"):
        encoder_training.train_encoder(kind, folder, tmp_path / "broken", 25)
    state, header = read_file(last := tmp_path / "broken" / "last.safetensors", ENCODER_FILE)
    del state["steps_done"]  # version 0.3.0 kept that in the header alone
    write_file(last, ENCODER_FILE, state, header)
    encoder_training.train_encoder(kind, folder, tmp_path / "broken", 24)
    assert same_tensors(
        *(aha.load_encoder(path).state_dict() for path in (unbroken, tmp_path / "broken"))
    )


def test_format_1_still_opens():
    """The file holds an encoder, and beside it some ink and the features that it gave."""
    path = Path(__file__).with_name("format-1.safetensors")
    tensors = load_file(path)
    features = aha.load_encoder(path).encode(tensors["probe.ink"]).features
    assert torch.allclose(features, tensors["probe.features"], atol=1e-4)
