"""However a glyph is photographed, what is read must look like the clean drawing."""

import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from sklearn.datasets import load_digits
from torch.nn.functional import avg_pool2d, cosine_similarity

from cscl.aha.vision import SIDE, centre
from cscl.data.characters import character_pixels, read_characters
from cscl.data.glyphs import draw_glyph
from cscl.data.images import to_pixels
from cscl.data.ink import marks_on_lit_paper
from cscl.data.photographs import sample_photographs
from cscl.errors import CsclError
from cscl.widgets.pad import Pad
from scripts.handwriting import DIGITAL, PENCIL, PHONE, RENDERINGS, Page, measure

GLYPHS = [draw_glyph(24 + index % 5, index, index) for index in range(6)]
WHITE = Image.new("L", (105, 105), 255)
HARDEST = ("ballpoint, ruled, desk, shadow, specks", "pencil, squared, table, shadow, specks")


def render(rendering, drawings=GLYPHS):
    rng = np.random.default_rng(0)
    return [rendering(drawing, rng) for drawing in drawings]


def ink_of(images):
    """Centred and brought to one size, so that only the shape and the pen can differ."""
    return centre(1 - read_characters(images, SIDE) / 255, equalise=1)


def likeness(images, drawings=GLYPHS):
    """Of the least alike pair. Two different glyphs come to about 0.4."""
    shapes = [avg_pool2d(ink_of(x), 5, 1).flatten(1) for x in (images, drawings)]
    return cosine_similarity(*shapes).min()


def with_dots(*centres):
    drawing = WHITE.copy()
    ImageDraw.Draw(drawing).line([35, 45, 35, 85, 70, 85, 70, 45], 0, 5)
    for point in centres:
        ImageDraw.Draw(drawing).circle(point, 2.5, 0)
    return drawing


@pytest.mark.parametrize("name", [name for name in RENDERINGS if name not in HARDEST])
def test_a_rendering_is_read_as_the_clean_drawing(name):
    assert likeness(render(RENDERINGS[name])) > 0.85


@pytest.mark.parametrize("size", [48, 52, 105])
def test_a_clean_drawing_is_only_resized(size):
    drawings = [glyph.resize((size, size)) for glyph in GLYPHS]
    assert read_characters(drawings, SIDE).equal(read_characters(drawings, SIDE, clean=False))


def test_the_pads_pen_is_kept_even_where_a_stroke_runs_off_it():
    picture = Image.new("L", (420, 420), 255)
    for stroke in ([100, 80, 180, 330, 250, 100], [300, 200, 420, 260]):
        ImageDraw.Draw(picture).line(stroke, 0, round(420 * Pad().pen))
    assert character_pixels(picture, SIDE).equal(to_pixels(picture, SIDE, 1))


@pytest.mark.parametrize("pen", [1, 10, 15])
def test_a_thin_or_thick_pen_is_evened_out(pen):
    amount = ink_of(render(replace(DIGITAL, pen=pen))).sum() / ink_of(GLYPHS).sum()
    assert 0.8 < amount < 1.5


def test_grainy_chalk_is_made_solid():
    ink = ink_of(render(RENDERINGS["chalk, shadow"]))
    assert ink[ink > 0.3].median() > 0.78


@pytest.mark.parametrize("page", [DIGITAL, PHONE, Page(specks=30), replace(PHONE, ruling="lines")])
def test_a_characters_own_dots_are_kept(page):
    dotted = [with_dots((42, 25), (62, 25))]
    pictures = render(page, dotted)
    assert likeness(pictures, dotted) > 0.93 > likeness(pictures, [with_dots()])


def test_separate_strokes_are_kept():
    drawing = WHITE.copy()
    for y in (20, 50, 80):
        ImageDraw.Draw(drawing).line([25, y, 80, y + 4], 0, 5)
    for page in (PHONE, replace(DIGITAL, tight=True)):
        assert likeness(render(page, [drawing]), [drawing]) > 0.9


