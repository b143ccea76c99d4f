"""The widgets of lesson 04."""

from collections.abc import Mapping
from typing import Any

import torch

from cscl import plots
from cscl.data import ImageSet
from cscl.scamnet import Activity, DualNetConfig
from cscl.scamnet.dualnet import Consistency
from cscl.scamnet.experiments import averaging
from cscl.widgets.explorer import Experiment, Explorer, Progress, choice, slider

DECAYS = (0.0, 0.5, 0.8, 0.9, 0.95, 0.97, 0.99, 0.999, 1.0)


def tracking_explorer() -> Explorer:
    return Explorer(
        lambda rate, decay: plots.tracking(averaging.track(rate, decay)),
        rate=slider("Learning rate", (0.01, 0.03, 0.1, 0.3, 0.6, 1.0), 0.3),
        decay=slider("Decay", DECAYS, 0.97),
    )


def sweep_explorer(result: Mapping[str, Any]) -> Explorer:
    """Browse a result of `cscl ablate sweep`."""
    parts = {
        "The Neocortex": "average",
        "MSE on logits": "tether",
        "The class token": "class_token",
        "The memory": "memory",
    }
    lengths = result["lengths"]
    return Explorer(
        lambda part, length: plots.rate_sweep(result, part, lengths.index(length)),
        part=choice("Part to add", parts),
        length=slider("Training episodes", lengths, lengths[0]),
    )


def algorithm_stepper(activity: Activity, lambda_: float, decay: float) -> Explorer:
    """Walk through one real step of Algorithm 1, with that step's numbers."""
    queries, ways = activity.hippocampus_logits.shape

    def first_query(logits: torch.Tensor) -> str:
        probabilities = "  ".join(f"{p:.2f}" for p in logits[0].softmax(0).tolist())
        return f"Probabilities for the first query: {probabilities}"

    patch, agree = activity.cross_entropy.item(), activity.consistency.item()
    token, total = activity.class_token_loss.item(), activity.loss.item()
    stages = [
        (
            [],
            "Line 4. Draw an episode from the training classes:\n"
            f"{ways} classes and {queries} queries.",
        ),
        (
            [("episode", "hippocampus"), ("hippocampus", "cross_entropy")],
            f"Line 5. The Hippocampus matches patches, with cross-entropy {patch:.3f}.\n"
            + first_query(activity.hippocampus_logits),
        ),
        (
            [("episode", "neocortex")],
            "Line 6. The Neocortex does the same, with no gradient.\n"
            + first_query(activity.neocortex_logits),
        ),
        (
            [("neocortex", "consistency"), ("hippocampus", "consistency")],
            f"Line 7. Consistency measures how far the two disagree.\nHere it is {agree:.4f}.",
        ),
        (
            [("neocortex", "memory")],
            "Lines 8-13. The Neocortex's class tokens are blended into the memory,\n"
            f"which returns {ways} prototypes.",
        ),
        (
            [("memory", "class_token"), ("hippocampus", "class_token")],
            f"Line 14. Queries are compared with the prototypes, with loss {token:.3f}.\n"
            + first_query(activity.class_logits),
        ),
        (
            [("cross_entropy", "loss"), ("consistency", "loss"), ("class_token", "loss")],
            "Line 15. The three losses are added:\n"
            f"{patch:.3f} + {agree:.4f} + {lambda_:.2f} × {token:.3f} = {total:.3f}",
        ),
        (
            [("loss", "hippocampus")],
            "Line 16. One gradient step changes the Hippocampus.\n"
            "No gradient ever reaches the Neocortex.",
        ),
        (
            [("hippocampus", "neocortex")],
            f"Line 17. Each Neocortex weight moves {1 - decay:.0%} of the way\n"
            "towards its twin in the Hippocampus.",
        ),
    ]
    return Explorer(
        lambda stage: plots.algorithm_diagram(*stages[stage - 1]),
        stage=slider("Stage", range(1, len(stages) + 1), 2),
    )


def training_experiment(train: ImageSet, validation: ImageSet, first: plots.Picture) -> Experiment:
    """Train a very small dual-net on demand. `first` is shown until the button is pressed."""

    def run(
        rate: float, decay: float, consistency: Consistency, stretch: range, seed: int
    ) -> Progress:
        config = DualNetConfig(decay=decay, consistency=consistency)
        trainer = averaging.live_trainer(train, rate, config, averaging.STEPS, seed)
        title = f"Rate {rate:g}, decay {decay:g}, consistency {consistency}, seed {seed}"
        for curves in averaging.train_live(trainer, validation, stretch):
            done, due = trainer.steps_done, curves.steps[-1] == trainer.steps_done
            yield done / trainer.recipe.steps, plots.learning({title: curves}) if due else None

    return Experiment(
        run,
        first,
        rate=slider("Learning rate", (0.0001, 0.001, 0.003, 0.01, 0.03), 0.01),
        decay=slider("Decay", DECAYS, 0.97),
        consistency=choice(
            "Consistency loss", {"KL divergence": "kl", "Squared error": "mse", "None": "none"}
        ),
        stretch=choice(
            "Labels", {"Bad for a while": averaging.BAD_STRETCH, "Always good": range(0)}
        ),
        seed=slider("Random seed", range(5), 0),
    )
