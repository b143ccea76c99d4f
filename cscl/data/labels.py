"""Labels as users give them."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from torch import Tensor

from cscl.errors import CsclError

Label = str | int
Labels = Label | Sequence[Label] | np.ndarray | Tensor


def read_labels(labels: Any, count: int, known: Sequence[Label] = ()) -> list[Label]:
    """One plain string or integer for each of `count` images, of the same kind as the `known`."""
    if isinstance(labels, set | frozenset):
        raise CsclError("A set has no order, so cannot be paired with images. Pass a list.")
    labels = plain_label(labels)
    is_one = isinstance(labels, str) or not isinstance(labels, Iterable)
    labels = [plain_label(label) for label in ([labels] if is_one else labels)]
    if any(isinstance(label, list | tuple) for label in labels):
        raise CsclError(
            "Each image takes one label, not a row of them. Pass one column, or "
            "labels.argmax(1) if they are one-hot."
        )
    if len(labels) != count:
        raise CsclError(f"There are {count} images and {len(labels)} labels.")
    every = (*known, *labels)
    kind = str if every and isinstance(every[0], str) else Integral
    if odd := [label for label in every if not isinstance(label, kind)]:
        beside = f" beside {every[0]!r}" if isinstance(every[0], kind) else ""
        raise CsclError(f"Labels must be all strings or all integers, not {odd[0]!r}{beside}.")
    return labels


def plain_label(value: Any) -> Any:
    """Tensors, arrays and tables as Python's own types, with a row of one as its only item."""
    if hasattr(value, "__array__"):
        value = (value if isinstance(value, Tensor) else np.asarray(value)).tolist()
    if isinstance(value, list | tuple) and len(value) == 1:
        return plain_label(value[0])
    return int(value) if isinstance(value, float) and value.is_integer() else value
