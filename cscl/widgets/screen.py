"""A widget's picture in the browser, with its description, its downloads and a line for news."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from cscl.plots import Picture


class Screen(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("screen.js").read_text(encoding="utf-8")
    png = traitlets.Bytes().tag(sync=True)
    description = traitlets.Unicode().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)
    covered = traitlets.Bool(True).tag(sync=True)  # until the student asks to see it
    appointment = traitlets.Any({"number": 0, "seconds": 0}).tag(sync=True)  # see `later`

    def __init__(self, download: Callable[[str], tuple[str, bytes]]) -> None:
        """`download` is given "png" or "svg", and returns a file's name and contents."""
        super().__init__()
        self.download = download
        self.waiting: Callable[[], None] | None = None
        self.on_msg(self._receive)

    def show(self, png: bytes, description: str) -> None:
        with self.hold_sync():
            self.png, self.description = png, description

    def later(self, work: Callable[[], None], seconds: float = 0) -> None:
        """Have the browser call back for `work`, in place of any that was waiting.

        The kernel does one thing at a time. Long work that is cut into pieces in this way lets
        clicks and cells in between, with no thread.
        """
        self.waiting = work
        self.appointment = {"number": self.appointment["number"] + 1, "seconds": seconds}

    def resume(self) -> bool:
        """Do the piece of work that is waiting. Returns whether there was one."""
        work, self.waiting = self.waiting, None
        if work:
            work()
        return work is not None

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if "download" in message:
            name, contents = self.download(message["download"])
            self.send({"name": name, "for": message["for"]}, [contents])
        elif message["number"] == self.appointment["number"]:
            self.resume()


def titled_file(picture: Picture, title: str, kind: str) -> bytes:
    """The picture under a title, as a PNG or an SVG for a slide or a report."""
    file = io.BytesIO()
    text = picture.text(0.5, 1.02, title, ha="center", va="bottom", parse_math=False)
    try:
        metadata = {"Title": title, "Description": picture.description}
        picture.savefig(file, format=kind, dpi=200, bbox_inches="tight", metadata=metadata)
    finally:
        text.remove()
    return file.getvalue()
