"""Users' names, drawn as they are written: in any script, and never as TeX."""

import re
import sys
import textwrap
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager
from matplotlib.text import Text

from cscl.plots.words import shortened


def plain(label: Text) -> Text:
    """Give a label the fonts that its characters need. Those with no font become code points."""
    text = legible(label.get_text())
    others = sorted({family for letter in text if (family := _family_with(letter))})
    label.set(text=text, parse_math=False, fontfamily=[*label.get_fontfamily(), *others])
    return label


def legible(text: str) -> str:
    """Spell out what no installed font can draw, such as "U+5C71 7530"."""
    spelt = "".join(x if _family_with(x) is not None else f"\0{ord(x):04X}\0" for x in text)
    return re.sub("\0(.*?)\0", r" U+\1 ", spelt.replace("\0\0", " ")).strip(" ")


def fitted(name: object, most: int) -> str:
    """A legible name on one or two lines, each about as wide as `most` Latin letters."""
    text = shortened(legible(shortened(name, 2 * most)), 2 * most)
    if any(unicodedata.east_asian_width(letter) in "WF" for letter in text):
        most = most * 3 // 5
    first, *rest = textwrap.wrap(text, most) or [""]
    return f"{first}\n{shortened(' '.join(rest), most)}" if rest else first


@cache
def _family_with(letter: str) -> str | None:
    """An installed font family with this letter, or "" if the usual one has it."""
    if " " <= letter <= "~" or letter == "\n" or _has(findfont(FontProperties()), letter):
        return ""
    if unicodedata.category(letter) in ("Cc", "Co", "Cs"):  # controls, and codes with no meaning
        return None
    for font in _installed():
        # A file may hold several families, so ask again of the one that matplotlib would use.
        family = FontProperties(family=[font.name])
        if _has(font.fname, letter) and _has(findfont(family), letter):
            return font.name
    return None


def _has(path: str, letter: str) -> bool:
    try:
        return font_manager.get_font(path).get_char_index(ord(letter)) != 0
    except (OSError, RuntimeError):  # the font has been removed, or is damaged
        return False


@cache
def _installed() -> list[FontEntry]:
    """Regular fonts, sans-serif first. matplotlib's own list dates from its first ever run."""
    folders = [*font_manager.X11FontDirectories, *font_manager.OSXFontDirectories]
    files = font_manager.findSystemFonts(None if sys.platform == "win32" else folders)
    for path in sorted(set(files) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # it is damaged, or has only bitmaps
            fontManager.addfont(path)
    regular = [
        font
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and "LastResort" not in font.name.replace(" ", "")  # which has a box for everything
    ]
    return sorted(regular, key=lambda font: ("Sans" not in font.name, len(font.name), font.name))
