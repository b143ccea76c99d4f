import pytest
import torch
from helpers import MINUTE, dense_logits
from scipy.stats import entropy
from torch.testing import assert_close

from cscl.data import Episodes, Task
from cscl.errors import CsclError
from cscl.scamnet import Backbone, DualNet, DualNetConfig


@pytest.fixture
def episode(glyphs):
    return Episodes(glyphs.catalogue, Task(3, 2, 2), 1)[0]


@pytest.fixture
def make(backbone, glyphs, episode):
    """A dual-net whose two networks differ, and a function that runs it on one episode."""

    def make(**settings):
        net = DualNet(backbone, 12, DualNetConfig(**settings))
        net.hippocampus.load_state_dict(Backbone(MINUTE, seed=1).state_dict())
        return net, lambda **options: net(
            *episode.unpack(glyphs[episode.indices]), episode, **options
        )

    return make


def gradient_size(module):
    return sum(p.grad.norm().item() for p in module.parameters() if p.grad is not None)


@pytest.mark.parametrize(
    ("term", "settings"),
    [
        ("cross_entropy", {}),
        ("consistency", {"consistency": "mse"}),
        ("consistency", {"consistency": "kl"}),
        ("class_token_loss", {"distance": "cosine"}),
        ("class_token_loss", {"distance": "euclidean"}),
        ("class_token_loss", {"distance": "manhattan"}),
        ("class_token_loss", {"memory": False}),
        ("loss", {}),
    ],
)
def test_each_term_trains_the_hippocampus_alone(make, term, settings):
    net, run = make(**settings)
    getattr(run(), term).backward()
    assert gradient_size(net.hippocampus) > 1e-6
    assert all(p.grad is None for p in net.neocortex.parameters())
    assert net.log_lambda.grad is None


def test_lambda_follows_the_joint_cross_entropy_and_nothing_else_does(make, episode):
    net, run = make()
    activity = run()
    activity.lambda_loss.backward()
    patch, token = activity.hippocampus_logits.detach(), activity.class_logits.detach()
    error = (patch + 0.2 * token).softmax(1) - torch.eye(3)[episode.targets]
    assert_close(net.log_lambda.grad, 0.2 * (error * token).sum(1).mean(), rtol=1e-2, atol=1e-6)
    assert gradient_size(net.hippocampus) == 0


@pytest.mark.parametrize("kind", ["mse", "logits", "kl"])
def test_loss_is_equation_4_in_float64(make, glyphs, episode, kind):
    net, run = make(consistency=kind)
    old = torch.randn(3, 32, generator=torch.Generator().manual_seed(0))
    net.memory.regulate(episode.classes, old)
    activity = run()

    with torch.no_grad():
        fast, slow = (
            n(glyphs[episode.indices]).rows.double() for n in (net.hippocampus, net.neocortex)
        )
    tau, y = 32**-0.5, episode.targets
    h, n = (dense_logits(t[:6, 1:].view(3, 2, 4, 32), t[6:, 1:], tau) for t in (fast, slow))
    y_h, y_n = h.softmax(1), n.softmax(1)
    memory = (old + slow[:6, 0].view(3, 2, 32).mean(1)) / 2
    y_c = (torch.cosine_similarity(fast[6:, :1], memory[None], dim=2) / tau).softmax(1)
    consistency = {
        "mse": ((y_h - y_n) ** 2).sum(1).mean() / 3,
        "logits": ((h - n) ** 2).sum(1).mean() / 3,
        "kl": entropy(y_n, y_h, axis=1).mean(),
    }[kind]
    loss = -y_h[range(6), y].log().mean() + consistency - 0.2 * y_c[range(6), y].log().mean()
    assert activity.consistency.item() == pytest.approx(float(consistency), rel=1e-2)
    assert activity.loss.item() == pytest.approx(loss.item(), rel=1e-5)
    assert_close(net.memory.tokens[episode.classes], memory.float())


def test_the_activity_holds_each_networks_own_logits(make, glyphs, episode):
    net, run = make()
    activity = run()
    for logits, network in (
        (activity.hippocampus_logits, net.hippocampus),
        (activity.neocortex_logits, net.neocortex),
    ):
        support, query = episode.unpack(network(glyphs[episode.indices]).patches.double())
        assert_close(logits, dense_logits(support, query, 32**-0.5).float())


@pytest.mark.parametrize("memory", [True, False])
def test_a_single_net_learns_through_neither_its_prototypes_nor_its_echo(make, memory):
    activity = make(neocortex=False, memory=memory)[1]()
    assert torch.equal(activity.neocortex_logits, activity.hippocampus_logits)
    assert not activity.prototypes.requires_grad and not activity.neocortex_logits.requires_grad


def test_equation_6(make):
    net, _ = make(decay=0.9)
    slow, fast = ([p.clone() for p in n.parameters()] for n in (net.neocortex, net.hippocampus))
    for _ in range(3):
        net.consolidate()
    wanted = [0.729 * n + 0.271 * h for n, h in zip(slow, fast, strict=True)]
    assert_close(list(net.neocortex.parameters()), wanted)
    assert_close(list(net.hippocampus.parameters()), fast)


def test_each_part_can_be_switched_off(make):
    net, run = make(neocortex=False)
    assert net.kept_backbone is net.hippocampus and run().consistency == 0

    assert make(consistency="none")[1]().consistency == 0

    net, run = make(class_token=False)
    activity = run()
    assert activity.loss == activity.cross_entropy + activity.consistency and net.lambda_ == 0
    assert activity.class_token_loss == 0

    net, run = make(memory=False)
    run()
    assert net.memory.visits.sum() == 0

    assert not make(learn_lambda=False)[1]().lambda_loss.requires_grad


def test_a_function_takes_the_place_of_a_part(make):
    _, run = make(consistency=lambda fast, slow: (fast - slow).sum(), memory=lambda x, *_: 3 * x)
    first, second = run(), run()
    assert first.consistency == (first.hippocampus_logits - first.neocortex_logits).sum() != 0
    assert_close(second.prototypes, 3 * first.prototypes)


def test_mixed_precision_keeps_the_losses_in_float32(make):
    net, step = make()
    net.hippocampus.precision = net.neocortex.precision = torch.bfloat16
    exact, mixed = make()[1](), step()
    assert mixed.loss.dtype == torch.float32 and mixed.loss != exact.loss
    assert mixed.loss.item() == pytest.approx(exact.loss.item(), rel=0.05)


@pytest.mark.parametrize("settings", [{"decay": 1.5}, {"consistency": "l1"}, {"initial_lambda": 0}])
def test_bad_settings(settings):
    with pytest.raises(CsclError, match=next(iter(settings))):
        DualNetConfig(**settings)
