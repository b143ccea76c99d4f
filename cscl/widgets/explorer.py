"""Controls above a picture. The picture comes from a plain function of the controls' values."""

import re
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import ipywidgets as ipw

from cscl.plots import Picture
from cscl.plots.style import notebook_output
from cscl.widgets.screen import Screen, titled_file

# The share done, and perhaps a new picture.
Progress = Generator[tuple[float, Picture | None], None, None]
Setting = tuple[int, ...]  # the place of each control's value among its options
STILL = '<p class="cscl-still"><i>For the controls, run the lesson down to this cell.</i></p>'


def slider(label: str, options: Sequence[Any] | Mapping[str, Any], value: Any) -> ipw.Widget:
    """It follows a drag. While the kernel draws, the browser keeps back all but the last value."""
    return ipw.SelectionSlider(options=options, value=value, **_labelled(label))


def choice(label: str, options: Mapping[str, Any]) -> ipw.Widget:
    return ipw.Dropdown(options=options, **_labelled(label))


def player(steps: ipw.Widget) -> ipw.Widget:
    """Play, stop and repeat buttons that drive a slider, at first from its beginning."""
    buttons = ipw.Play(max=len(steps.options) - 1, interval=350)
    buttons.observe(lambda _: setattr(steps, "index", buttons.value), ["value", "playing"])
    steps.observe(lambda _: setattr(buttons, "value", steps.index), "index")
    return buttons


def _labelled(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "150px"},
        "layout": {"width": "400px"},
    }


class Panel(ipw.VBox):
    """Controls, and under them a picture that stays covered until the student asks for it."""

    def __init__(self, controls: Mapping[str, ipw.Widget], *extras: ipw.Widget) -> None:
        self.controls, self.screen = dict(controls), Screen(self.download)
        row = ipw.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, *extras, self.screen])
        self.add_class("cscl-panel")

    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def settings(self) -> str:
        chosen = (f"{x.description}: {list(x.options)[x.index]}" for x in self.controls.values())
        return " · ".join(chosen)

    def on_show(self) -> tuple[Picture, str]:
        """The picture on the screen, and the settings that made it."""
        raise NotImplementedError

    def download(self, kind: str) -> tuple[str, bytes]:
        picture, settings = self.on_show()
        name = "-".join(re.findall(r"\w+(?:\.\d+)?", settings.lower()))[:100]
        return f"{name}.{kind}", titled_file(picture, settings, kind)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Beside the controls, since Jupyter would bury them in its log."""
        try:
            yield
        except Exception as error:
            self.screen.message = f"{type(error).__name__}: {error}"
            raise

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The live widget, and its picture for a saved lesson and for viewers such as GitHub."""
        still = notebook_output(self.screen.png, self.screen.description, self.screen.covered)
        still["text/html"] += STILL
        return super()._repr_mimebundle_(**options) | still


class Explorer(Panel):
    """Calls `draw` with every control's value whenever one changes.

    It keeps its pictures, and when the controls rest it draws those that are one move away. So
    `draw` must always give the same picture for the same values.
    """

    def __init__(
        self, draw: Callable[..., Picture], *extras: ipw.Widget, **controls: ipw.Widget
    ) -> None:
        super().__init__(controls, *extras)
        self.draw, self._frame = draw, lru_cache(256)(self._draw_frame)
        self.screen.show(*self._frame(self._setting()))
        for control in controls.values():
            control.observe(self.redraw, "index")
        self.screen.observe(self.redraw, "covered")

    def on_show(self) -> tuple[Picture, str]:
        return self.draw(**self.values()), self.settings()

    def redraw(self, _change: object = None) -> None:
        with self.showing_errors(), self.screen.hold_sync():
            self.screen.show(*self._frame(self._setting()))
            self.screen.message, self.screen.covered = "", False
            neighbours = self._neighbours()
            self.screen.later(lambda: self._draw_ahead(neighbours), seconds=0.3)

    def _setting(self) -> Setting:
        return tuple(control.index for control in self.controls.values())

    def _draw_frame(self, setting: Setting) -> tuple[bytes, str]:
        chosen = zip(self.controls.items(), setting, strict=True)
        picture = self.draw(**{name: _values(control)[index] for (name, control), index in chosen})
        return picture.png(), picture.description

    def _neighbours(self) -> list[Setting]:
        """The settings that differ from this one in one control, with the nearest last."""
        now = self._setting()
        moves = [
            (abs(index - now[place]), (*now[:place], index, *now[place + 1 :]))
            for place, control in enumerate(self.controls.values())
            for index in range(len(control.options))
        ]
        return [setting for distance, setting in sorted(moves, reverse=True) if distance]

    def _draw_ahead(self, settings: list[Setting]) -> None:
        drawn = self._frame.cache_info().misses
        while settings and self._frame.cache_info().misses == drawn:
            with suppress(Exception):  # it will be shown if the student gets there
                self._frame(settings.pop())
        if settings:
            self.screen.later(lambda: self._draw_ahead(settings))


