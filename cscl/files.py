"""Files that are whole or absent, and folders that other processes can find."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

SCRATCH = "." + 32 * "[0-9a-f]"  # matches the stem of each file that `write_whole` works with


def write_whole(path: Path, contents: bytes) -> None:
    """Write beside `path`, then rename. Many processes may do so at once, and the last one wins."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path.parent)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with locked(partial.with_suffix(".lock"), wait=True):  # shows that its writer is alive
            with partial.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:  # name the file that was asked for
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def apply_umask(path: Path) -> None:
    """Give a file the permissions that any new file of this user's would have."""
    umask = os.umask(0o077)  # it can be read only by setting it
    os.umask(umask)
    with suppress(OSError):  # some shared drives have no permissions to set
        path.chmod(0o666 & ~umask)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed writers have left in a folder."""
    for file in [*folder.glob(f"{SCRATCH}.partial"), *folder.glob(f"{SCRATCH}.lock")]:
        with suppress(OSError), locked(file.with_suffix(".lock")):
            file.with_suffix(".partial").unlink()


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Hold a lock file, or raise TimeoutError. The system frees the lock of a process that dies."""
    with FileLock(path, timeout=-1 if wait else 0):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def anchor_folders() -> None:
    """Make the user's folders absolute, for a kernel or a command that starts somewhere else."""
    for name in ("CSCL_DATA", "CSCL_CACHE"):
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())
