"""These use matplotlib's own fonts and one made here, whatever else is installed."""

import io
import logging

import matplotlib
import pytest
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.text import Text

from cscl import aha, plots
from cscl.estimates import Estimate
from cscl.plots import lettering
from cscl.scamnet.attribution import Matches
from cscl.scamnet.examples import Explanation

pytestmark = pytest.mark.filterwarnings("error")  # matplotlib warns of each box that it draws


@pytest.fixture(autouse=True)
def font_folder(tmp_path, monkeypatch, caplog):
    manager = font_manager.fontManager
    own = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda _: map(str, tmp_path.iterdir()))
    forget_fonts()
    yield tmp_path
    forget_fonts()
    assert not [record for record in caplog.get_records("call") if record.levelno > logging.INFO]


def forget_fonts():
    lettering._installed.cache_clear()
    lettering._family_with.cache_clear()


def write_font(path, letter):
    """A font whose only letter is a triangle."""
    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    font.setupGlyphOrder([".notdef", "peak"])
    font.setupCharacterMap({ord(letter): "peak"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "peak": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "peak": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Peak", "styleName": "Regular", "psName": "Peak"})
    font.setupOS2()
    font.setupPost()
    font.save(path)


def pictures_of(name):
    image, learner = torch.rand(1, 1, 52, 52), aha.ContinualLearner(device="cpu")
    learner.study(learner.encoder.perceive(image), [name])
    matches = Matches(image, image[0], torch.ones(1, 1, 1))
    return [
        plots.answer(learner, image[0], torch.ones(1), 0.5),
        plots.explanation(Explanation([name], [1.0], matches), f"{name}.png"),
        plots.image_row(image, [name], name),
        plots.ink_rows({name: image}, name),
        plots.score_bars({name: Estimate(50, 1)}, name),
        plots.score_curves([0], {name: [Estimate(50, 1)]}, "Day", name),
    ]


def drawn(figure):
    figure.png()
    figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for text in figure.findobj(Text)]


def test_a_letter_with_no_font_is_spelt_out_and_the_description_keeps_it():
    for figure in pictures_of("山"):
        assert "U+5C71" in drawn(figure) and "山" in figure.description


def test_a_font_is_found_although_matplotlib_has_never_listed_it(font_folder):
    write_font(font_folder / "peak.ttf", "山")
    (font_folder / "damaged.ttf").write_text("no font")
    for figure in pictures_of("山क"):
        assert "山 U+0915" in drawn(figure)


def test_the_usual_fonts_letters_start_no_search():
    assert all("Žofie Ж" in drawn(figure) for figure in pictures_of("Žofie Ж"))
    assert lettering._installed.cache_info().misses == 0


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("山本太郎", "U+5C71 672C 592A\n90CE"),
        ("a\0b\udc80", "a U+0000 b\nU+DC80"),
        ("x" * 99, "x" * 16 + "\n" + "x" * 15 + "…"),
        (" ", ""),
    ],
    ids=["run", "controls", "long", "blank"],
)
def test_a_name_fits_on_two_lines(name, shown):
    assert lettering.fitted(name, 16) == shown
