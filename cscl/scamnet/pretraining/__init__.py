"""SCAM-Net's first stage: masked image modelling, with no labels.

Read in this order: `masking`, `reconstruction`, `views`, `ibot`, `evening`, `pretrainer`.
"""

from cscl.scamnet.pretraining.ibot import Distillation, IBot, IBotConfig
from cscl.scamnet.pretraining.masking import MaskConfig, Masked, draw_masks
from cscl.scamnet.pretraining.pretrain_on_disk import pretrain
from cscl.scamnet.pretraining.pretrainer import Pretrainer
from cscl.scamnet.pretraining.recipes import PRESETS, Recipe
from cscl.scamnet.pretraining.reconstruction import Reconstructor, load_reconstructor
from cscl.scamnet.pretraining.views import ViewConfig, Views
from cscl.scamnet.pretraining.vitals import Vitals

__all__ = [
    "PRESETS",
    "Distillation",
    "IBot",
    "IBotConfig",
    "MaskConfig",
    "Masked",
    "Pretrainer",
    "Recipe",
    "Reconstructor",
    "ViewConfig",
    "Views",
    "Vitals",
    "draw_masks",
    "load_reconstructor",
    "pretrain",
]
