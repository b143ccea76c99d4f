from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from cscl.aha import SIDE, Hippocampus, Percepts
from cscl.lifetime import LifetimeConfig
from cscl.lifetime.episodes import dream_everything, worth_keeping


def found(capacity, items, seed, **changes):
    """How many different studied images come back, each exactly and with its own label."""
    generator = torch.Generator().manual_seed(seed)
    ink = torch.rand(items, 1, SIDE, SIDE, generator=generator)
    alike = normalize(1 + 0.01 * torch.randn(items, 16, generator=generator))  # as at birth
    config = replace(LifetimeConfig(capacity), **changes).hippocampus
    hippocampus = Hippocampus(16, config, seed)
    hippocampus.study(Percepts(ink, alike), torch.arange(items), items)
    dreamt, labels = dream_everything(hippocampus, generator)
    return len(labels[(dreamt - ink[labels]).abs().amax((1, 2, 3)) < 1e-3].unique())


@pytest.mark.parametrize(("capacity", "items"), [(1, 1), (40, 2), (40, 40), (250, 250)])
def test_noise_brings_back_every_item_once(capacity, items):
    assert [found(capacity, items, seed) for seed in range(3)] == [items] * 3


@pytest.mark.parametrize("lesion", ["separator", "completer"])
def test_that_takes_both_the_separator_and_the_completer(lesion):
    assert found(40, 40, 0, lesion=lesion) < 20


@given(st.lists(st.integers(0, 6), min_size=1, max_size=30), st.integers(0, 35))
def test_what_is_kept_is_what_dropping_from_the_newest_fullest_class_leaves(labels, room):
    left = list(labels)
    while len(left) > room:
        left.remove(max(left, key=lambda label: (left.count(label), label)))
    kept = worth_keeping(torch.tensor(labels), room).tolist()
    assert len(set(kept)) == len(kept) and sorted(labels[i] for i in kept) == sorted(left)
