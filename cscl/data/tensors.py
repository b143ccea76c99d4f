"""Images or features that are already in memory, as a catalogue."""

import zlib
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from cscl.data.catalogue import Catalogue
from cscl.data.labels import Labels, read_labels
from cscl.data.sources import Entry
from cscl.errors import CsclError


def from_tensors(inputs: Any, labels: Labels | None = None) -> Catalogue:
    """Images (B, C, H, W) or features with their labels, or alone a torch Dataset of such pairs."""
    if labels is None:
        if not isinstance(inputs[0], tuple | list):
            raise CsclError("Give the labels too, or a Dataset of (input, label) pairs.")
        inputs, labels = zip(*(inputs[index] for index in range(len(inputs))), strict=True)
    tensor = as_tensor(inputs)
    names = np.array(read_labels(labels, len(tensor)), str)
    classes, counts = (tuple(x.tolist()) for x in np.unique(names, return_counts=True))
    read = partial(Image.new, "L", (0, 0))  # never called: an entry's name is its row of `tensor`
    entries = tuple(Entry((names[i],), str(i), 0, 0, read) for i in names.argsort(kind="stable"))
    name = f"tensors {zlib.crc32(tensor.numpy().data, zlib.crc32(names.data)):08x}"
    channels, side = tensor.shape[1] if tensor.ndim == 4 else 3, tensor.shape[-1]
    return Catalogue(name, "all", classes, counts, entries, channels, side, tensor=tensor)


def as_tensor(inputs: Any) -> Tensor:
    """One tensor on the CPU, of uint8 or float32, from a sequence of equal tensors or arrays."""
    try:
        tensor = torch.stack([torch.as_tensor(x) for x in inputs]).detach().cpu()
    except (RuntimeError, TypeError, ValueError) as error:
        raise CsclError(f"Give tensors or arrays that all have one shape: {error}") from error
    tensor = tensor if tensor.dtype == torch.uint8 else tensor.float()
    if not tensor.isfinite().all():
        raise CsclError("Some of these numbers are NaN or infinite.")
    if tensor.ndim == 4 and tensor.is_floating_point() and (tensor - 0.5).abs().max() > 0.501:
        raise CsclError("Images must be uint8, or floats from 0 to 1. Undo any normalisation.")
    return tensor
