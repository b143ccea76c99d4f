"""SCAM-Net (arXiv 2503.07396): patch matching, a dual-net and a long-term memory.

The paper, in order: `matching` (Eq. 1-2), `prototypes` (Eq. 8), `memory` (Eq. 7), `dualnet`
(Algorithm 1), `learning` (Eq. 5-6) and `scoring` (the rule at test). `backbone` makes their tokens,
and `trainer` and `evaluation` loop over episodes. Files and caches are in `plumbing`.
"""

from cscl.scamnet.attribution import match, token_shares
from cscl.scamnet.backbone import Backbone, BackboneConfig, TinyShape, Tokens, own_backbone
from cscl.scamnet.dualnet import Activity, DualNet, DualNetConfig, consistency_loss
from cscl.scamnet.evaluation import Evaluation, evaluate
from cscl.scamnet.matching import patch_evidence, patch_logits
from cscl.scamnet.memory import LongTermMemory, effective_shots
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.loading import load_model, model_on_disk
from cscl.scamnet.plumbing.token_cache import embed
from cscl.scamnet.plumbing.train_on_disk import train
from cscl.scamnet.prototypes import class_logits
from cscl.scamnet.recipes import PRESETS, Recipe
from cscl.scamnet.trainer import Trainer

__all__ = [
    "PRESETS",
    "Activity",
    "Backbone",
    "BackboneConfig",
    "DualNet",
    "DualNetConfig",
    "Evaluation",
    "LongTermMemory",
    "Model",
    "Recipe",
    "TinyShape",
    "Tokens",
    "Trainer",
    "class_logits",
    "consistency_loss",
    "effective_shots",
    "embed",
    "evaluate",
    "load_model",
    "match",
    "model_on_disk",
    "own_backbone",
    "patch_evidence",
    "patch_logits",
    "token_shares",
    "train",
]