@pytest.mark.parametrize(
    ("page", "radius", "others"),
    [
        pytest.param(Page(), 2, [], id="smaller than the pen"),
        pytest.param(Page(pen=1), 3, [(70, 70), (730, 540)], id="like other specks"),
        pytest.param(replace(PENCIL, wander=0, size=480), 5, [], id="darker than the pencil"),
    ],
)
def test_a_speck_beside_the_character_is_dropped(page, radius, others):
    (clean,) = render(page, [with_dots()])
    dirty = clean.copy()
    for point in [(400, 200), *others]:
        ImageDraw.Draw(dirty).circle(point, radius, "black")
    assert likeness([dirty], [clean]) > 0.99


def test_a_deep_shadow_across_the_character_is_not_taken_for_the_desk():
    pictures = [np.array(picture) for picture in render(Page(size=300))]
    for picture in pictures:
        picture[:, :400] //= 3
    assert likeness(pictures) > 0.85


def test_the_grain_of_a_desk_does_not_outshine_a_pencil():
    pictures = [np.array(picture) for picture in render(PENCIL)]
    for picture in pictures:
        picture[:, :120] = 70
        picture[50:550, 60:66] = 0
    assert likeness(pictures) > 0.85


def test_strokes_are_not_cut_where_they_cross_rules():
    picture = np.array(with_dots().resize((420, 420)))
    picture[np.arange(420) % 50 // 4 == 5] = 0
    assert ndimage.label(marks_on_lit_paper(Image.fromarray(picture)) > 127)[1] == 1
    assert likeness([picture], [with_dots()]) > 0.9


def test_a_mask_of_0_and_1_keeps_its_smooth_edges():
    mask = GLYPHS[0].point(lambda shade: shade < 128)
    assert character_pixels(mask, SIDE).equal(character_pixels(GLYPHS[0], SIDE))


def test_a_small_character_on_a_large_picture_keeps_its_detail():
    page = Page(shape=(4000, 3000), size=85, wander=1)
    assert likeness(render(page, GLYPHS[:1]), GLYPHS[:1]) > 0.9


@pytest.mark.parametrize("dark_ink", [False, True])
def test_scikit_learns_digits_are_read_with_or_without_a_margin(dark_ink):
    digits = load_digits().images[:100] / 16
    bare, padded = list(digits), [np.pad(digit, 4) for digit in digits]
    assert likeness([1 - digit for digit in bare] if dark_ink else bare, padded) > 0.97


@pytest.mark.parametrize(
    "page",
    [
        DIGITAL,
        PHONE,
        replace(PHONE, noise=20, jpeg=25),
        replace(PHONE, ruling="squares"),
        Page(specks=10),
        Page(clutter=("frame",)),
        Page(clutter=("title",)),
        Page(shadow="band"),
    ],
)
def test_a_blank_page_is_refused(page):
    with pytest.raises(CsclError, match="it is blank"):
        read_characters(render(page, [WHITE]), SIDE)


@pytest.mark.parametrize("side", [32, 105, 224])
def test_photographs_and_noise_are_refused(side):
    _, examples, collage = sample_photographs(side)
    noise = np.random.default_rng(0).integers(0, 256, (side, side), np.uint8)
    tiles = [tile for row in collage.chunk(2, 1) for tile in row.chunk(2, 2)]
    for picture in (*examples, collage, *tiles, noise):
        with pytest.raises(CsclError, match=r'looks like a photograph.*"photos"'):
            read_characters([picture], SIDE)


def test_without_the_clean_up_a_picture_is_only_made_grey_and_resized():
    pictures = [ImageOps.invert(GLYPHS[0]), WHITE, *render(PHONE, GLYPHS[:1])]
    expected = torch.stack([to_pixels(picture, 48, 1) for picture in pictures])
    assert read_characters(pictures, 48, clean=False).equal(expected)


def test_a_megapixel_takes_milliseconds():
    page = replace(PHONE, shape=(1152, 870), ruling="squares", shadow="half")
    picture, seconds = render(page, GLYPHS[:1])[0], []
    for _ in range(3):
        start = time.thread_time()
        character_pixels(picture, SIDE)
        seconds.append(time.thread_time() - start)
    assert min(seconds) < 0.2  # four times the target, for slow machines


def test_the_measurement_shows_what_the_clean_up_is_worth():
    rows = measure("glyphs", "val", 20, ["white on black"])["renderings"]
    for model in ("characters", "omniglot"):
        scores = rows["white on black"][model]
        assert scores["loss"] == 0
        assert scores["without_clean_up"]["accuracy"] < 50 < scores["accuracy"]
