import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps, UnidentifiedImageError

from cscl.data import images, read_image
from cscl.data.glyphs import draw_glyph
from cscl.data.photographs import sample_photographs
from cscl.errors import CsclError

RAMP = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (32, 1))
WIDE = RAMP.astype(np.int64)
GLYPH = draw_glyph(30, 0, 0)

pytestmark = pytest.mark.filterwarnings("error")


def reopened(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return np.asarray(read_image(buffer).convert("L")).astype(int)


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("L", "PNG"),
        ("RGB", "JPEG"),
        ("CMYK", "JPEG"),
        ("P", "GIF"),
        ("RGB", "HEIF"),
        ("RGB", "WEBP"),
        ("RGB", "BMP"),
    ],
)
def test_formats_and_colour_modes(mode, format):
    assert np.abs(reopened(Image.fromarray(RAMP).convert(mode), format) - RAMP).mean() < 3


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("factor", [1, 4, 16, 4095 / 255, 64, 257])
def test_any_depth_in_a_16_bit_file(factor, format):
    pixels = (WIDE * factor).round().astype(np.uint16)
    assert (reopened(Image.fromarray(pixels), format) == RAMP).all()


def tiff(pixels):
    """A grey TIFF of any type, of which Pillow writes only a few."""
    height, width = pixels.shape
    tags = {256: width, 257: height, 258: 8 * pixels.itemsize, 262: 1, 273: 110, 278: height}
    tags |= {279: pixels.nbytes, 339: 1 + "uif".index(pixels.dtype.kind)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return io.BytesIO(b"II*\0" + struct.pack("<IH", 8, 8) + entries + bytes(4) + pixels.tobytes())


@pytest.mark.parametrize(
    ("dtype", "factor"),
    [
        *(("f4", factor) for factor in (1 / 255, 1, 16, 257)),
        ("f8", 1 / 255),
        ("i2", 16),
        *(("i4", factor) for factor in (1, 257, 2**23)),
        ("u4", 0x01010101),
    ],
)
def test_floats_and_wide_integers(dtype, factor):
    assert (np.asarray(read_image(tiff((WIDE * factor).astype(dtype)))) == RAMP).all()


@pytest.mark.parametrize(
    "pixels",
    [(WIDE * 16 - 1024).astype("i2"), WIDE / 126 - 1, WIDE * 1e-6, WIDE / 50, WIDE // 4 / 4],
)
def test_values_on_no_usual_scale_are_stretched(pixels):
    assert np.abs(np.asarray(read_image(tiff(pixels))) - WIDE * 255 / 252).max() < 0.51


def test_dark_16_bit_images():
    from_8_bits, dim, dark = WIDE // 8 * 257, WIDE * 100, WIDE * 12
    for pixels, wanted in ((from_8_bits, WIDE // 8), (dim, dim / 257), (dark, dark // 16)):
        assert (reopened(Image.fromarray(pixels.astype("u2")), "PNG") == wanted.round()).all()


def test_a_few_wild_floats_leave_the_rest_alone():
    pixels = WIDE / 255
    pixels[0, :5] = np.nan, np.inf, -3.4e38, -0.05, 1.1
    read = np.asarray(read_image(tiff(pixels.astype("f4"))))
    assert read[0, :5].tolist() == [128, 128, 128, 0, 255] and (read[1:] == RAMP[1:]).all()
    with pytest.raises(CsclError, match="none of its pixels is a number"):
        read_image(tiff(pixels * np.nan))


@pytest.mark.parametrize(("factor", "error"), [(257, 0), (64, 3), (16, 15)])
def test_16_bit_colour(factor, error):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in WIDE * factor)
    chunks = b"IHDR" + struct.pack(">II5B", 64, 32, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows)
    file = io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (*chunks, b"IEND"))))
    assert np.abs(np.asarray(read_image(file).convert("L")) - WIDE).max() <= error


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_mask_of_zeros_and_ones(dtype):
    mask = RAMP > 100
    assert (reopened(Image.fromarray(mask.astype(dtype)), "PNG") == 255 * mask).all()


