import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cscl.confidence import confidence_logits


def sureness(*similarity, examples=1):
    counts = torch.full((len(similarity),), examples)
    return confidence_logits(torch.tensor([similarity]), counts).softmax(1).max().item()


@given(st.lists(st.integers(-100, 100), min_size=1, max_size=30))
def test_the_ranking_is_kept_whatever_else_is_in_the_batch(hundredths):
    row, counts = torch.tensor([hundredths]) / 100, torch.arange(len(hundredths)) + 1
    logits = confidence_logits(row, counts)
    assert logits.isfinite().all() and torch.equal(logits < logits.T, row < row.T)
    torch.testing.assert_close(confidence_logits(torch.cat([row, -row]), counts)[:1], logits)


def test_one_lead_means_more_among_even_rivals_and_with_more_examples():
    even, uneven = (0.6, 0.5, 0.49, 0.5, 0.49), (0.6, 0.5, 0.1, 0.4, -0.2)
    assert sureness(*even) > sureness(*uneven) + 0.2
    assert sureness(*uneven, examples=16) > sureness(*uneven) + 0.05
    assert sureness(1.0, 1.0, 0.2) == pytest.approx(0.5, abs=1e-3)


def test_a_clear_lead_is_still_short_of_certainty():
    assert 0.99 < sureness(0.7, 0.4, 0.3, 0.35, 0.25) < 0.99999
