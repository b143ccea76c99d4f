"""The choice and the seeding of accelerators, against what torch would report of them."""

import pytest
import torch

from cscl.devices import default_device, pick_device
from cscl.errors import CsclError, warn_once
from cscl.resumable import seeded

PYPI = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


@pytest.fixture
def plug_in(monkeypatch):
    def plug(capability, builds=PYPI):
        warn_once.cache_clear()
        card = torch.device("cuda")
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: card)
        monkeypatch.setattr(torch.cuda, "get_arch_list", builds.split)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Old Card")

    return plug


@pytest.mark.parametrize(
    ("capability", "builds", "chosen"),
    [
        ((6, 1), PYPI, "cpu"),
        ((7, 0), PYPI, "cpu"),
        ((7, 0), "sm_75 compute_75", "cpu"),
        ((12, 0), "sm_80 sm_90", "cpu"),
        ((7, 5), PYPI, "cuda"),
        ((8, 9), PYPI, "cuda"),
        ((6, 1), "sm_50 sm_60", "cuda"),
        ((9, 0), "sm_90a", "cuda"),
        ((12, 0), "sm_90 compute_90", "cuda"),
    ],
)
def test_a_card_is_the_default_only_if_torch_has_its_kernels(plug_in, capability, builds, chosen):
    plug_in(capability, builds)
    assert default_device().type == chosen


def test_the_reason_is_given_once_and_naming_the_card_is_refused(plug_in, caplog):
    plug_in((6, 1))
    assert pick_device() == pick_device() == pick_device("cpu")
    assert caplog.text.count("no kernels for the Old Card (compute capability 6.1)") == 1
    with pytest.raises(CsclError, match=r"'cuda:0' cannot be used here: .* no kernels for the Old"):
        pick_device("cuda:0")


def test_an_amd_card_is_not_judged_by_nvidias_numbers(plug_in, monkeypatch):
    plug_in((11, 0), "gfx1100")
    monkeypatch.setattr(torch.version, "hip", "7.0")
    assert default_device().type == "cuda"


def test_mps_is_seeded_for_a_block_and_then_put_back(monkeypatch):
    states = ["before"]
    monkeypatch.setattr(torch.mps, "manual_seed", states.append)
    monkeypatch.setattr(torch.mps, "get_rng_state", lambda _: states[-1])
    monkeypatch.setattr(torch.mps, "set_rng_state", lambda state, _: states.append(state))
    with seeded(1, 2, device=torch.device("mps", 0)):
        seed = torch.initial_seed()
    assert states == ["before", seed, "before"]
