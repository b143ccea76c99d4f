"""The `cscl` command. Each command imports torch only once it runs, so that help is instant."""

import io
import logging
import os
import sys

import typer
from tqdm.contrib.logging import logging_redirect_tqdm

from cscl.cli import ablate, aha, data, evaluate, figures, heat, lab, predict, pretrain, train
from cscl.errors import CsclError
from cscl.progress import speaks

SPIN_COUNT = "1000"

app = typer.Typer(
    help="Complementary learning systems: the lessons, their figures, and the models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(data.app, name="data")
ablate.app.command()(heat.heat)
app.add_typer(ablate.app, name="ablate")
app.add_typer(aha.app, name="aha")
app.command()(lab.lab)
app.command()(figures.figures)
app.command()(pretrain.pretrain)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(predict.predict)


def main() -> None:
    # torch's idle threads spin. Unless they soon give way, two commands or two lessons that share
    # the cores run many times slower. Kernels inherit this from `cscl lab`.
    os.environ.setdefault("GOMP_SPINCOUNT", SPIN_COUNT)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a file would get the code page
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    log = logging.getLogger("cscl")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO if speaks() else logging.ERROR)
    log.propagate = False
    try:
        with logging_redirect_tqdm([log]):  # so that a message never lands inside a bar
            app(prog_name="cscl")
    except (CsclError, OSError) as error:
        sys.exit(f"Error: {error}")
