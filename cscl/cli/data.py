"""`cscl data fetch` and `cscl data list`."""

import gc
from typing import Annotated

import typer

from cscl.cli.common import Json, print_json
from cscl.errors import CsclError

app = typer.Typer(help="Download data, and see what is on disk.", no_args_is_help=True)


@app.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="omniglot, cifar-fs, fc100, photos or a timm name.  [default: omniglot photos]"
        ),
    ] = None,
) -> None:
    """Download data sets and models, with checksums, unless they are on disk."""
    from cscl.data.catalogue import dataset_name
    from cscl.data.fetch import fetch_dataset
    from cscl.scamnet.plumbing.loading import fetch_model, on_hub

    failures = []
    for name in names or ["omniglot", "photos"]:
        try:
            if dataset := dataset_name(name):
                print(f"{dataset}: {'built in' if dataset == 'glyphs' else fetch_dataset(dataset)}")
            elif on_hub(name):
                print(f"{name}: {fetch_model(name)}")
            else:
                raise CsclError(f"{name} is not omniglot, cifar-fs, fc100, photos or a timm name.")
        except CsclError as error:  # one host being down should not stop the others
            failures.append(str(error))
    if failures:
        raise CsclError("\n".join(failures))


@app.command("list")
def list_data(context: typer.Context, json: Json = False) -> None:
    """Show which data sets and models are on disk, and where."""
    from cscl.data.benchmarks import BENCHMARKS, find_copies, locate
    from cscl.data.fetch import PHOTOS, find_weights

    gc.disable()  # or half of the time goes on searching the lists of files for garbage
    context.call_on_close(gc.enable)
    found, problems = dict.fromkeys(BENCHMARKS), {}
    for name in [name for name in BENCHMARKS if any(find_copies(name))]:
        try:
            found[name] = locate(name)
        except CsclError as error:  # one bad copy should not hide the others
            problems[name] = str(error)
    found["photos"] = find_weights(f"timm/{PHOTOS}")
    places = {"glyphs": "built in"} | {name: path and str(path) for name, path in found.items()}
    if json:
        print_json(places)
        return
    for name, place in places.items():
        print(f"{name:<17}{place or problems.get(name, 'not on disk')}")
