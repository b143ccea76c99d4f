"""Write figures as PNG and SVG, and the page that shows them."""

import io
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import matplotlib
from PIL import Image

from cscl.errors import CsclError
from cscl.files import write_whole
from cscl.gallery.catalogue import FIGURES, Figure
from cscl.gallery.measuring import COMMANDS, Sources, minutes
from cscl.plots import Picture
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
        own = [name for name in figure.results if name in sources.own]
        picture = _drawn_from_own(figure, sources, own) if own else figure.draw(sources)
        for kind, unstamped in (("png", "Software"), ("svg", "Date")):
            contents = io.BytesIO()
            metadata = {unstamped: None, "Description": picture.description}
            with matplotlib.rc_context({"svg.hashsalt": "cscl"}):
                box = "tight" if own else None
                picture.savefig(contents, format=kind, dpi=160, metadata=metadata, bbox_inches=box)
            files.append(out / f"{figure.name}{'-own' * bool(own)}.{kind}")
            write_whole(files[-1], contents.getvalue())
    readme = out / "README.md"
    if readme.exists() and not readme.read_bytes().startswith(OPENING.splitlines()[0].encode()):
        log.warning("%s is your own, so no gallery was written over it.", readme)
    else:
        write_whole(readme, page(out).encode())
    return files


def _drawn_from_own(figure: Figure, sources: Sources, names: Sequence[str]) -> Picture:
    """It says what was swapped in, because its labels describe the stored results."""
    try:
        picture = figure.draw(sources)
        lines = ["In place of {}: {command} ({data})".format(x, **sources[x]) for x in names]
    except (KeyError, TypeError) as error:
        wanted = " and ".join(f"`cscl {COMMANDS[name][0]} --json`" for name in names)
        raise CsclError(f"{figure.name} needs a result like that of {wanted}.") from error
    picture.text(0.02, 0, "\n".join(lines), va="top", weight="bold", size=9, parse_math=False)
    return picture.described(picture.description, *lines)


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
