"""Both papers' tables, with what was published above what was measured here."""

from collections.abc import Iterable, Mapping

from cscl.aha.experiments import published as aha_paper
from cscl.estimates import Estimate
from cscl.gallery.measuring import Sources
from cscl.plots import Table
from cscl.plots.tables import NOT_GIVEN, NOT_RUN
from cscl.scamnet.experiments.published import BENCHMARKS, SPEED, VARIANTS

SHOTS = ("1-shot", "5-shot")
CIFAR = ("cifar-fs", "fc100")
STUDIES = {"CIFAR-FS": "ablate-parts-cifar-fs", "Omniglot": "ablate-parts"}
PAPER_RECIPE = "SCAM-Net, the paper's full recipe"
LAKE = {"Paper's model": ("aha-lake-paper", "lake"), "Default model": ("aha-lake", "lake")}
STAGES = {
    "frozen": "Frozen",
    "fine_tuned": "Fine-tuned on the real examples",
    "short_term": "Short term, both systems",
    "long_term": "Long term, after sleep",
    "upper_bound": "No one-shot learning",
}


def imagenet(_sources: Sources) -> Table:
    return _benchmarks(
        "SCAM-Net, Table 1: 5-way accuracy (%) on ImageNet's subsets",
        {"mini-imagenet": "miniImageNet", "tiered-imagenet": "tieredImageNet"},
        [],
        "The recipe needs several GPUs and a copy of ImageNet: see docs/pretraining.md.",
    )


def cifar(sources: Sources) -> Table:
    def scores(model: str, datasets: Iterable[str]) -> list[str]:
        return [str(sources.score(f"{name}-{model}-{k}")) for name in datasets for k in SHOTS]

    dinov2 = "DINOv2 ViT-S/14 at 224 px, frozen, 600 episodes"
    top = "DINOv2 at 168 px, then the dual-net on its top two blocks"
    return _benchmarks(
        "SCAM-Net, Table 2: 5-way accuracy (%) on CIFAR-100's subsets",
        {"cifar-fs": "CIFAR-FS", "fc100": "FC100"},
        [
            ["Tiny ViT, from random weights", "no", *scores("tiny", CIFAR[:1]), *[NOT_RUN] * 2],
            ["DINO ViT-S/16 at 96 px, frozen", "yes", *scores("frozen", CIFAR)],
            ["The same, then the dual-net", "yes", *scores("tuned", CIFAR)],
            [dinov2, "yes", str(sources.score("cifar-fs-dinov2")), *[NOT_RUN] * 3],
            [top, "yes", str(sources.score("cifar-fs-photos")), *[NOT_RUN] * 3],
        ],
        "A row with outside pretraining cannot be compared with one without. Measured on "
        f"{sources['cifar-fs-tuned-1-shot']['data']}, and likewise on FC100.",
    )


def variants(title: str, names: Mapping[str, str], sources: Sources) -> Table:
    """Tables 3, 5 and 6."""
    return Table(
        title,
        ["", "Data", *SHOTS],
        [
            [label, "miniImageNet", *_quoted(VARIANTS[name])]
            for name, label in names.items()
            if name in VARIANTS
        ],
        [
            [label, data, *(f"{sources.score(study, 'scores', name, k):.2f}" for k in SHOTS)]
            for data, study in STUDIES.items()
            for name, label in names.items()
            if name in sources[study]["scores"]
        ],
        "5-way accuracy (%). Ours has 95% intervals over three training seeds, and short runs: of "
        "the top block of DINO, which saw outside data, on CIFAR-FS, and a tiny ViT on Omniglot.",
    )


def speed(sources: Sources) -> Table:
    result, (single, dual) = sources["ablate-speed"], SPEED.values()
    ours = {name: Estimate(**result[name]) for name in (*SPEED, "ratio")}
    return Table(
        "SCAM-Net, Table 4: training steps a second",
        ["Hardware", "Single net", "Dual-net", "Time of a step,\ndual over single"],
        [["One A800 card", f"{single}", f"{dual}", f"{single / dual:.2f}"]],
        [[result["hardware"], *(f"{ours[name]:.3f}" for name in SPEED), f"{ours['ratio']:.2f}"]],
        "Measured with ViT-S/16 at 224 px, 5-way 1-shot, 75 queries, and 95% intervals over steps. "
        "The hardware differs, so compare only the last column.",
    )


def consolidation(sources: Sources) -> Table:
    columns = ("novel", "all")
    labels = STAGES | {"fine_tuned": "Its baseline, LTM"}
    return Table(
        "AHA, Table I: a class seen once among 19 known ones, accuracy (%)",
        [
            "",
            "Paper's model:\nnew class",
            "\nall classes",
            "Default model:\nnew class",
            "\nall classes",
        ],
        [
            [labels[row], *(str(cells.get(column, NOT_GIVEN)) for column in columns), "", ""]
            for row, cells in aha_paper.TABLE_ONE.items()
        ],
        [
            [label]
            + [
                str(sources.score(name, row, column))
                for name in ("aha-consolidate-paper", "aha-consolidate")
                for column in columns
            ]
            for row, label in STAGES.items()
        ],
        "Omniglot, with 95% intervals over 20 runs. Our protocol is not the paper's. "
        "The default's encoder learnt from labels, and the paper's from none.",
    )


def one_shot(sources: Sources, rows: Mapping[str, tuple[str, str]] = LAKE) -> Table:
    """`rows` give a stored result, and which of its sets of runs."""
    stages = ("features", "retriever", "label", "features_study_first", "retriever_study_first")
    each = ["Each test image alone:\nfeatures", "\nretriever", "\nwhole circuit"]
    return Table(
        "AHA on Lake's 20-way one-shot runs, accuracy (%)",
        ["", *each, "Authors' scoring:\nfeatures", "\nretriever"],
        [
            ["AHA's sister paper", "", "", "", *map(str, aha_paper.ONE_SHOT.values())],
            ["People (Lake et al., 2015)", "", "", str(aha_paper.PEOPLE), "", ""],
        ],
        [[name, *(str(sources.score(*at, x)) for x in stages)] for name, at in rows.items()],
        "95% intervals over 20 runs. The sister paper's figures are second-hand. Its "
        "scoring is our reading of its code. The default's gain comes from its encoder.",
    )


def _benchmarks(
    title: str, datasets: Mapping[str, str], measured: list[list[str]], note: str
) -> Table:
    header = [text for name in datasets.values() for text in (f"{name}\n1-shot", "\n5-shot")]
    published = [
        [
            f"{method}, ViT-S/16",
            NOT_GIVEN if method == "AMMD" else "no",
            *(x for d in datasets for x in _quoted(BENCHMARKS[d][method])),
        ]
        for method in BENCHMARKS["fc100"]
    ]
    rows = [[PAPER_RECIPE, "no", *[NOT_RUN] * 4], *measured]
    about = "95% intervals. Published rows are the paper's for this backbone."
    return Table(title, ["", "Outside\npretraining", *header], published, rows, f"{about} {note}")


def _quoted(scores: Iterable[tuple[float, float]]) -> list[str]:
    return [f"{Estimate(*score):.2f}" for score in scores]
