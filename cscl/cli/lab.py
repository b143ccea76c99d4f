"""`cscl lab`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cscl.cli.common import at_home
from cscl.lab import copy_lessons, lessons, open_lab
from cscl.lab.copies import Written

NEWS = {
    Written.COPIED: "was missing, and is a fresh copy.",
    Written.REFRESHED: "is now the latest version. You had not edited or run it.",
    Written.BESIDE: "is the latest version. Your own copy is beside it, untouched.",
}


def lab(
    folder: Annotated[
        Path,
        Argument(file_okay=False, callback=at_home, metavar="[DIR]", help="Where your copies go."),
    ] = Path("cscl-lessons"),
    copy_only: Annotated[bool, Option("--copy-only", help="Do not open JupyterLab.")] = False,
    solutions: Annotated[bool, Option(help="Without them, the copies are handouts.")] = True,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="[default: 8888, or the next]")
    ] = None,
    browser: Annotated[bool, Option(help="Without it, only the address is printed.")] = True,
) -> None:
    """Copy the lessons to a folder or update them, never over your work, and open them."""
    print(_report(folder, copy_lessons(folder, solutions)), flush=True)
    if not copy_only:
        open_lab(folder, port, browser)


def _report(folder: Path, written: dict[Path, Written]) -> str:
    if not written:
        return f"{folder}: 0 lessons copied. Nothing is new, and your files are untouched."
    copied = sum(how is Written.COPIED for how in written.values())
    lines = [
        f"{folder}: {copied} lesson{'s' * (copied != 1)} copied, {len(written) - copied} updated."
    ]
    if copied < len(lessons()):  # not the first time, so name each one
        lines += [f"  {path.name} {NEWS[how]}" for path, how in written.items()]
    return "\n".join(lines)
