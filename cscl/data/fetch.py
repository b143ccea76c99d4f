"""Download data sets and model weights into the cache. What is on disk is never downloaded."""

from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import pooch

from cscl.data.benchmarks import LAKE_FILE, find_lake_runs, on_disk
from cscl.data.locations import data_folders, download_folder, require_online
from cscl.errors import CsclError
from cscl.files import apply_umask


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    folder: str


OMNIGLOT = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
CIFAR = Download(
    "https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz",
    "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
    "cifar-100",
)
LAKE = Download(
    f"{OMNIGLOT}/one-shot-classification/{LAKE_FILE}",
    "437c1eeab0af8484112e1b4cc0f3d541ec727f7c47b9b202da738af9dfd6c325",
    "omniglot",
)
DOWNLOADS = {
    "omniglot": (
        Download(
            f"{OMNIGLOT}/images_background.zip",
            "ad41ab679c8b5d90b271ef46be6987cc81211774a695c29dcc5367b2b26ee640",
            "omniglot",
        ),
        Download(
            f"{OMNIGLOT}/images_evaluation.zip",
            "1f61a8f3366785b057fc117d9228e78a16e3d976c8953b2a10fcc74cf0609cee",
            "omniglot",
        ),
        LAKE,
    ),
    "cifar-fs": (CIFAR,),
    "fc100": (CIFAR,),
}
PHOTOS = "vit_small_patch14_dinov2.lvd142m"  # timm's name for the model "photos"
WEIGHTS_FILE = "model.safetensors"


def fetch_dataset(dataset: str) -> Path:
    """Make sure that a benchmark is on disk, and say where."""
    found = on_disk(dataset)
    if not found and dataset not in DOWNLOADS:
        raise CsclError(
            f"{dataset} is cut from ImageNet, which cscl cannot download for you. Put your copy "
            f"in a folder named {dataset} inside the folder that CSCL_DATA names."
        )
    for download in DOWNLOADS.get(dataset, ()):
        if find_lake_runs() if download is LAKE else found:
            continue
        folder, name = download_folder() / download.folder, download.url.rpartition("/")[2]
        require_online(f"{dataset}'s {name}")
        try:  # pooch keeps the file only once it is whole and its checksum is right
            pooch.retrieve(download.url, download.sha256, name, folder, progressbar=True)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "SHA256" in str(error) else "the transfer failed"
            raise CsclError(
                f"Could not download {download.url}: {cause} ({type(error).__name__}). Nothing "
                f"was kept of it. Try again, or download it by hand into {folder}"
            ) from error
        apply_umask(folder / name)  # pooch leaves it to its owner alone, and a class may share it
    return found or folder


def find_weights(repository: str) -> Path | None:
    """A hub model's weights, from `models/` in a data folder or from the hub's own cache."""
    for folder in (*(root / "models" for root in data_folders()), None):
        found = huggingface_hub.try_to_load_from_cache(repository, WEIGHTS_FILE, cache_dir=folder)
        if isinstance(found, str):
            return Path(found)
    return None


def fetch_weights(repository: str) -> Path:
    """Make sure that a Hugging Face model's safetensors file is on disk, and say where."""
    if found := find_weights(repository):
        return found
    require_online(repository)
    try:
        folder = download_folder() / "models"
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS_FILE, cache_dir=folder))
    except Exception as error:  # the hub client raises its own, its HTTP library's and OSError
        reason = str(error).strip().splitlines()[0]
        raise CsclError(f"Could not download {repository} from the hub: {reason}") from error
