"""Each figure's name, caption and source."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from cscl import plots
from cscl.aha.experiments.published import TABLE_ONE
from cscl.errors import CsclError, require_choice
from cscl.gallery import simulated, tables
from cscl.gallery.measuring import Sources
from cscl.scamnet.experiments.published import FIGURE_THREE

PARTS, TABLE_I = tuple(tables.STUDIES.values()), ("aha-consolidate-paper", "aha-consolidate")
NIGHTS = {"50 steps a night": "aha-life", "10 steps a night": "aha-life-short-nights"}


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    draw: Callable[[Sources], plots.Picture]
    results: Sequence[str] = ()  # the stored results that it reads


def _diagram(name: str, caption: str, draw: Callable[[], plots.Picture]) -> Figure:
    return Figure(name, caption, lambda _: draw())


def _simulated(name: str, caption: str, draw: Callable[[int], plots.Picture]) -> Figure:
    return Figure(name, caption, lambda sources: draw(sources.seed))


def _table(
    name: str, caption: str, make: Callable[[Sources], plots.Table], results: Sequence[str]
) -> Figure:
    return Figure(name, caption, lambda sources: plots.table(make(sources)), results)


def _variants(number: int, subject: str, **names: str) -> Figure:
    make = partial(tables.variants, f"SCAM-Net, Table {number}: {subject}", names)
    caption = f"The paper's ablation of {subject}, beside our short runs."
    return _table(f"scam-net-table-{number}", caption, make, PARTS)


def _figure_three(sources: Sources) -> plots.Picture:
    variants = ("dual_net", "no_memory", "full")
    return plots.published_and_measured(
        ("Patches\nalone", "With the\nclass token", "With the\nmemory too"),
        FIGURE_THREE,
        [sources.score(PARTS[0], "scores", name, "1-shot") for name in variants],
        (
            "Published\nViT-S/16 on miniImageNet",
            "Measured here, with 95% intervals\nDINO's top block on CIFAR-FS",
        ),
    )


def _table_one_bars(sources: Sources) -> plots.Picture:
    names = ("Paper's model, measured here", "Default model, measured here")
    return plots.table_one({k: sources[v] for k, v in zip(names, TABLE_I, strict=True)}, TABLE_ONE)


FIGURES = [
    Figure(
        "course-lifetime",
        "A learner that starts from random weights needs both systems. Five lives on Omniglot's "
        "evaluation alphabets. Where there are both, the neocortex is tested on its own.",
        lambda sources: plots.whole_life(sources["aha-life"]),
        ["aha-life"],
    ),
    Figure(
        "course-memory-ages",
        "The same learner on its last evening. Removing its hippocampus takes the newest memories, "
        "and more of them when its nights are short.",
        lambda sources: plots.memory_ages({k: sources[v] for k, v in NIGHTS.items()}),
        list(NIGHTS.values()),
    ),
    _simulated(
        "course-overview",
        "An artificial hippocampus sees six synthetic characters once. It recalls them from "
        "damaged drawings by another writer, and replays them from noise.",
        simulated.overview,
    ),
    _diagram("course-map", "The lessons, and which leads to which.", plots.course_map),
    _simulated(
        "scam-net-figure-1",
        "Supervision collapse, on synthetic glyphs. A network is asked which page is more like the "
        "query, and picks the one that shares a character it was trained on. Left: the first trial "
        "that goes so. Right: all 300.",
        simulated.supervision_collapse,
    ),
    _diagram(
        "scam-net-figure-2",
        "One step of the dual-net, as implemented here. Equation numbers are the paper's.",
        plots.algorithm_diagram,
    ),
    Figure(
        "scam-net-figure-3",
        "What the class token and the memory add. The published middle point follows from the "
        "gains in the paper's text. Our runs are short, and start from outside pretraining.",
        _figure_three,
        PARTS[:1],
    ),
    _simulated(
        "scam-net-figure-4",
        "Class tokens of CIFAR-FS test photographs before and after memory regulation, from frozen "
        "DINO (outside pretraining). Each random task's support set is redrawn forty times, with "
        "the memory carried. The lower map starts from the upper one. The last column is our "
        "control, of pure noise.",
        simulated.regulation_maps,
    ),
    _table(
        "scam-net-table-1", "miniImageNet and tieredImageNet. Not run here.", tables.imagenet, ()
    ),
    _table(
        "scam-net-table-2",
        "CIFAR-FS and FC100, with smaller recipes than the paper's.",
        tables.cifar,
        ["cifar-fs-dinov2", "cifar-fs-photos", *(f"cifar-fs-tiny-{k}" for k in tables.SHOTS)]
        + [f"{d}-{m}-{k}" for d in tables.CIFAR for m in ("frozen", "tuned") for k in tables.SHOTS],
    ),
    _variants(
        3,
        "systems consolidation",
        single_net="Single net, patch head",
        dual_net="Dual-net, patch head",
    ),
    Figure(
        "scam-net-sweep",
        "When the Neocortex helps: DINO's top block on CIFAR-FS, with no consistency loss. The "
        "paper has no such figure.",
        lambda sources: plots.rate_sweep(sources["ablate-sweep"]),
        ["ablate-sweep"],
    ),
    _table("scam-net-table-4", "What the second network costs.", tables.speed, ["ablate-speed"]),
    _variants(
        5,
        "the consistency loss",
        full="Squared error",
        kl="KL divergence",
        logits="Squared error of logits",
    ),
    _variants(
        6, "the distance in Eq. 8", full="Cosine", euclidean="Euclidean", manhattan="Manhattan"
    ),
    _diagram(
        "aha-system",
        "The paper's model in its three phases: our version of its Figures 1 and 2. The default "
        "model recalls features directly, and needs no big loop.",
        plots.aha_system,
    ),
    _diagram(
        "aha-protocol",
        "Our protocol for Table I, in place of the paper's Figure 4.",
        plots.aha_protocol,
    ),
    _simulated(
        "aha-circuit",
        "The circuit of the paper's Figure 5, with the default model's activity for one glyph.",
        simulated.circuit,
    ),
    _table(
        "aha-table-1", "One-shot learning, before and after sleep.", tables.consolidation, TABLE_I
    ),
    Figure(
        "aha-table-1-bars",
        "The same as bars, with 95% intervals. Placing the paper's baseline under fine-tuning is "
        "our inference.",
        _table_one_bars,
        TABLE_I,
    ),
    _table("aha-one-shot", "Lake's twenty runs.", tables.one_shot, ["aha-lake-paper", "aha-lake"]),
    _simulated(
        "classics-interference",
        "Catastrophic interference on AB-AC lists. The human data are read by eye from a "
        "textbook's figure. Bands are 95% intervals over simulated subjects.",
        simulated.ab_ac,
    ),
    _simulated(
        "classics-separation",
        "The same lists, with sparse, separated codes.",
        simulated.separated_ab_ac,
    ),
    _simulated(
        "classics-differentiation",
        "Slow, interleaved learning finds broad distinctions first.",
        simulated.differentiation,
    ),
    _simulated(
        "classics-penguin",
        "Focused learning of a bird that swims is quick, and harms what is known of other birds.",
        simulated.penguin,
    ),
    _simulated(
        "classics-amnesia",
        "The two-trace model: removing the hippocampus spares old memories more than recent ones.",
        simulated.gradient,
    ),
    _simulated(
        "classics-overfitting",
        "Teacher, student and notebook: endless replay overfits a noisy world.",
        simulated.overfitting,
    ),
]


def choose(names: Sequence[str], reading: Collection[str] = ()) -> list[Figure]:
    """The figures with those names or, failing that, that begin so. With no names, all.

    With `reading`, only those of them that are drawn from one of these results.
    """
    chosen = []
    for name in names:
        found = [figure for figure in FIGURES if figure.name == name]
        if not (found := found or [f for f in FIGURES if f.name.startswith(f"{name}-")]):
            raise CsclError(f"{name} is not one of {', '.join(f.name for f in FIGURES)}.")
        chosen += found
    chosen = [figure for figure in FIGURES if figure in chosen or not names]
    for name in reading:
        require_choice("A result's name", name, sorted({x for f in chosen for x in f.results}))
    return [figure for figure in chosen if not reading or set(figure.results) & set(reading)]
