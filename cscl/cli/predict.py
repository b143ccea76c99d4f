"""`cscl predict`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cscl.cli import common
from cscl.errors import CsclError


def predict(
    examples: Annotated[Path, Argument(exists=True, help="A folder or zip of class folders.")],
    images: Annotated[list[Path], Argument(help="Images to label, or folders of them.")],
    model: Annotated[
        str, Option(help="photos, omniglot (characters), a timm name or a checkpoint.")
    ] = "photos",
    pictures: Annotated[
        Path | None,
        common.folder_option("A new folder, for a picture of each image's matching patches."),
    ] = None,
    image_size: common.ImageSize = None,
    clean: common.Clean = True,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Label images from a few examples of each class."""
    from cscl.data import open_catalogue
    from cscl.data.sources import image_paths
    from cscl.devices import pick_device
    from cscl.scamnet import load_model
    from cscl.scamnet.examples import Examples, read_for, require_room
    from cscl.scamnet.plumbing.loading import on_hub

    if pictures and pictures.exists() and any(pictures.iterdir()):
        raise CsclError(f"{pictures} is not empty. Give --pictures a new folder.")
    load = partial(load_model, model, image_size, seed=seed, channels=3)
    loaded = None if on_hub(model) else load()  # a download waits until the folders are checked
    catalogue, paths = open_catalogue(examples, "all", images), []
    for path in images:
        paths += image_paths(path) if path.is_dir() else [path]
    if not paths:
        raise CsclError("There are no images to label in those folders.")
    loaded = loaded or load()
    loaded.backbone.to(pick_device(device))
    require_room(loaded.backbone, len(catalogue.entries))
    pixels = read_for(loaded.backbone, [*catalogue.entries, *paths], clean)
    known, unknown = pixels.split([len(catalogue.entries), len(paths)])

    labels = [catalogue.classes[index] for index in catalogue.labels.tolist()]
    learnt = Examples(loaded, known, labels)
    answers = learnt.answer(unknown)
    columns = (*answers.probabilities.max(1), answers.familiarity)
    rows = [
        {"path": str(path), "label": learnt.classes[index], "probability": p, "familiarity": f}
        for path, p, index, f in zip(paths, *(x.tolist() for x in columns), strict=True)
    ]
    if json:
        common.print_json(rows)
    else:
        for row in rows:
            print("{path}\t{label}\t{probability:.2f}".format_map(row))
    if pictures:
        from cscl.plots import explanation

        pictures.mkdir(parents=True, exist_ok=True)
        for number, (path, image) in enumerate(zip(paths, unknown, strict=True), 1):
            figure = explanation(learnt.explain(image), path.name)
            figure.savefig(pictures / f"{number:03}-{path.stem}.png")
