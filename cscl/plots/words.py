"""Phrases from which each picture's description is put together."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from cscl.estimates import Estimate


def shortened(text: object, most: int = 48) -> str:
    """A user's name for something, on one line, and cut to fit."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[: most - 1] + "…"


def sentences(*parts: str) -> str:
    """One line, with a full stop after each part that needs one. Empty parts are left out."""
    lines = [" ".join(part.split()) for part in parts]
    return " ".join(line if line[-1] in ".?!" else f"{line}." for line in lines if line)


def titled(kind: str, title: str) -> str:
    return f"{kind}: {shortened(title, 110)}" if title.strip() else kind


def listing(items: Iterable[str], most: int = 6, between: str = "; ") -> str:
    """The first few items, and how many more there are."""
    every = list(items)
    more = [f"and {len(every) - most:,} more"] * (len(every) > most)
    return between.join(every[:most] + more)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: float | Tensor, digits: int = 2, unit: str = "") -> str:
    if not np.isfinite(value := float(value)):
        return "undefined"
    return f"{round(value, digits) + 0.0:.{digits}f}{unit}"  # adding zero turns -0 into 0


def interval(score: Estimate, digits: int = 1) -> str:
    """A mean, with its interval if it has one."""
    half = f" ± {number(score.ci95, digits)}" * bool(np.isfinite(score.ci95))
    return number(score.mean, digits) + half


def course(values: ArrayLike, digits: int = 2, unit: str = "", at: Sequence[str] = ()) -> str:
    """How a curve runs, such as "falls from 100% to 52%", with any peak or dip on the way.

    Samples (x, subjects) are averaged. `at` says where each value lies, such as "step 40".
    """
    curve = np.asarray(values, dtype=float)
    curve = curve.mean(1) if curve.ndim == 2 else curve
    known = np.flatnonzero(np.isfinite(curve))
    if not len(known):
        return "has no values"
    curve = curve[known]
    first, last = number(curve[0], digits, unit), number(curve[-1], digits, unit)
    if len(curve) == 1:
        return f"is {first}"
    slight = max(0.1 * np.ptp(curve), 10.0**-digits)  # a smaller turn is only a wobble
    turns = [
        f"a {turn} of {number(curve[place], digits, unit)}"
        + (f" at {at[known[place]]}" if at else "")
        for turn, place, beyond in (
            ("peak", curve.argmax(), curve.max() - curve[[0, -1]].max()),
            ("dip", curve.argmin(), curve[[0, -1]].min() - curve.min()),
        )
        if beyond > slight
    ]
    if turns:
        return f"goes from {first} to {last}, with {' and '.join(turns)}"
    if first == last:
        return f"stays at {first}"
    return f"{'rises' if curve[-1] > curve[0] else 'falls'} from {first} to {last}"


def means(scores: Iterable[Estimate]) -> list[float]:
    return [score.mean for score in scores]


def correlation(first: Tensor, second: Tensor) -> str:
    """Between two pictures' pixels. It is undefined if either is blank."""
    x, y = (part.flatten().float().cpu() for part in (first, second))
    x, y = x - x.mean(), y - y.mean()
    return number(x @ y / (x.norm() * y.norm()))


def likeness_among(images: Tensor) -> str:
    """The correlation of each picture with the next: 1 if they are all the same."""
    return correlation(images[1:], images[:-1])


def compared(rows: Mapping[str, Tensor]) -> str:
    """How alike the images of each row are, and how like those of the first row."""
    first = next(iter(rows.values()))
    return listing(
        f"{shortened(name)}: correlation {likeness_among(ink)} with one another"
        + (f", {correlation(ink, first)} with the first row" if place else "")
        if ink.any()
        else f"{shortened(name)}: blank"
        for place, (name, ink) in enumerate(rows.items())
    )


def hottest(heat: Tensor) -> str:
    """Where on a grid (rows, columns) the greatest value lies, such as "upper left"."""
    rows, columns = heat.shape
    row, column = divmod(int(heat.argmax()), columns)
    down = ("upper", "middle", "lower")[int(3 * (row + 0.5) / rows)]
    across = ("left", "centre", "right")[int(3 * (column + 0.5) / columns)]
    return "centre" if (down, across) == ("middle", "centre") else f"{down} {across}"
