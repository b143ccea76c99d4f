import pytest

from cscl.data import load_images
from cscl.lifetime import Life


@pytest.fixture
def life():
    """Four days of five glyphs, with five drawings of each to study."""
    return Life.of(load_images("glyphs", "val", 52), days=4, per_day=5)
