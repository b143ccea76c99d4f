"""The paths that a card takes by default, which a CPU can also be asked to take."""

from dataclasses import replace

import pytest
import torch
from helpers import BRIEF, MINUTE, QUICK, losses

from cscl.devices import pick_device
from cscl.scamnet import Backbone, Trainer
from cscl.scamnet.pretraining import Pretrainer

LEARNERS = pytest.mark.parametrize(
    ("kind", "recipe"),
    [(Trainer, QUICK), (Trainer, replace(QUICK, optimiser="sgd")), (Pretrainer, BRIEF)],
    ids=["adamw", "sgd", "ibot"],
)


@pytest.fixture
def make(monkeypatch, glyphs):
    def make(kind, recipe, dtype, **options):
        monkeypatch.setattr(f"{kind.__module__}.training_dtype", lambda *_: dtype)
        return kind(Backbone(MINUTE).to(pick_device()), glyphs, recipe, **options)

    return make


@LEARNERS
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_follows_float32(make, kind, recipe, dtype):
    full, half = make(kind, recipe, torch.float32), make(kind, recipe, dtype)
    half.restore(half.state() | {"loss_scale": torch.tensor(0.25)})  # so that no step is skipped
    seen = []
    half.net.kept_backbone.vit.blocks[0].mlp.register_forward_hook(
        lambda *x: seen.append(x[2].dtype)
    )
    assert losses(half, 3) == pytest.approx(losses(full, 3), rel=0.1)
    assert set(seen) == {dtype} and half.scaler.is_enabled() == (dtype == torch.float16)
    assert {weight.dtype for weight in half.net.parameters()} == {torch.float32}


@LEARNERS
def test_float16_skips_a_first_step_that_overflows_and_goes_on(make, kind, recipe):
    trainer = make(kind, recipe, torch.float16)
    trainer.restore(trainer.state() | {"loss_scale": torch.tensor(2.0**60)})
    learnt = [weight for weight in trainer.net.parameters() if weight.requires_grad]
    before = [weight.clone() for weight in learnt]
    losses(trainer, 1)
    assert all(map(torch.equal, learnt, before)) and trainer.state()["loss_scale"] == 2.0**59
    moments = [x for name, x in trainer.state().items() if name.endswith(("_buffer", "exp_avg"))]
    assert moments and not any(x.any() for x in moments)
    trainer.restore(trainer.state() | {"loss_scale": torch.tensor(1.0)})
    losses(trainer, 1)
    assert all(x.isfinite().all() for x in learnt) and not all(map(torch.equal, learnt, before))


@LEARNERS
def test_attention_the_optimiser_and_the_average_are_fused(make, kind, recipe):
    trainer = make(kind, recipe, torch.bfloat16)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        losses(trainer, 1)
    names = {event.key.removeprefix("aten::") for event in profile.key_averages()}
    assert {"scaled_dot_product_attention", "_foreach_lerp_"} <= names
    assert names & {"_fused_adamw_", "_fused_sgd_"}


@pytest.mark.parametrize(("kind", "recipe"), [(Trainer, QUICK), (Pretrainer, BRIEF)])
def test_compiling_changes_no_loss(make, kind, recipe):
    """Without a card, the graphs are traced and not turned into code, which would take minutes."""
    torch.compiler.reset()
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    backend = None if pick_device().type == "cuda" else "aot_eager"
    with torch.compiler.set_stance(force_backend=backend):
        got = losses(make(kind, recipe, torch.float32, compiled=True), 2)
    assert got == pytest.approx(losses(make(kind, recipe, torch.float32), 2), rel=1e-2)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] >= graphs + 2
