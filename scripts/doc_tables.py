"""The tables of the README and docs/results.md, and the figures that their prose quotes."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from cscl.aha.experiments.published import ONE_SHOT
from cscl.estimates import Estimate
from cscl.gallery import Sources, tables
from cscl.gallery.tables import SHOTS
from cscl.plots import Table
from cscl.scamnet.experiments import regulation, sweep
from cscl.scamnet.experiments.ablation import PUBLISHED
from cscl.scamnet.experiments.published import BENCHMARKS

Rows = list[list[object]]
stored = Sources()
score = stored.score


def signed(value: Estimate | float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def shots(stem: str) -> list[Estimate]:
    return [score(f"{stem}-{k}") for k in SHOTS]


def paper(dataset: str) -> list[str]:
    return [f"{mean:.2f}" for mean, _ in BENCHMARKS[dataset]["SCAM-Net"]]


def headline_scam_net() -> Rows:
    cifar, top = "CIFAR-FS, 300 of 600 images per class", "`photos` (DINOv2), with its top tuned"
    return [
        ["5-way accuracy, %", "Model", "Outside pretraining", *SHOTS],
        ["Omniglot", "`omniglot`, the shipped tiny ViT", "no", *shots("omniglot")],
        [cifar, "A tiny ViT, in ten minutes", "no", *shots("cifar-fs-tiny")],
        ["The same", top, "yes", score("cifar-fs-photos"), "not run"],
    ]


def headline_aha() -> Rows:
    slept = [score(f"aha-consolidate{kind}", "long_term", "novel") for kind in ("-paper", "")]
    return [
        ["AHA on Omniglot, %", "Our rebuild of the paper's model", "Default"],
        ["Lake's 20-way one-shot runs", score("aha-lake-paper"), score("aha-lake")],
        ["The same task, with random writers", "not run", score("aha-lake", "fresh", "label")],
        ["A class seen once, after sleep, with the hippocampus emptied", *slept],
        ["130 such classes over 13 days, among 659", "not run", score("aha-stream", "novel")],
    ]


def rows_of(table: Table) -> Rows:
    """One of the gallery's tables. A heading's first line also covers the columns after it."""
    header, group = [], ""
    for heading in table.header:
        first, _, second = heading.partition("\n")
        group = first or group * bool(second)
        header.append(f"{group} {second}".strip())
    published = ([f"Published: {name}", *cells] for name, *cells in table.published)
    return [header, *published, *map(list, table.measured)]


def scam_net() -> Rows:
    return rows_of(tables.cifar(stored))


def heads() -> Rows:
    keys = ("joint", "patch", "class_token", "prototypes", "fewture")
    rows = {
        "Omniglot, `omniglot`, 1-shot": "omniglot-1-shot",
        "The same, 5-shot": "omniglot-5-shot",
        "Glyphs (synthetic), `omniglot`, 1-shot": "glyphs-1-shot",
        "CIFAR-FS, frozen DINO, 1-shot": "cifar-fs-dino",
        "The same, `--memory carry`": "cifar-fs-dino-carry",
    }
    header = ["Data and model", "Joint", "Patch head", "Class token", "Prototypes", "FewTURE"]
    return [header, *([k, *(score(v, "scores", key) for key in keys)] for k, v in rows.items())]


def ablations() -> Rows:
    ours = ["CIFAR-FS, 1-shot", "5-shot", "Omniglot, 1-shot", "5-shot"]
    rows: Rows = [["Effect, in points", "Paper's", *ours, "Published, on miniImageNet"]]
    for name, label, source in (
        ("dual_net", "Two networks in place of one, patch head alone", "Table 3"),
        ("class_token", "Adding the class token", "Figure 3"),
        ("memory", "Adding the memory in training", "Figure 3"),
        ("memory_carried", "Carrying the memory at test", ""),
        ("kl", "KL in place of MSE", "Table 5"),
        ("logits", "MSE on logits, as in the authors' code", ""),
        ("euclidean", "Euclidean in place of cosine", "Table 6"),
        ("manhattan", "Manhattan in place of cosine", "Table 6"),
    ):
        cells = (
            signed(score(x, "effects", name, k)) if name in stored[x]["effects"] else "not run"
            for x in ("ablate-parts-cifar-fs", "ablate-parts")
            for k in SHOTS
        )
        rows.append(
            [label, source, *cells, ", ".join(signed(x) for x in PUBLISHED.get(name, ()) if x)]
        )
    return rows


def rate_sweep() -> Rows:
    result = stored["ablate-sweep"]
    rates = [*range(len(result["rates"])), None]
    rows: Rows = [
        [
            "Gain, in points",
            "Episodes",
            *(f"Rate {x:g}" for x in result["rates"]),
            "Each at its best",
        ]
    ]
    for name, label, lengths in (
        ("average", "The Neocortex, over the single network", range(4)),
        ("tether", "MSE on logits, over no consistency loss", (0, 3)),
        ("class_token", "The class token, over patches alone", (0, 3)),
        ("memory", "The memory, over the class token alone", (0, 3)),
    ):
        for length in lengths:
            gains = (signed(sweep.effect(result, name, rate, length)) for rate in rates)
            rows.append([label * (length == 0), result["lengths"][length], *gains])
    single = [Estimate.of(lengths[-1]) for lengths in result["by_seed"]["single"]]
    return [*rows, ["The single network's accuracy", result["lengths"][-1], *single, ""]]


def starts() -> Rows:
    gains = ["1-shot gain over random", "The same, at equal compute"]
    rows: Rows = [["Data", "Start", "Episodes", *SHOTS, *gains]]
    for data, study in (("Omniglot", "ablate-starts"), ("CIFAR-FS", "ablate-starts-cifar-fs")):
        for name, label, steps in (
            ("random", "Random weights", "steps"),
            ("ibot", "iBOT", "steps"),
            ("pixels", "Pixel reconstruction", "steps"),
            ("random_longer", "Random weights, equal compute", "longer_steps"),
        ):
            row = [data * (name == "random"), label, f"{stored[study][steps]:,}"]
            row += [str(score(study, "scores", name, k)) for k in SHOTS]
            for effect in (f"{name}_over_random", f"{name}_over_random_longer"):
                known = effect in stored[study]["effects"]
                row.append(signed(score(study, "effects", effect, "1-shot")) if known else "")
            rows.append(list(row))
    return rows


def figure_four() -> Rows:
    rows: Rows = [
        ["", "Strays of 200, before", "After", "Silhouette, before", "After", "Variance left"]
    ]
    for name, task in regulation.figure_tasks(regulation.photo_tokens()).items():
        measures = (f"{x:z.2f}" for x in (*task.silhouettes(), task.variance_left()))
        rows.append([name, *task.strays(), *measures])
    return rows


@cache
def carrying() -> Rows:
    photos = regulation.photo_tokens()
    scores = regulation.carrying([regulation.random_task(photos, seed) for seed in range(200)])
    rows: Rows = [["Prototype", "5-way accuracy, %", "Paired gain over no memory"]]
    for name, score in scores.items():
        gain = Estimate.of(score[-1] - scores["No memory"][-1])
        rows.append([name, Estimate.of(score[-1]), signed(gain) if gain.ci95 else ""])
    return rows


def prior() -> Rows:
    rows = {
        "Omniglot, `omniglot`, 20-way, 1,000 episodes": "prior-omniglot",
        "CIFAR-FS, the tiny ViT": "prior-cifar-fs-tiny",
        "CIFAR-FS, the dual-net from DINO (outside pretraining)": "prior-cifar-fs-tuned",
    }
    return [
        ["Data and model", "Without", "With the best rule", "Paired gain"],
        *(
            [k, score(v, "before"), score(v, "after"), signed(score(v, "gain"))]
            for k, v in rows.items()
        ),
    ]


def heat() -> Rows:
    header = ["Data and scene", "Heat from", "In the quarter, %", "If answered right"]
    rows: Rows = [[*header, "Logit falls by", "× random", "× random ink", "Probability: × random"]]
    keys = ("on_object", "on_object_if_right", "logit_fall", "logit_ratio", "logit_ratio_to_ink")
    names = {"omniglot": "Omniglot", "glyphs": "Glyphs (synthetic)", "cifar-fs": "CIFAR-FS"}
    for dataset, name in names.items():
        result = stored[f"heat-{dataset}"]
        for layout, scene in result["layouts"].items():
            label = (
                f"{name}, {layout}: {scene['accuracy']['mean']:.0f}% of {result['episodes']} right"
            )
            controls = () if dataset == "glyphs" or layout == "shifted" else ("ink", "random")
            for kind in (
                "windows",
                "tokens",
                *["inked_tokens"] * (dataset == "omniglot"),
                *controls,
            ):
                row = scene["maps"][kind]
                cells = [
                    f"{Estimate(**row[key]):.{1 + (key == 'logit_fall')}f}" if row.get(key) else ""
                    for key in (*keys, "probability_ratio")
                ]
                cells[3:] = [""] * 3 if kind == "random" else cells[3:]
                rows.append([label, kind, *(cell.replace("-", "−") for cell in cells)])
                label = ""
    return rows


def defaults() -> Rows:
    keys = ("patch", "class_token", "0.2", "1.0", "5.0", "10.0", "50.0")
    rows: Rows = [["Backbone", "Side", "Patch head", "Class token", "Lambda 0.2", 1, 5, 10, 50]]
    for row in _measured("defaults"):
        rows.append([f"`{row['model']}`", row["side"], *(f"{row[key][0]:.1f}" for key in keys)])
    return rows


def _measured(name: str) -> Any:
    """What one of the scripts beside this file has stored."""
    return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())


def lake() -> Rows:
    more = {
        "Default, no separator": ("aha-lake-no-separator", "lake"),
        "Default, no completer": ("aha-lake-no-completer", "lake"),
        "Default, 200 fresh runs": ("aha-lake", "fresh"),
        "The same, no separator": ("aha-lake-no-separator", "fresh"),
    }
    return rows_of(tables.one_shot(stored, tables.LAKE | more))


def table_one() -> Rows:
    return rows_of(tables.consolidation(stored))


def instances() -> Rows:
    def cells(name: str, key: str) -> Iterable[object]:
        result = stored[name]
        mild, severe = map(result["levels"].index, (0.3, 0.6))
        for kind in ("occlusion", "noise"):
            row = result[kind][key]
            yield from (Estimate(row["accuracy"][i], row["ci95"][i]) for i in (mild, severe))
        yield f"{result['occlusion'][key]['image_error'][mild]:.3f}"

    rows = {
        "Default": ("aha-instances", "hippocampus"),
        "No separator": ("aha-instances", "no_separator"),
        "No completer": ("aha-instances", "no_completer"),
        "Nearest default features": ("aha-instances", "features"),
        "Nearest pixels": ("aha-instances", "pixels"),
        "Paper preset": ("aha-instances-paper", "hippocampus"),
        "Nearest paper features": ("aha-instances-paper", "features"),
    }
    header = ["", "Occlusion 0.3", "0.6", "Noise 0.3", "0.6", "Image error"]
    return [header, *([label, *cells(*place)] for label, place in rows.items())]


def days() -> Rows:
    keys = ("known_after", "known_loss", "novel")
    rows = {
        "The default, with a sleep each night": "sleep",
        "Every example kept, and a new `fit` on all of them": "all_at_once",
        "Nearest class mean": "copy",
        "Gradient steps (`COSINE`)": "rehearsal",
        "The same, without the neocortex's own samples": "hippocampal_replay",
        "No replay": "no_replay",
    }
    return [
        ["", "Known, at the end", "Points lost", "New"],
        *(
            [k, *(score("aha-stream", "conditions", v, key) for key in keys)]
            for k, v in rows.items()
        ),
    ]


LIVES = {
    "both": "Both systems",
    "neocortex_alone": "Neocortex alone",
    "hippocampus_alone": "Hippocampus alone",
    "focused_replay": "Focused replay",
    "plain_network": "A plain network",
    "keep_everything": "Keeping everything",
}


def headline_life() -> Rows:
    rows: Rows = [["From random weights, on Omniglot, %", "All 200 classes", "One-shot, 20-way"]]
    for name in ("both", "neocortex_alone", "hippocampus_alone", "plain_network"):
        rows.append(
            [LIVES[name], *(score("aha-life", "conditions", name, x) for x in ("all", "unseen"))]
        )
    return rows


def _lives(result: str, prefix: str = "") -> Rows:
    keys, conditions = ("all", "today", "unseen"), stored[result]["conditions"]
    return [
        [prefix + LIVES[name], *(score(result, "conditions", name, key) for key in keys)]
        for name in LIVES
        if name in conditions
    ]


def _pixels(result: str) -> list[object]:
    everything, unseen = (score(result, "nearest_pixels", key) for key in ("all", "unseen"))
    return ["Nearest pixels, among every drawing", everything, "", unseen]


def life() -> Rows:
    rows = *_lives("aha-life"), _pixels("aha-life"), *_lives("aha-life-100", "`--capacity 100`: ")
    return [["", "`all`", "`today`", "`unseen`"], *rows]


def life_elsewhere() -> Rows:
    glyphs, cifar = ([*_lives(x), _pixels(x)] for x in ("aha-life-glyphs", "aha-life-cifar-fs"))
    header = ["", "Glyphs: `all`", "`today`", "`unseen`", "CIFAR-FS: `all`", "`today`", "`unseen`"]
    return [header, *(left + right[1:] for left, right in zip(glyphs, cifar, strict=True))]


def life_lesions() -> Rows:
    rows: Rows = [["Points gained without", "`all`", "`today`", "`unseen`"]]
    for name in stored["aha-life"]["lesions"]:
        changes = (
            score("aha-life", "lesions", name, "change", x) for x in ("all", "today", "unseen")
        )
        rows.append(
            [name.replace("_", " ").capitalize(), *(_change([x.mean, x.ci95]) for x in changes)]
        )
    return rows


def peer() -> Rows:
    result = json.loads((Path(__file__).parents[1] / "benchmarks" / "peer.json").read_bytes())
    seconds = {name: f"{result['timing'][name]['seconds']:.1f} s" for name in ("ours", "replay")}
    ours = (score("aha-life", "conditions", "both", key) for key in ("all", "unseen"))
    rows: Rows = [
        ["", "`all`", "`unseen`", "A life, with no tests"],
        ["Ours", *ours, seconds["ours"]],
    ]
    for name, label in {
        "der": "DER++",
        "replay": "Replay",
        "ewc": "Online EWC",
        "lwf": "LwF",
    }.items():
        row = result["accuracy"]["methods"][name]
        rows.append(
            [label, *(Estimate.from_json(row[x]) for x in ("all", "unseen")), seconds.get(name, "")]
        )
    return rows


def _change(pair: list[float]) -> str:
    return f"{Estimate(*pair):+.1f}".replace("-0.0", "+0.0").replace("-", "−")


def orders() -> Rows:
    rows: Rows = [["", "Class mean", "Learner, awake", "Asleep", "Worst of any order"]]
    for name, row in _measured("learner")["orders"].items():
        gains = [pair for key, pair in row.items() if not key.endswith("class mean")]
        daily = [row[f"a class a day: {key}"] for key in ("class mean", "awake", "asleep")]
        rows.append([name, Estimate(*daily[0]), *map(_change, (*daily[1:], min(gains)))])
    return rows


def incremental() -> Rows:
    names = {
        "`ContinualLearner`": "default",
        "Nearest class mean": "class mean",
        "Ridge regression on all examples at once": "ridge",
        "Gradient steps (`COSINE`)": "gradient steps",
    }
    scores = _measured("learner")["incremental"]
    return [["", "Final accuracy"], *([k, Estimate(*scores[v])] for k, v in names.items())]


def confidence() -> Rows:
    header = ["", "Examples", "Accuracy", "Excess, awake", "Asleep", "On strangers", "AUROC"]
    rows: Rows = [[*header, "Classifier: accuracy", "Excess", "On strangers", "AUROC"]]
    keys = ["asleep: accuracy", "awake: excess", "asleep: excess", "asleep: strangers"]
    keys += ["asleep: auroc"] + [
        f"classifier: {x}" for x in ("accuracy", "excess", "strangers", "auroc")
    ]

    def cell(key: str, pair: list[float]) -> str:
        if key.endswith("excess"):
            return _change(pair)
        return (
            f"{pair[0] / 100:.2f}" if key.endswith("auroc") else f"{pair[0]:.0f}".replace("-", "−")
        )

    for name, by_shots in _measured("learner")["confidence"].items():
        for count, row in by_shots.items():
            rows.append([name, count, *(cell(k, row[k]) if k in row else "" for k in keys)])
    return rows


def handwriting() -> Rows:
    rows: Rows = [
        ["", "`characters`: points lost", "`omniglot`", "Refused", "Accuracy, not cleaned", "ms"]
    ]
    for name, row in _measured("handwriting")["renderings"].items():
        both = row["characters"], row["omniglot"]
        losses = (_change([x["loss"], x["loss_ci95"]]).lstrip("+") for x in both)
        raw = ", ".join(f"{x['without_clean_up']['accuracy']:.0f}" for x in both)
        rows.append(
            [name[0].upper() + name[1:], *losses, row["refused"], raw, f"{row['ms_per_image']:.1f}"]
        )
    return rows


def quotations() -> dict[str, list[str]]:
    """For each page, the phrases of its prose that hold a measured or published figure."""
    carry, cost = stored["cifar-fs-dino-carry"], stored["ablate-starts"]["pretraining_in_steps"]
    full = [score(f"ablate-parts{x}", "scores", "full", "1-shot") for x in ("-cifar-fs", "")]
    dearer = stored["ablate-starts-cifar-fs"]["pretraining_in_steps"]
    gains = [signed(score(f"aha-lake{x}", "lake", "gain_over_features")) for x in ("-paper", "")]
    rebuilt = score("aha-lake-paper", "lake", "retriever_study_first")
    widest = max(
        row[key][1] for row in _measured("defaults") for key in row.keys() - {"model", "side"}
    )
    without = score("cifar-fs-dino-carry", "scores", "joint_without_carry")
    digits = _measured("learner")["confidence"]["Digits"]["15"]
    errors = [
        Estimate(100 - digits[k][0], digits[k][1]) for k in ("asleep: accuracy", "class mean")
    ]
    one_shot = (by_shots["1"] for by_shots in _measured("learner")["confidence"].values())
    excess = max(abs(row["asleep: excess"][0]) for row in one_shot)
    return {
        "README.md": [
            f"reaches {rebuilt}, against a published {ONE_SHOT['retriever']}",
            f"off by {excess:.0f} points",
        ],
        "docs/results.md": [
            f"worth {carry['effective_shots']:.1f} shots, and the same episodes score {without}",
            f"the full model scores {full[0]} on CIFAR-FS and {full[1]} on Omniglot",
            f"On CIFAR-FS they cost {dearer['ibot']:,} and {dearer['pixels']:,}",
            f"as much as {cost['ibot']:,} episodes, and reconstruction {cost['pixels']:,}",
            f"No interval is wider than ± {widest:.1f}",
            f"adds {gains[0]} points under the paper preset, and {gains[1]} under the default",
            f"falls to {score('aha-consolidate-no-completer', 'long_term', 'novel')}",
            f"gets {errors[0]}% wrong, and the class mean {errors[1]}%",
            f"Known classes start at {score('aha-stream', 'known_before')}",
            f"starts from {score('aha-life', 'conditions', 'both', 'unseen_at_birth')} at birth",
            f"to {score('aha-life-short-nights', 'conditions', 'both', 'all')}",
            f"together score {score('aha-life', 'conditions', 'both', 'awake')}",
        ],
        "docs/pretraining.md": [f"| {', '.join(paper(name))} |" for name in BENCHMARKS],
    }
