"""The widgets of lesson 13."""

from collections.abc import Mapping
from dataclasses import replace

from cscl import plots
from cscl.lifetime import Life, LifetimeConfig
from cscl.lifetime.watching import Diary, side_by_side
from cscl.widgets.explorer import Experiment, Explorer, Progress, player, slider

STEPS = (5, 15, 30, 60)  # a night


def life_player(diaries: Mapping[str, Diary]) -> Explorer:
    """Lives that have been lived already, a day at a time."""
    days = len(diaries["both"].days)
    day = slider("Day", range(1 + days), days)
    return Explorer(lambda day: plots.three_lives(diaries, day, days), player(day), day=day)


def life_experiment(life: Life, config: LifetimeConfig, first: plots.Picture) -> Experiment:
    """Three newborns live `life`. `first` is shown until the button is pressed."""

    def run(capacity: int, steps: int, lesion_day: int) -> Progress:
        lesion = f", lesion on day {lesion_day}" * bool(lesion_day)
        title, day = f"{capacity} items, {steps} steps a night{lesion}", 0
        changed, done = replace(config, capacity=capacity, steps=steps), 0.0
        for diaries in side_by_side(life, changed, lesion_day or None):
            if diaries:
                day += 1
                yield (done := day / life.days), plots.three_lives(diaries, day, life.days, title)
            else:
                yield done, None

    a_day = life.per_day * life.studied.shape[1]
    sizes = sorted({a_day, 3 * a_day // 2, 2 * a_day, config.capacity, 2 * config.capacity})
    lesions = {"never": 0} | {str(day): day for day in range(1, 1 + life.days)}
    return Experiment(
        run,
        first,
        "Live",
        capacity=slider("Hippocampus, items", sizes, config.capacity),
        steps=slider("Steps a night", sorted({*STEPS, config.steps}), config.steps),
        lesion_day=slider("Lesion on day", lesions, 0),
    )
