import pytest
import torch
from helpers import dense_cosines, dense_logits, random, self_mask
from hypothesis import given
from hypothesis import strategies as st
from torch.backends import mkldnn
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from cscl.errors import CsclError
from cscl.scamnet import matching, patch_evidence, patch_logits, tiles
from cscl.scamnet.reweighting import reweighted_logits, token_weights

TEMPERATURES = [0.001, 0.005, 1 / 61, 1 / 60, 0.051, 0.3, 1.0]


def value_and_gradients(function, *inputs):
    inputs = [tensor.clone().requires_grad_() for tensor in inputs]
    value = function(*inputs)
    return value, *torch.autograd.grad(value, inputs, random(*value.shape, seed=9).to(value.dtype))


ROUTES = {
    "plain": {},
    "one tile": {"FEW": 0},
    "every tile kept": {"FEW": 0, "CPU_TILE": 1},
    "some tiles kept": {"FEW": 0, "CPU_TILE": 500, "KEPT": 900},
    "no tile kept": {"FEW": 0, "CPU_TILE": 500, "KEPT": 0},
    "convolution": {
        "FEW": 0,
        "CPU_TILE": 2000,
        "LEAST_WORK": 0,
        "WIDE_VECTORS": mkldnn.is_available(),
    },
}


@pytest.fixture(params=ROUTES)
def route(request, monkeypatch):
    for name, value in ROUTES[request.param].items():
        monkeypatch.setattr(tiles, name, value)


@pytest.mark.parametrize("temperature", TEMPERATURES)
def test_float64_values_and_gradients_match_the_equation(temperature, route):
    support, query = random(3, 2, 7, 16), random(5, 9, 16, seed=1)
    ours = value_and_gradients(lambda s, q: patch_logits(s, q, temperature), support, query)
    reference = value_and_gradients(lambda s, q: dense_logits(s, q, temperature), support, query)
    assert_close(ours, reference, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("temperature", TEMPERATURES)
@pytest.mark.parametrize("pull", [0, 30, -30], ids=["random", "aligned", "opposed"])
def test_float32_neither_overflows_nor_underflows(temperature, pull, route):
    support, query = random(3, 2, 20, 16) + abs(pull), random(5, 20, 16, seed=1) + pull
    ours = value_and_gradients(
        lambda s, q: patch_logits(s, q, temperature), support.float(), query.float()
    )
    reference = value_and_gradients(lambda s, q: dense_logits(s, q, temperature), support, query)
    for got, wanted in zip(ours, reference, strict=True):
        assert (got - wanted).norm() < 1e-3 * wanted.norm()


@given(*[st.integers(1, 6)] * 4, st.integers(1, 300), st.integers(0, 999), st.floats(0.001, 1))
def test_any_shape_and_tiling(ways, shots, patches, queries, tile, kept, temperature):
    support, query = random(ways, shots, patches, 4), random(queries, patches, 4, seed=1)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"FEW": 0, "CPU_TILE": tile, "KEPT": kept}.items():
            patch.setattr(tiles, name, value)
        ours = value_and_gradients(lambda s, q: patch_evidence(s, q, temperature), support, query)
    plain = value_and_gradients(
        lambda s, q: matching.plain_evidence(s, q, temperature), support, query
    )
    assert_close(ours, plain)


def test_only_small_inputs_run_the_plain_equations(monkeypatch):
    monkeypatch.setattr(matching, "plain_evidence", lambda *_: None)
    assert patch_evidence(random(5, 1, 9, 8), random(5, 9, 8), 0.1) is None
    assert patch_evidence(random(5, 1, 36, 8), random(75, 36, 8), 0.1).shape == (75, 5, 1, 36)


def test_a_token_of_zeros_has_a_cosine_of_zero(route):
    logits = patch_logits(torch.zeros(2, 1, 3, 4), torch.zeros(5, 3, 4), 0.1)
    assert_close(logits, torch.full((5, 2), 9.0).log())


def test_backward_can_run_twice(route):
    inputs = random(3, 2, 7, 16).requires_grad_(), random(5, 9, 16, seed=1).requires_grad_()
    loss = patch_logits(*inputs, 0.1).square().sum()
    assert_close(*(torch.autograd.grad(loss, inputs, retain_graph=True) for _ in range(2)))


@pytest.mark.parametrize("shots", [1, 2, 3])
@pytest.mark.parametrize("temperature", [0.001, 0.1, 1.0])
def test_block_diagonal_mask(shots, temperature, route):
    support, hidden = random(4, shots, 8, 6), self_mask(4, shots, 8)
    ours = value_and_gradients(
        lambda s: patch_logits(s, s.flatten(0, 1), temperature, mask_self=True), support
    )
    reference = value_and_gradients(
        lambda s: dense_logits(s, s.flatten(0, 1), temperature, hidden), support
    )
    assert_close(ours, reference)


