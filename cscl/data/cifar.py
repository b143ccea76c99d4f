"""CIFAR-100's binary records, listed as if each class had a folder."""

import tarfile
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from cscl.data.sources import Entry
from cscl.errors import CsclError

CIFAR_ARCHIVE = "cifar-100-binary.tar.gz"
CIFAR_FILES = ("train.bin", "test.bin", "fine_label_names.txt")
CIFAR_RECORD = 2 + 3 * 32 * 32  # coarse label, fine label, then three colour planes


@lru_cache(maxsize=1)
def _read_cifar(path: Path, modified: int) -> tuple[np.ndarray, list[str]]:
    """All records, (count, CIFAR_RECORD), and the class names. `path` is the tar or train.bin."""
    try:
        if path.name == CIFAR_ARCHIVE:
            with tarfile.open(path) as archive:
                files = {
                    Path(member.name).name: file.read()
                    for member in archive
                    if Path(member.name).name in CIFAR_FILES
                    and (file := archive.extractfile(member))
                }
        else:
            files = {name: path.with_name(name).read_bytes() for name in CIFAR_FILES}
        train, test, names = (files[name] for name in CIFAR_FILES)
        records = np.frombuffer(train + test, np.uint8).reshape(-1, CIFAR_RECORD)
    except (tarfile.TarError, EOFError, OSError, KeyError, ValueError) as error:
        raise CsclError(f"{path} is not a whole copy of CIFAR-100 ({error}).") from error
    return records, names.decode().split()


def list_cifar(path: Path) -> Iterator[Entry]:
    modified = path.stat().st_mtime_ns
    records, names = _read_cifar(path, modified)
    for index, label in enumerate(records[:, 1].tolist()):
        read = partial(_read_record, path, modified, index)
        yield Entry((names[label],), f"{index:05}.png", CIFAR_RECORD, modified, read)


def _read_record(path: Path, modified: int, index: int) -> Image.Image:
    planes = _read_cifar(path, modified)[0][index, 2:].reshape(3, 32, 32)
    return Image.fromarray(planes.transpose(1, 2, 0))
