"""Every widget in Chromium, from a control's move to the picture's arrival on the page."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import torch

from benchmarks.measuring import Row
from cscl.lab import lessons

# Seconds until `event` after `act`, or null if the picture stays as it was.
WAIT = """const timed = (target, event, act) => new Promise(resolve => {
    const start = performance.now();
    target.addEventListener(event, () => resolve((performance.now() - start) / 1000), {once: true});
    setTimeout(() => resolve(null), 1500);
    act();
});"""
# Four steps of one control, and back again. With no pause, nothing has been drawn ahead.
# With one, two steps will do.
MOVES = f"""async (control, pause) => {{ {WAIT}
    const picture = control.closest(".cscl-panel").querySelector("figure img");
    const slider = control.noUiSlider, times = [];
    const start = slider ? Number(slider.get()) : control.selectedIndex;
    const count = slider ? slider.options.range.max + 1 : control.length;
    const there = [1, 2, 3, 4].slice(0, count - 1).map(step => (start + step) % count);
    const back = [start, ...there.slice(0, -1)].reverse();
    for (const index of pause ? there.slice(0, 2) : [...there, ...back]) {{
        await new Promise(resolve => setTimeout(resolve, pause));
        times.push(await timed(picture, "load", () => {{
            if (slider) return slider.set(index);
            control.selectedIndex = index;
            control.dispatchEvent(new Event("change", {{bubbles: true}}));
        }}));
    }}
    return [times.slice(0, there.length), times.slice(there.length)];
}}"""
PRESS = f"""button => {{ {WAIT}
    const picture = button.closest(".cscl-panel").querySelector("figure img");
    return timed(picture, "load", () => button.click());
}}"""
NEW, SEEN, AHEAD = "Any value not drawn yet", "Any value seen before", "Any, after a second's rest"


def widgets(_device: torch.device) -> Iterator[Row]:
    from tests.browser import driving  # it needs playwright

    times = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as root,
        driving.serving(Path(root)) as server,
        driving.chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        for lesson in lessons():
            for index, source in enumerate(driving.run_all(page, server, lesson.name)):
                if source.startswith("widgets.") and "experiment(" not in source:
                    name = f"{lesson.stem[:2]} `{source[8 : source.index('(')]}`"
                    cell = driving.visit(page, index)
                    cell.locator("figure").wait_for(state="attached")
                    if "teaching_pad" in source:
                        times[name] = _teach(cell)
                        continue
                    times[name], seen = _move_each_control(cell, pause=0)
                    times[NEW] += times[name]
                    times[SEEN] += seen
                    page.evaluate(f"{driving.PANEL}.content.activeCellIndex = {index}")
                    driving.command(page, "notebook:run-cell")  # a new widget, with nothing drawn
                    driving.button(cell, "Show the picture").click()
                    times[AHEAD] += _move_each_control(cell, pause=1000)[0]
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    for name in sorted(times, key=lambda name: name[0].isdigit()):
        seconds = list(filter(None, times[name]))
        yield Row(name, median(seconds), worst_seconds=max(seconds))


def _move_each_control(cell: Any, pause: int) -> tuple[list[float], list[float]]:
    """The times for new values, and for the way back."""
    new, seen = [], []
    for control in cell.locator("select, .noUi-target").all()[: 1 if pause else None]:
        there, back = control.evaluate(MOVES, pause)
        new, seen = new + there, seen + back
    return new, seen


def _teach(cell: Any) -> list[float]:
    times = []
    for shape in ("Zigzag", "Spiral", "Ladder"):
        for action in ("Teach", "What is it?"):
            cell.get_by_role("button", name=f"Draw a {shape}").click()
            cell.get_by_label("A name for it").fill(shape)
            cell.page.wait_for_timeout(1000)  # as long as a quick drawing takes
            times.append(cell.get_by_role("button", name=action).evaluate(PRESS))
    return times
