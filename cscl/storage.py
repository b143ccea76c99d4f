"""Tensors and a JSON header in one safetensors file, which is either whole or absent."""

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from cscl.errors import CsclError
from cscl.files import write_whole

FORMAT_VERSION = 4  # the newest that can be read
REMEDY = "Replace it with a good copy, or make it again."
# Biases, memories and an optimiser's moments may be all zeros. Tensors with these names may not.
NEVER_ZERO = re.compile(r"(\.weight|\.filters|pos_embed|\.step|^generator)$")
MOST_ZEROS = 1000  # in a row: just under one 4 KiB block of a disk, in float32


class MissingFileError(CsclError, FileNotFoundError):
    """Both cscl's kind of error and Python's."""


def write_file(
    path: Path, kind: str, tensors: Mapping[str, Tensor], header: Any, version: int = 2
) -> None:
    metadata = {"kind": kind, "format_version": str(version), "header": json.dumps(header)}
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    write_whole(path, save(copies, metadata | {"checksum": _checksum(copies, metadata["header"])}))


def read_file(path: Path, kind: str) -> tuple[dict[str, Tensor], Any]:
    """Return the tensors and header that `write_file` stored under the same `kind`."""
    if path.is_dir():
        raise CsclError(f"{path} is a folder, and a {kind} is one file. Give that file's path.")
    if not path.exists():
        raise MissingFileError(f"{path} does not exist.")
    path.open("rb").close()  # safetensors would call a file that may not be read "missing"
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("kind") != kind:
                raise CsclError(f"{path} is a safetensors file, but not a {kind} written by cscl.")
            version, header = metadata.get("format_version", ""), metadata.get("header", "")
            if version.isdecimal() and int(version) > FORMAT_VERSION:
                raise CsclError(
                    f"{path} has format version {version}, and this cscl reads up to "
                    f"{FORMAT_VERSION}. Upgrade cscl."
                )
            # Copies, because Windows cannot replace a file while a tensor is mapped onto it.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if version == "1" and "checksum" not in metadata:
            require_no_holes(path, tensors)
        elif metadata.get("checksum") != _checksum(tensors, header):
            raise CsclError(f"{path} is damaged: it does not match its checksum. {REMEDY}")
        require_finite(path, tensors)
        return tensors, json.loads(header)
    except (SafetensorError, json.JSONDecodeError) as error:
        raise CsclError(
            f"{path} is cut short, is damaged or is not a safetensors file ({error}). {REMEDY}"
        ) from error


def _checksum(tensors: Mapping[str, Tensor], header: str) -> str:
    """CRC-32, which is meant for accidents, and quick."""
    total = zlib.crc32(header.encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {tensor.dtype} {list(tensor.shape)}".encode(), total)
        if tensor.numel():
            total = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, total)
    return f"{total:08x}"


def require_no_holes(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """For a file with no checksum: a copy that failed leaves zeros where weights should be."""
    for name, tensor in tensors.items():
        run = min(MOST_ZEROS, tensor.numel())
        if run and NEVER_ZERO.search(name) and b"\1" * run in (tensor == 0).numpy().tobytes():
            raise CsclError(f"{path} is damaged: {name} has been overwritten by zeros. {REMEDY}")


def require_finite(path: Path, tensors: Mapping[str, Tensor]) -> None:
    for name, tensor in tensors.items():
        # The extremes show any NaN or infinity, and are far quicker to find.
        extremes = tensor.aminmax() if tensor.is_floating_point() and tensor.numel() else ()
        if not all(extreme.isfinite() for extreme in extremes):
            raise CsclError(f"{path} is damaged: {name} holds NaN or infinity. {REMEDY}")


def kind_of(path: Path) -> str | None:
    """The `kind` that a file was written under, or None if it is not one of ours."""
    try:
        with safe_open(path, "pt") as file:
            return (file.metadata() or {}).get("kind")
    except (OSError, SafetensorError):
        return None


def add_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def take_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `add_prefix`: the tensors under `prefix`, by their own names."""
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in tensors.items() if k.startswith(start)}
