"""`cscl figures`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cscl.cli import common


def figures(
    names: Annotated[
        list[str] | None,
        Argument(help="Such as aha-table-1, or scam-net for all that begin so.  [default: all]"),
    ] = None,
    out: Annotated[Path, common.folder_option("The folder to draw in.")] = Path("figures"),
    recompute: Annotated[
        bool, Option("--recompute", help="Measure again, into OUT/recomputed. It resumes.")
    ] = False,
    result: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Your own --json output, in place of a stored result."),
    ] = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Draw the papers' figures and tables, and the classics, as PNG and SVG."""
    from cscl import gallery
    from cscl.devices import pick_device

    pick_device(device)
    pairs = (text.partition("=") for text in result or ())
    own = {name: Path(file).expanduser() for name, _, file in pairs}
    chosen, sources = gallery.choose(names or (), own), gallery.Sources(seed=seed, own=own)
    if recompute:
        sources = gallery.Sources(out / "recomputed" / f"seed-{seed}", seed, own)
        needed = dict.fromkeys(name for figure in chosen for name in figure.results)
        gallery.measure([x for x in needed if x not in own], sources.folder, seed, device)
    files = [str(file) for file in gallery.draw(chosen, sources, out)]
    if json:
        common.print_json(files)
    else:
        print(f"{out}: {len(chosen)} drawn, as PNG and SVG.")
