"""List the files in a folder or a zip file, without decoding them."""

import hashlib
import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import IO, NamedTuple

from PIL import Image

from cscl.errors import CsclError, listing, warn_once

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
    | {".heic", ".heif", ".pbm", ".pgm", ".ppm"}
)
MOST_BYTES = 2**28  # of one zipped file, once unpacked
ALWAYS_ALLOWED, MOST_EXPANSION = 2**30, 100  # for a whole zip file: unpacked bytes, and ratio
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
READER_VERSION = 2  # raise it when a file decodes to other pixels, so that no cache is reused
# Thumbnails, bins and snapshots that desktops and file servers leave among a user's files.
LITTER = frozenset(
    {"__macosx", "__pycache__", "lost+found", "network trash folder", "temporary items", "icon\r"}
    | {"thumbs.db", "desktop.ini", "$recycle.bin", "recycler", "system volume information"}
    | {"@eadir", "@tmp", "@recycle", "@recently-snapshot", "@__thumb", "#recycle", "#snapshot"}
)


class Entry(NamedTuple):
    """One file, not yet decoded. An entry with no name stands for its folder."""

    folder: tuple[str, ...]
    name: str
    size: int
    version: int  # changes when the file does: its modification time or its checksum
    read: Callable[[], Image.Image]
    open: Callable[[], IO[bytes]] = io.BytesIO  # empty, for an image that has no file of its own

    def __str__(self) -> str:
        return "/".join((*self.folder, self.name))


def read_image(file: str | IO[bytes]) -> Image.Image:
    from cscl.data import images  # only now, because it imports torch

    return images.read_image(file)


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def fingerprint(entries: Iterable[Entry], *extra: object) -> str:
    """Changes when a file is added, removed, renamed or edited."""
    files = [entry[:4] for entry in entries]
    return hashlib.sha256(ascii((READER_VERSION, extra, files)).encode()).hexdigest()[:32]


def composed(name: str) -> str:
    """macOS spells é as e and an accent, where other systems use one character."""
    return unicodedata.normalize("NFC", name)


def list_files(path: Path) -> Iterator[Entry]:
    """Every visible file and folder in a folder or a zip file."""
    return _list_folder(path) if path.is_dir() else iter(_list_zip(path, path.stat().st_mtime_ns))


def image_paths(folder: Path) -> list[Path]:
    """Every visible image under a folder, spelt as the file system spells it."""
    return [Path(item) for _, item in _scan(folder) if is_image(item.name) and item.is_file()]


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in LITTER


def _scan(path: Path) -> Iterator[tuple[tuple[str, ...], os.DirEntry[str]]]:
    """Everything visible under `path` and through its links, each with the folders above it."""
    dangling: list[Path] = []

    def walk(
        here: Path, folder: tuple[str, ...], above: set[Path]
    ) -> Iterator[tuple[tuple[str, ...], os.DirEntry[str]]]:
        for item in sorted(os.scandir(here), key=lambda item: item.name):
            if _hidden(item.name):
                continue
            if item.is_symlink() and not Path(item).exists():
                dangling.append(Path(item))
            elif not item.is_dir():
                yield folder, item
            elif (target := Path(item).resolve()) not in above:  # or it links back up the tree
                yield folder, item
                yield from walk(Path(item), (*folder, composed(item.name)), above | {target})

    yield from walk(path, (), {path.resolve()})
    images = [link for link in dangling if is_image(link.name)]
    links = listing([f"{link} -> {link.readlink()}" for link in images or dangling], 3)
    if images:
        raise CsclError(f"These links lead nowhere: {links}. Mend or remove them.")
    if dangling:
        warn_once(f"Skipped links that lead nowhere: {links}")


def _list_folder(path: Path) -> Iterator[Entry]:
    for folder, item in _scan(path):
        name, stat = composed(item.name), item.stat()
        if item.is_dir():
            folder, name = (*folder, name), ""
        read, opener = partial(read_image, item.path), partial(io.FileIO, item.path)
        yield Entry(folder, name, stat.st_size, stat.st_mtime_ns, read, opener)


@lru_cache(maxsize=8)
def _open_zip(path: Path, modified: int, process: int) -> zipfile.ZipFile:
    """`process` is part of the key because forked workers must not share a file position."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except zipfile.BadZipFile as error:
        raise CsclError(f"{path} is not a folder or a whole zip file.") from error
    except UnicodeDecodeError as error:
        raise CsclError(
            f"{path} has names that are not UTF-8, such as {error.object.decode(errors='replace')}"
            ". Unpack it on the kind of computer that made it, and give the folder."
        ) from error


@lru_cache(maxsize=4)  # each split of a benchmark asks again
def _list_zip(path: Path, modified: int) -> list[Entry]:
    members = _open_zip(path, modified, os.getpid()).infolist()
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(ALWAYS_ALLOWED, MOST_EXPANSION * path.stat().st_size):
        raise CsclError(
            f"{path} unpacks to {unpacked / 2**30:.1f} GiB, over {MOST_EXPANSION} times its "
            "size. If that is right, unpack it and give the folder."
        )
    entries, visible = [], cache(_visible_folder)
    for member in members:
        inside, _, name = composed(member.filename).replace("\\", "/").rpartition("/")
        if (folder := visible(inside)) is None or _hidden(name):
            continue
        if is_image(name):
            _require_readable(path, member)
        opener = partial(_open_member, path, modified, member)
        read = partial(_read_member, opener)
        entries.append(Entry(folder, name, member.file_size, member.CRC, read, opener))
    return entries


def _visible_folder(path: str) -> tuple[str, ...] | None:
    folder = tuple(part for part in path.split("/") if part not in ("", "."))
    return None if any(map(_hidden, folder)) else folder


def _require_readable(path: Path, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & 1:
        raise CsclError(f"{path} is locked with a password. Unpack it and give the folder.")
    if member.compress_type not in ZIP_METHODS:
        raise CsclError(
            f"{path} is compressed in a way that Python cannot read (zip method "
            f"{member.compress_type}). Unpack it and give the folder."
        )


def _open_member(path: Path, modified: int, member: zipfile.ZipInfo) -> IO[bytes]:
    _require_readable(path, member)
    if member.file_size > MOST_BYTES:
        raise CsclError(f"unpacks to more than {MOST_BYTES // 2**20} MiB")
    return io.BytesIO(_open_zip(path, modified, os.getpid()).read(member))


def _read_member(opener: Callable[[], IO[bytes]]) -> Image.Image:
    return read_image(opener())
