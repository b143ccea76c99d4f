import pytest
import torch

from cscl.data import Episodes, Task, glyphs, load_images
from cscl.data.augment import flip, jitter
from cscl.data.scenes import compose


def nearest_pixels(dataset):
    images = load_images(dataset, "val")
    pixels = images.pixels.flatten(1).float()
    correct = [
        torch.cdist(pixels[episode.query], pixels[episode.support[:, 0]]).argmin(1)
        == episode.targets
        for episode in Episodes(images.catalogue, Task(), 300)
    ]
    return 100 * torch.cat(correct).float().mean()


def test_a_glyph_is_the_same_each_time_it_is_drawn():
    first = glyphs.draw_glyph(3, 4, 5).tobytes()
    glyphs._write_alphabet.cache_clear()
    assert glyphs.draw_glyph(3, 4, 5).tobytes() == first


def test_every_drawing_is_different_and_is_ink_on_paper():
    images = load_images("glyphs", "val")
    ink = 1 - images.pixels.flatten(1) / 255
    assert len(ink.unique(dim=0)) == 2000 and "synthetic" in str(images)
    assert ink.mean(1).min() > 0.01 and ink.mean(1).max() < 0.25


def test_pixels_alone_do_not_solve_glyphs():
    assert 30 < nearest_pixels("glyphs") < 55


@pytest.mark.real_data("omniglot")
def test_glyphs_are_about_as_hard_as_omniglot():
    assert abs(nearest_pixels("glyphs") - nearest_pixels("omniglot")) < 7


def test_a_scene_puts_each_character_in_its_corner():
    characters = torch.stack([torch.full((1, 24, 24), shade) for shade in (0.5, 0.2)])[None]
    page = compose(characters, torch.tensor([[1, 2]]))[0, 0]
    assert page.shape == (40, 40)
    assert page[::39, ::39].flatten().tolist() == pytest.approx([1, 0.5, 0.2, 1])


def test_about_half_are_mirrored_and_the_rest_untouched(glyphs):
    flipped = flip(glyphs.pixels, torch.Generator().manual_seed(0))
    same, mirrored = (
        (flipped == x).flatten(1).all(1) for x in (glyphs.pixels, glyphs.pixels.flip(3))
    )
    assert (same ^ mirrored).all() and 0.4 < mirrored.float().mean() < 0.6


def test_thinning_spreads_over_each_class(glyphs):
    whole, thin = glyphs.catalogue, glyphs.catalogue.thinned(4)
    assert thin.entries == whole.entries[::5] and thin.counts == (4,) * 12
    assert whole.thinned(50).entries == whole.entries


def test_jitter_moves_ink_without_losing_it(glyphs):
    images, generator = glyphs.pixels / 255, torch.Generator().manual_seed(0)
    assert torch.allclose(jitter(images, 0, generator), images, atol=1e-5)
    moved = jitter(images, 1, generator)
    assert (moved - images).abs().mean() > 0.02
    assert (1 - moved).sum().item() == pytest.approx((1 - images).sum().item(), rel=0.05)
