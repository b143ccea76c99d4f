"""Write figures as PNG and SVG, and the page that shows them."""

import io
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import matplotlib
from PIL import Image

from cscl.files import write_whole
from cscl.gallery.catalogue import FIGURES, Figure
from cscl.gallery.measuring import Sources, minutes
from cscl.progress import progress

SECTIONS = {
    "course": "The course",
    "scam-net": "SCAM-Net",
    "aha": "AHA",
    "classics": "The classics",
}
OPENING = """<!-- Written by cscl figures. -->
# Figures

These are our own drawings. `cscl figures` draws them all, as PNG and as SVG for slides. Published
values are always labelled so. Measured ones come from stored results, and `--recompute` measures
those again. The rest are simulated afresh from a seed.
"""

log = logging.getLogger(__name__)


def draw(figures: Sequence[Figure], sources: Sources, out: Path) -> list[Path]:
    """The files written. Drawing the same figure again gives the same bytes."""
    files = []
    for figure in progress(figures, "Drawing"):
        picture = figure.draw(sources)
        for kind, unstamped in (("png", "Software"), ("svg", "Date")):
            contents = io.BytesIO()
            metadata = {unstamped: None, "Description": picture.description}
            with matplotlib.rc_context({"svg.hashsalt": "cscl"}):
                picture.savefig(contents, format=kind, dpi=160, metadata=metadata)
            files.append(out / f"{figure.name}.{kind}")
            write_whole(files[-1], contents.getvalue())
    readme = out / "README.md"
    if readme.exists() and not readme.read_bytes().startswith(OPENING.splitlines()[0].encode()):
        log.warning("%s is your own, so no gallery was written over it.", readme)
    else:
        write_whole(readme, page(out).encode())
    return files


def page(folder: Path) -> str:
    """Markdown that shows those figures which are in the folder."""
    parts, figures = [OPENING], [f for f in FIGURES if (folder / f"{f.name}.png").exists()]
    for prefix, heading in SECTIONS.items():
        members = [figure for figure in figures if figure.name.startswith(prefix)]
        parts += [f"## {heading}\n"] * bool(members)
        for figure in members:
            name, again = figure.name, ""
            alt = re.sub(r"[][\\*_<`]", r"\\\g<0>", _description(figure, folder))
            if figure.results:
                again = (
                    f" · `--recompute` takes about {minutes(figure.results)} minutes on two cores"
                )
            parts.append(
                f"### {name}\n\n![{alt}]({name}.png)\n\n{figure.caption}\n\n"
                f"`cscl figures {name}` · [SVG]({name}.svg){again}\n"
            )
    return "\n".join(parts)


def _description(figure: Figure, folder: Path) -> str:
    """The one in its PNG file, which an earlier call may have drawn, or else its caption."""
    with suppress(OSError, KeyError), Image.open(folder / f"{figure.name}.png") as image:
        return image.info["Description"]
    return figure.caption