class Experiment(Panel):
    """For work that takes seconds: one button starts `run`, and another stops it."""

    def __init__(
        self,
        run: Callable[..., Progress],
        first: Picture,
        verb: str = "Train",
        **controls: ipw.Widget,
    ) -> None:
        self.button = ipw.Button(description=verb, button_style="primary", icon="play")
        self.stop_button = ipw.Button(description="Stop", icon="stop", disabled=True)
        self.bar = ipw.FloatProgress(max=1)
        super().__init__(controls, ipw.HBox([self.button, self.stop_button, self.bar]))
        self.run = run
        self._running: tuple[Progress, str] | None = None  # and the settings that it began with
        self._shown = first, "The lesson's own run"  # and then the settings that made it
        self._has_drawn = False  # the latest run has
        self.screen.show(first.png(), first.description)
        self.screen.message = f"Until you press {verb}, the picture is of the lesson's own run."
        self.button.on_click(lambda _: self.start())
        self.stop_button.on_click(lambda _: self.stop())

    def on_show(self) -> tuple[Picture, str]:
        return self._shown

    def start(self) -> None:
        if self._running:  # a double click
            return
        self._running, self._has_drawn = (self.run(**self.values()), self.settings()), False
        self.button.disabled, self.stop_button.disabled, self.bar.value = True, False, 0
        self.screen.message = "Running…"
        self.screen.later(self._advance)

    def stop(self, why: str = "Stopped") -> None:
        if not self._running:
            return
        news = f"{why} at {self.bar.value:.0%}"
        if self._has_drawn:
            self._shown = self._shown[0], f"{self._shown[1]} · {news}"
            self._end(f"{news}. The picture shows the unfinished run.")
        else:
            self._end(f"{news}, before this run had a picture to show.")

    def _advance(self) -> None:
        """A tenth of a second of the run."""
        assert self._running
        (progress, settings), until = self._running, time.monotonic() + 0.1
        try:
            self.screen.later(self._advance)  # first, so that an interrupt never finds us idle
            for done, picture in progress:
                self.bar.value = done
                if picture:
                    self._show(picture, settings)
                if time.monotonic() > until:
                    return
            self._end("Finished.")
        except KeyboardInterrupt:
            self.stop("Interrupted")
        except Exception:
            self._end("")
            with self.showing_errors():
                raise

    def _show(self, picture: Picture, settings: str) -> None:
        self.screen.show(picture.png(), picture.description)
        self._shown, self._has_drawn, self.screen.covered = (picture, settings), True, False

    def _end(self, message: str) -> None:
        assert self._running
        self._running[0].close()
        self._running, self.screen.waiting, self.screen.message = None, None, message
        self.button.disabled, self.stop_button.disabled = False, True


def _values(control: ipw.Widget) -> list[Any]:
    options = control.options
    return list(options.values() if isinstance(options, Mapping) else options)
