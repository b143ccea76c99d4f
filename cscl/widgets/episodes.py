"""The widgets of lesson 02."""

from torch import Tensor

from cscl import plots
from cscl.data import Episodes, ImageSet, Task
from cscl.scamnet import Backbone, class_logits, match
from cscl.scamnet.experiments.clutter import cluttered_page
from cscl.scamnet.experiments.collapse import Collapse
from cscl.widgets.explorer import Explorer, choice, slider


def episode_explorer(images: ImageSet, features: dict[str, Tensor]) -> Explorer:
    """Classify by nearest prototype in any of `features`, each (images, D)."""

    def draw(space: str, ways: int, shots: int, number: int) -> plots.Picture:
        episode = Episodes(images.catalogue, Task(ways, shots, queries=10), number)[-1]
        support, query = episode.unpack(features[space][episode.indices])
        answers = class_logits(support.mean(1), query, 1, "euclidean").argmax(1)
        right = int((answers == episode.targets).sum())
        heading = f"{space}: {right} of {len(answers)} right. Errors are boxed."
        return plots.episode_grid(images, episode, answers, heading)

    return Explorer(
        draw,
        space=choice("Compare by", {name: name for name in features}),
        number=slider("Episode", range(1, 21), 1),
        ways=slider("Classes (ways)", range(2, 11), 5),
        shots=slider("Examples (shots)", range(1, 6), 1),
    )


def collapse_explorer(collapse: Collapse) -> Explorer:
    return Explorer(
        lambda kind, step, trial: plots.collapse_trial(collapse, kind, step, trial - 1),
        step=slider("Training steps", collapse.steps, collapse.steps[-1]),
        kind=choice("Distractor", {"From a training class": "trained", "From a new class": "new"}),
        trial=slider("Trial shown", range(1, 21), 1),
    )


def patch_explorer(backbone: Backbone, images: ImageSet) -> Explorer:
    def draw(number: int, distractors: int, temperature: float) -> plots.Picture:
        examples, page, truth = cluttered_page(images, number, distractors)
        matches = match(backbone, examples, page, temperature)
        heading = "Where on the page does each example match best?"
        return plots.heat_maps(matches, truth=truth, heading=heading, rescale=True)

    return Explorer(
        draw,
        distractors=slider("Other characters", range(4), 3),
        temperature=slider("Temperature", (0.001, 0.01, 0.03, 0.1, 0.3, 1.0), 0.1),
        number=slider("Episode", range(1, 21), 1),
    )
