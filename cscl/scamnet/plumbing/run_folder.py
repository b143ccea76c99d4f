"""The folder of a run, which `cscl pretrain` and `cscl train` keep and resume in the same way."""

import ast
import hashlib
import inspect
import json
import logging
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn

from cscl import distributed
from cscl.data import Catalogue
from cscl.errors import CsclError
from cscl.progress import progress
from cscl.provenance import provenance
from cscl.resumable import Resumable, require_resumable, require_same_settings, resuming
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import (
    BEST,
    LAST,
    PRETRAINED,
    part_name,
    read_checkpoint,
    write_checkpoint,
)

CHECK_EVERY = 10  # steps between looks at the loss, each of which makes a GPU wait
# Settings that a run stores only if it uses them.
UNUSED = {"flips": False, "trained_blocks": 0, "class_vectors": False, "muon": False}

Step = TypeVar("Step")

log = logging.getLogger(__name__)


class RunFolder:
    """Refuses a folder that holds another run. Under `torchrun`, only the first process writes."""

    def __init__(
        self,
        out: Path,
        product: str,
        start: Model,
        catalogue: Catalogue,
        held_out: Catalogue,
        recipe: dict[str, Any],
        command: str,
    ) -> None:
        """`product` names the file that holds the run's result."""
        start.require_unseen(held_out)
        self.out, self.product, self.classes = out, product, catalogue.classes
        self.parts = start.own_parts
        settings = run_settings(start, catalogue, held_out, recipe)
        self.history: list[dict[str, Any]] = []  # one entry an epoch, from epoch 0
        self.state: dict[str, Tensor] = {}
        if (out / LAST).exists():
            with resuming():
                last, self.state = read_checkpoint(out / LAST, **self.parts)
                require_resumable(out / LAST, "steps_done" in self.state)
            unless_given = UNUSED | {"net": "the stock one"}
            old, new = (unless_given | x for x in (last.record["settings"], settings))
            if old.keys() != new.keys():
                raise CsclError(f"{out} holds another command's run. Use another --out.")
            try:
                require_same_settings(old, new, out)
            except CsclError as error:  # its defaults may be an earlier release's
                begun = last.record["command"]
                raise CsclError(f"{error} Its command was: {begun}" if begun else error) from None
            self.history = last.record["history"]
            if len(self.history) > (0 if product == BEST else recipe["epochs"]):
                self._require_product(last)
            log.info("Resuming %s after %d steps.", out, int(self.state["steps_done"]))
        elif (out / BEST).exists() or (out / PRETRAINED).exists():
            raise CsclError(f"{out} holds a model but no {LAST} to resume from. Use another --out.")
        self.record = provenance(command, recipe["seed"], str(catalogue), start.backbone.device)
        self.record |= {"settings": settings, "history": self.history}
        if "command" in start.record:
            self.record["started_from"] = start.record["command"]
        distributed.wait_for_all()  # nothing is written until every process has looked

    def _require_product(self, last: Model) -> None:
        """The result that has been written must be this run's, for it may never be replaced."""
        path = self.out / self.product
        with resuming():
            model, state = read_checkpoint(path, **self.parts)
            if "steps_done" in state or model.record.get("settings") != last.record["settings"]:
                raise CsclError(
                    f"{path} is not this run's result, as if another file had been copied over "
                    f"it. Put the run's own {path.name} back."
                )

    def begin(self, trainer: Resumable, model: Model, **record: Any) -> Model:
        """Put the trainer where the run left off, and give `model` its backbone and its record."""
        classes = tuple(sorted({*model.trained_classes, *self.classes}))
        backbone, record = cast(Backbone, trainer.net.kept_backbone), self.record | record
        model = replace(model, backbone=backbone, trained_classes=classes, record=record)
        if self.state:
            trainer.restore(self.state)
            self.state = {}
        else:  # claim the folder, so that a result never lies there alone
            self.write(LAST, model, trainer.state())
        return model

    def epoch(
        self, steps: Iterator[Step], count: int, loss: Callable[[Step], Tensor], net: nn.Module
    ) -> tuple[float, Step]:
        """The mean loss and the last step. Stops before a non-finite number can be written."""
        epoch, losses = len(self.history), []
        for step in progress(steps, f"Epoch {epoch}", count):
            losses.append(distributed.mean(loss(step)))
            if len(losses) % CHECK_EVERY == 0 and not losses[-1].isfinite():
                break
        if not torch.stack([x.isfinite().all() for x in (*losses, *net.parameters())]).all():
            raise CsclError(
                f"The loss or the weights stopped being finite in epoch {epoch}, so the run has "
                f"stopped. The checkpoints in {self.out} are from before that, and are good. Start "
                "a new run with a lower --learning-rate."
            )
        return float(sum(losses)) / count, step

    def write(self, name: str, model: Model, state: dict[str, Tensor]) -> None:
        if distributed.rank() == 0:
            write_checkpoint(self.out / name, model, state)

    def result(self) -> Model:
        distributed.wait_for_all()
        model = read_checkpoint(self.out / self.product, **self.parts)[0]
        return replace(model, record=model.record | {"history": self.history})


def run_settings(
    start: Model, catalogue: Catalogue, held_out: Catalogue, recipe: dict[str, Any]
) -> dict[str, Any]:
    """All that a run's result depends on, as JSON holds it."""
    weights = (w.cpu().numpy().tobytes() for w in start.backbone.state_dict().values())
    classes = ascii((catalogue.classes, catalogue.counts, held_out.counts))
    settings = {
        "dataset": catalogue.dataset + catalogue.reading,
        "classes": _digest(classes.encode()),
        "starting_weights": _digest(*weights),
        "backbone": start.backbone.config.as_dict(),
        **{name: x for name, x in recipe.items() if name not in UNUSED or x},
    }
    return json.loads(json.dumps(settings, default=_name_and_code))


def _name_and_code(part: Any) -> str:
    """So that a part that has been edited is never credited with its earlier version's run."""
    inner, code = getattr(part, "func", part), ""  # of a `partial`
    for function in vars(inner).values() if isinstance(inner, type) else [inner]:
        with suppress(OSError, TypeError, SyntaxError):  # not a function, or its source is lost
            code += ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return f"{part_name(part)}, version {_digest(code.encode())}"


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]
