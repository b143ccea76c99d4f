import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import BRIEF, random
from torch.nn.functional import cosine_similarity
from torch.testing import assert_close

from cscl.resumable import seeded
from cscl.scamnet import Tokens
from cscl.scamnet.pretraining import IBot, IBotConfig, Reconstructor, Views, Vitals, draw_masks
from cscl.scamnet.pretraining.ibot import Head
from cscl.scamnet.pretraining.vitals import mean_direction


@pytest.fixture
def views():
    masks = draw_masks(BRIEF.masks, 10, 2, np.random.default_rng(0)).view(2, 5, 2, 2)
    assert len(set(masks.sum((2, 3)).flatten().tolist())) > 2  # some views are not masked at all
    whole, parts = random(2, 5, 1, 16, 16), random(3, 5, 1, 8, 8, seed=1)
    return Views(whole.sigmoid().float(), parts.sigmoid().float(), masks)


def ibot(backbone, **settings):
    """With a teacher that differs from the student, and centres that are not zero."""
    with seeded(0):
        net = IBot(backbone, replace(BRIEF.ibot, **settings))
        for weight in net.parameters():
            weight.data += 0.1 * torch.randn_like(weight)
        net.centres.normal_(0, 0.1)
    return net


def logits(head, tokens):
    """In float64, for every token."""
    head = copy.deepcopy(head).double()
    projected = head.layers(tokens.rows.double())[..., None, :]
    return cosine_similarity(projected, head.prototypes, -1) * head.gain[:, 0]


@pytest.mark.parametrize(("centring", "sharpening"), [(True, True), (False, True), (True, False)])
def test_the_losses_and_centres_follow_the_equations(backbone, views, centring, sharpening):
    net = ibot(backbone, centring=centring, sharpening=sharpening)
    teacher = [logits(net.teacher_head, net.teacher(view)) for view in views.whole]
    student = [
        logits(net.head, net.student(*x)) for x in zip(views.whole, views.masks, strict=True)
    ]
    student += [logits(net.head, net.student.backbone(part, False)) for part in views.parts]

    def cross_entropy(t, s, centre):
        target = ((t - centre * centring) / (0.05 if sharpening else 0.1)).softmax(-1)
        return -(target * (s / 0.1).softmax(-1).log()).sum(-1)

    pairs = [(t, s) for t in range(2) for s in range(5) if s != t]
    across = [cross_entropy(teacher[t][:, 0], student[s][:, 0], net.centres[0]) for t, s in pairs]
    within = []
    for t, s, mask in zip(teacher, student[:2], views.masks.flatten(2), strict=True):
        each = cross_entropy(t[:, 1:], s[:, 1:], net.centres[1])
        within.append((each * mask).sum(1) / mask.sum(1).clamp(min=1))

    result = net(views, 0.05)
    assert result.class_loss.item() == pytest.approx(torch.stack(across).mean().item(), rel=1e-5)
    assert result.patch_loss.item() == pytest.approx(torch.stack(within).mean().item(), rel=1e-5)
    assert result.loss == result.class_loss + result.patch_loss

    every = torch.cat(teacher).float()
    wanted = 0.9 * net.centres + 0.1 * torch.stack([every[:, 0].mean(0), every[:, 1:].mean((0, 1))])
    net.update_teacher(result.means["logits"], 0.5)
    assert_close(net.centres, wanted)


@pytest.mark.parametrize("term", ["class_loss", "patch_loss"])
def test_each_loss_trains_the_student_and_not_the_teacher(backbone, views, term):
    net = ibot(backbone)
    getattr(net(views, 0.04), term).backward()
    assert all(w.grad.any() for w in (*net.student.parameters(), *net.head.parameters()))
    assert all(w.grad is None for w in (*net.teacher.parameters(), *net.teacher_head.parameters()))


def test_the_teacher_is_a_moving_average(backbone):
    net = ibot(backbone)
    pairs = [
        (net.teacher.vit.cls_token, backbone.vit.cls_token),
        (net.teacher_head.gain, net.head.gain),
    ]
    wanted = [0.75 * slow + 0.25 * fast for slow, fast in pairs]
    net.update_teacher(net.centres, 0.75)
    assert_close([slow.data for slow, _ in pairs], wanted)


def test_losses_are_float32_under_mixed_precision(backbone, views):
    net = ibot(backbone)
    exact = net(views, 0.04)
    net.teacher.precision = backbone.precision = torch.bfloat16
    mixed = net(views, 0.04)
    assert mixed.loss.dtype == mixed.teacher_logits.dtype == torch.float32
    assert mixed.loss != exact.loss and mixed.loss.item() == pytest.approx(exact.loss.item(), 0.05)


def test_the_papers_head():
    sizes = sum(weight.numel() for weight in Head(384, IBotConfig()).parameters())
    assert sizes == 385 * 2048 + 2049 * 2048 + 2049 * 256 + 257 * 8192


def test_the_pixel_loss_counts_hidden_patches_only(backbone, views):
    net, errors = Reconstructor(backbone), []
    for image, mask in zip(views.whole.flatten(0, 1), views.masks.flatten(0, 1), strict=True):
        drawn = net.decoder(net.student(image[None], mask[None]).patches).view(2, 2, 8, 8)
        targets = (image[0].unfold(0, 8, 8).unfold(1, 8, 8) - 0.92) / 0.25
        errors.append((drawn - targets)[mask].square().mean().item() if mask.any() else 0)
    assert net(views).loss.item() == pytest.approx(np.mean(errors), rel=1e-5)


def test_vitals_in_closed_form():
    def vitals(tokens, answer, entropy):
        direction = mean_direction(Tokens(tokens[:, None]))
        return Vitals.of({"loss": 1, "direction": direction, "answer": answer, "entropy": entropy})

    even, one = torch.full((4,), 0.25), torch.eye(4)[0]
    healthy = vitals(torch.eye(4), even, 0)
    assert (healthy.information, healthy.spread) == pytest.approx((math.log(4), 0.75))
    assert healthy.collapse is None
    assert "same answer" in vitals(torch.eye(4), even, math.log(4)).collapse
    assert "same answer" in vitals(torch.eye(4), one, 0).collapse
    assert "same features" in vitals(torch.ones(4, 4), even, 0).collapse


def test_balancing_is_sinkhorns_scaling_of_the_teachers_answers(backbone, views):
    net = ibot(backbone)
    plain, net.config = net(views, 0.05), replace(net.config, balancing=True)
    result = net(views, 0.05)
    table = (result.teacher_logits.flatten(0, 1).double() / 0.05).exp()
    for _ in range(3):
        table = table / table.sum(0)
        table = table / table.sum(1, keepdim=True)
    assert_close(result.teacher.flatten(0, 1), table.float())
    assert result.means["answer"].std() < plain.means["answer"].std() / 3


def test_spreading_adds_the_log_distance_to_the_nearest_other_image(backbone, views):
    net = ibot(backbone)
    plain, net.config = net(views, 0.05).loss, replace(net.config, spreading=0.5)
    added = net(views, 0.05).loss - plain
    tokens = torch.stack(
        [net.student(*x).cls_token for x in zip(views.whole, views.masks, strict=True)]
    )
    unit = tokens.double() / tokens.norm(dim=-1, keepdim=True)
    nearest = torch.cdist(unit, unit).sort().values[..., 1]
    assert added.item() == pytest.approx(
        -0.5 * (nearest**2 + 1e-4).sqrt().log().mean().item(), 1e-3
    )