def test_a_dark_8_bit_image_stays_dark():
    assert (reopened(Image.fromarray(RAMP // 32), "PNG") == RAMP // 32).all()


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_becomes_white(mode):
    ink = Image.new("LA", (64, 32))
    ink.putalpha(Image.fromarray(255 - RAMP))
    assert np.abs(reopened(ink.convert(mode), "PNG") - RAMP).max() <= 1


def cut_out(image, shape):
    image = image.convert("RGBA")
    image.putalpha(shape)
    return image


def on_white(image):
    page = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(page.convert("L"))


@pytest.mark.parametrize("side", [28, 105, 600])
@pytest.mark.parametrize("colour", ["white", "ivory", "yellow", "lightgrey", "pink"])
def test_pale_ink_on_transparency_reads_as_black_ink(colour, side):
    glyph = GLYPH.resize((side, side))
    ink = cut_out(Image.new("RGB", glyph.size, colour), ImageOps.invert(glyph))
    assert (reopened(ink, "PNG") == glyph).all()


def test_a_white_stroke_beside_a_dark_one_is_kept():
    pens = Image.new("L", GLYPH.size, "white")
    pens.paste(0, (0, 0, GLYPH.width // 2, GLYPH.height))
    assert (reopened(cut_out(pens, ImageOps.invert(GLYPH)), "PNG") == GLYPH).all()


def test_what_shows_on_white_stays_as_it_is():
    strokes, disc = ImageOps.invert(GLYPH), Image.new("L", GLYPH.size)
    ImageDraw.Draw(disc).ellipse((0, 0, *GLYPH.size), 255)
    photograph = Image.fromarray(sample_photographs(GLYPH.width)[1][0].permute(1, 2, 0).numpy())
    cases = {
        "red ink": cut_out(Image.new("RGB", GLYPH.size, "red"), strokes),
        "ink with a halo": cut_out(GLYPH, strokes.filter(ImageFilter.MaxFilter(7))),
        "paper with clear corners": cut_out(GLYPH, disc),
        "faint pencil on such paper": cut_out(GLYPH.point(lambda v: max(v, 220)), disc),
        "a photograph": cut_out(photograph, disc),
        "a thin thing": cut_out(photograph, strokes),
        "a white thing": cut_out(photograph.point(lambda v: 200 + v // 5), disc),
        "nothing": Image.new("RGBA", (9, 9), (255, 255, 255, 0)),
    }
    assert [k for k, x in cases.items() if (reopened(x, "PNG") != on_white(x)).any()] == []


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("exif", [b"garbagegarbage", b"II*\0\x08\0\0\0\x09\0cut", b"MM\0*"])
def test_broken_exif_is_ignored(exif, format):
    read = reopened(Image.fromarray(RAMP), format, exif=b"Exif\0\0" + exif)
    assert np.abs(read - RAMP).mean() < 2


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_an_image_is_turned_only_once(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save(file := io.BytesIO(), format, exif=exif.tobytes())
    assert np.abs(np.asarray(images.flatten(read_image(file)).convert("L")) - WIDE).mean() < 3


def test_a_phone_photo_comes_out_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.abs(reopened(Image.fromarray(np.rot90(RAMP)), "JPEG", exif=exif) - RAMP).mean() < 2


def test_an_oversized_image_is_refused(monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 1000)
    with pytest.raises(CsclError, match="64 × 32 pixels is over 1,000"):
        reopened(Image.fromarray(RAMP), "PNG")


def test_a_phones_200_megapixel_jpeg_is_read_smaller():
    assert np.array_equal(
        reopened(Image.new("L", (16320, 12240), 77), "JPEG"), np.full((1530, 2040), 77)
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("pillows_limit", [10**6, 3 * 10**6])
def test_whichever_limit_a_huge_image_meets_the_advice_is_the_same(
    monkeypatch, kind, pillows_limit
):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", pillows_limit)
    monkeypatch.setattr(images, "MOST_PIXELS", 2 * 10**6)
    monkeypatch.setattr(images, "MOST_JPEG_PIXELS", 4 * 10**6)
    with pytest.raises(CsclError, match=r"over [24],000,000.*save it smaller"):
        reopened(Image.new("L", (2048, 2048), 77), kind)


def test_a_rare_tiff_is_not_called_a_non_image():
    with pytest.raises(CsclError, match=r"TIFF.*save it as PNG"):
        read_image(tiff(WIDE))


def test_each_reason_is_given_once():
    problems = [
        ("a", FileNotFoundError(2, "No such file", "a")),
        ("b", OSError("image file is truncated (3 bytes not processed)")),
        ("c", FileNotFoundError(2, "No such file", "c")),
        ("d", OSError("image file is truncated (8 bytes not processed)")),
    ]
    assert images.refusals(problems) == "a, c (No such file); b, d (image file is truncated)"


def test_postscript_is_not_handed_to_an_interpreter():
    with pytest.raises(UnidentifiedImageError):
        reopened(Image.fromarray(RAMP), "EPS")
