"""Store the class tokens from which lesson 05 and Figure 4 are drawn. No pixels are kept.

Usage: python scripts/store_tokens.py

It needs CIFAR-100 and the hub, and under a minute.
"""

from dataclasses import replace

import torch

from cscl import data, scamnet
from cscl.assets import PHOTO_TOKENS
from cscl.provenance import provenance
from cscl.scamnet.experiments.regulation import KIND, class_tokens
from cscl.storage import write_file

COMMAND = "python scripts/store_tokens.py"
MODEL, SIDE, IMAGES, SEED = "vit_small_patch16_224.dino", 96, 60, 0

model = scamnet.load_model(MODEL, SIDE)
test = data.open_catalogue("cifar-fs", "test")
# At random, since files that are neighbours by name were found by the same search term.
generator = torch.Generator().manual_seed(SEED)
chosen = torch.cat([x[torch.randperm(len(x), generator=generator)[:IMAGES]] for x in test.members])
entries = tuple(test.entries[index] for index in chosen)
catalogue = replace(test, counts=(IMAGES,) * len(test.classes), entries=entries)
tokens = class_tokens(model.backbone, data.decode(catalogue, SIDE))
header = provenance(COMMAND, SEED, str(catalogue), model.backbone.device) | {
    "model": MODEL,
    "image_size": SIDE,
    "outside_pretraining": model.outside_pretraining,
    "credit": "CIFAR-100 is by Krizhevsky (2009), and DINO by Caron et al. (2021).",
    "classes": catalogue.classes,
    "files": [entry.name for entry in catalogue.entries],
}
write_file(PHOTO_TOKENS, KIND, {"cls_token": tokens.half()}, header)
