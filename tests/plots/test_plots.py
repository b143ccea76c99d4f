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


def test_grouped_bars_put_each_score_in_its_group_under_its_name():
    groups = {"a": [Estimate(40, 2), Estimate(0, 0)], "b": [Estimate(90, 5), Estimate(70, 1)]}
    figure = plots.grouped_bars(groups, ("Old", "New"), "Mine")
    (ax,) = figure.axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    named = {round(x.get_position()[1], 2): x.get_text() for x in ax.texts[::2]}
    bars = [(round(bar.get_center()[1], 2), bar.get_width()) for bar in ax.patches]
    assert [(round(y), named[y], width) for y, width in sorted(bars)] == [
        (0, "Old", 40),
        (0, "New", 0),
        (1, "Old", 90),
        (1, "New", 70),
    ]
    assert [x[:, 0].tolist() for x in ax.collections[0].get_segments()] == [[38, 42], [85, 95]]
    assert "b. Old: 90.0 ± 5.0; New: 70.0 ± 1.0" in figure.description


def test_only_wrong_answers_are_boxed(glyphs):
    episode = Episodes(glyphs.catalogue, Task(3, 1, 4), 1)[0]
    answers = episode.targets.clone()
    answers[6] = 0  # the third query of the second class
    (box,) = plots.episode_grid(glyphs, episode, answers).axes[0].patches[2:]
    assert box.get_xy() == pytest.approx((1.6 + 2.05, 1.05))
