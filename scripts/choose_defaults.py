"""Choose the model `photos` and the lambda of an untrained backbone, on validation classes.

Run with CIFAR-100 on disk. The accuracies go to defaults.json, beside this file.
"""

import json
from pathlib import Path

from cscl.data import Episodes, Task, decode, open_catalogue
from cscl.estimates import Estimate
from cscl.scamnet import load_model
from cscl.scamnet.plumbing.train_on_disk import validate
from cscl.scamnet.scoring import LAMBDAS

CANDIDATES = [
    ("vit_small_patch16_224.dino", 96),
    ("vit_small_patch16_224.dino", 160),
    ("vit_small_patch14_dinov2.lvd142m", 112),
    ("vit_small_patch14_dinov2.lvd142m", 140),
    ("vit_small_patch14_reg4_dinov2.lvd142m", 140),
    ("vit_small_patch14_dinov2.lvd142m", 168),
]
IMAGES_A_CLASS, EPISODES = 40, 300


def main() -> None:
    catalogue = open_catalogue("cifar-fs", "val").sample(16, IMAGES_A_CLASS)
    episodes = Episodes(catalogue, Task(), EPISODES)
    rows = []
    for name, side in CANDIDATES:
        logits = validate(load_model(name, side).backbone, decode(catalogue, side), episodes)
        patch = Estimate.of([one.accuracy(one.patch) for one in logits])
        token = Estimate.of([one.accuracy(one.class_token) for one in logits])
        joint = [Estimate.of([one.accuracy(one.joint(x)) for one in logits]) for x in LAMBDAS]
        scores = {"patch": patch, "class_token": token} | dict(zip(LAMBDAS, joint, strict=True))
        rounded = {key: [round(x.mean, 4), round(x.ci95, 4)] for key, x in scores.items()}
        rows.append(json.dumps({"model": name, "side": side} | rounded))
    Path(__file__).with_name("defaults.json").write_text("[\n" + ",\n".join(rows) + "\n]\n")


if __name__ == "__main__":
    main()