class LargestTensor(TorchDispatchMode):
    largest = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.largest = max(self.largest, result.numel())
        return result


@pytest.mark.parametrize("temperature", [0.001, 0.05])
def test_the_whole_matrix_is_never_made_or_kept(temperature, monkeypatch):
    monkeypatch.setattr(tiles, "KEPT", 2**21)
    support = random(5, 2, 196, 8).float().requires_grad_()
    query = random(60, 196, 8).float().requires_grad_()
    whole, saved = 10 * 196 * 60 * 196, []
    keep = torch.autograd.graph.saved_tensors_hooks(
        lambda t: saved.append(t.numel()) or t, lambda t: t
    )
    with LargestTensor() as watch, keep:
        patch_logits(support, query, temperature).sum().backward()
    assert 196 * 196 <= watch.largest < whole / 20
    assert 2**20 < sum(saved) < 2**21 + whole / 20


@pytest.mark.parametrize(("kept", "products"), [(0, 16), (200, 14), (400, 12)])
def test_a_kept_tile_is_not_made_twice(monkeypatch, kept, products):
    made = []
    for name, value in {"FEW": 0, "CPU_TILE": 100, "KEPT": kept}.items():  # four tiles
        monkeypatch.setattr(tiles, name, value)
    monkeypatch.setattr(tiles, "product", lambda left, right: made.append(1) or left @ right)
    value_and_gradients(lambda s, q: patch_logits(s, q, 0.1), random(2, 1, 10, 4), random(2, 10, 4))
    assert len(made) == products


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("temperature", [0.001, 0.02])
def test_tokens_are_never_matched_in_half_precision(autocast, dtype, temperature, route):
    tokens = random(2, 1, 5, 8).to(dtype), random(3, 5, 8, seed=1).to(dtype)
    with torch.autocast("cpu", torch.bfloat16, autocast):
        logits, *ours = value_and_gradients(lambda *x: patch_logits(*x, temperature), *tokens)
    exact = (x.double() for x in tokens)
    wanted, *gradients = value_and_gradients(lambda *x: dense_logits(*x, temperature), *exact)
    assert_close(logits, wanted.float())
    for got, reference in zip(ours, gradients, strict=True):
        assert (got - reference).norm() < 0.01 * reference.norm()


def test_tokens_of_two_precisions_are_matched_in_the_higher():
    support, query = random(2, 1, 5, 8).float(), random(3, 5, 8, seed=1)
    assert_close(patch_logits(support, query, 0.1), dense_logits(support.double(), query, 0.1))


@pytest.mark.parametrize("bounded", [False, True])
def test_tensor_cores_leave_the_users_setting_as_it_was(bounded):
    before = torch.backends.cuda.matmul.fp32_precision
    with pytest.raises(KeyboardInterrupt), tiles.arithmetic(torch.device("cuda"), bounded):
        assert (torch.backends.cuda.matmul.fp32_precision == "tf32") == bounded
        raise KeyboardInterrupt
    assert torch.backends.cuda.matmul.fp32_precision == before != "tf32"


@pytest.mark.parametrize(
    ("support", "query", "options", "message"),
    [
        ((2, 3, 4), (2, 3, 4), {"temperature": 1}, "Expected support"),
        ((2, 1, 3, 4), (2, 3, 5), {"temperature": 1}, "Expected support"),
        ((2, 1, 3, 4), (2, 3, 4), {"temperature": 0}, "temperature"),
        ((2, 1, 3, 4), (2, 3, 4), {"temperature": float("nan")}, "temperature"),
        ((2, 1, 3, 4), (5, 3, 4), {"temperature": 1, "mask_self": True}, "mask_self"),
    ],
)
def test_bad_input(support, query, options, message):
    with pytest.raises(CsclError, match=message):
        patch_logits(random(*support), random(*query), **options)


@pytest.mark.parametrize("shots", [1, 3])
def test_reweighting_matches_sgd_on_the_dense_matrix(shots):
    support, query, temperature = random(3, shots, 12, 8), random(4, 12, 8, seed=1), 0.2
    own = dense_cosines(support, support.flatten(0, 1)).masked_fill(self_mask(3, shots, 12), -100)
    weights = torch.zeros(3, shots, 12, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.SGD([weights], lr=0.1)

    def logits(cosines):
        return ((cosines + weights[..., None]) / temperature).flatten(2).logsumexp(2)

    for _ in range(15):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(
            logits(own), torch.arange(3).repeat_interleave(shots)
        ).backward()
        optimiser.step()
    ours = token_weights(support, temperature)
    assert weights.abs().max() > 0.01
    assert_close(ours, weights.detach())
    evidence = patch_evidence(support, query, temperature)
    assert_close(
        reweighted_logits(evidence, ours, temperature), logits(dense_cosines(support, query))
    )
