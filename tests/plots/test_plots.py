import pytest
import torch

from cscl import plots
from cscl.data import Episodes, Task
from cscl.estimates import Estimate
from cscl.scamnet.attribution import Matches

NOT_TEX = r"$\frac{ costs $5"


def test_users_text_stays_text():
    image = torch.zeros(1, 1, 8, 8)
    figures = [
        plots.image_row(image, [NOT_TEX], NOT_TEX),
        plots.score_bars({NOT_TEX: Estimate(50, 1)}, NOT_TEX),
        plots.heat_maps(Matches(image, image[0], torch.ones(1, 1, 1)), [NOT_TEX], heading=NOT_TEX),
    ]
    assert all(figure.png().startswith(b"\x89PNG") for figure in figures)


def test_bars_show_the_means_and_their_intervals():
    ax = plots.score_bars({"a": Estimate(40, 2), "b": Estimate(90, 5)}, "").axes[0]
    assert [bar.get_width() for bar in ax.patches] == [40, 90]
    assert [segment[:, 0].tolist() for segment in ax.collections[0].get_segments()] == [
        [38, 42],
        [85, 95],
    ]


def test_only_wrong_answers_are_boxed(glyphs):
    episode = Episodes(glyphs.catalogue, Task(3, 1, 4), 1)[0]
    answers = episode.targets.clone()
    answers[6] = 0  # the third query of the second class
    (box,) = plots.episode_grid(glyphs, episode, answers).axes[0].patches[2:]
    assert box.get_xy() == pytest.approx((1.6 + 2.05, 1.05))
