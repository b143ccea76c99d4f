"""Heat maps of matching patches, and supervision collapse."""

from collections.abc import Sequence

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from cscl.data.images import to_unit_range
from cscl.plots.episodes import LETTERS
from cscl.plots.lettering import fitted, legible
from cscl.plots.style import (
    AMBER,
    GREEN,
    GREY,
    INK,
    PURPLE,
    Picture,
    add_panel,
    band,
    canvas,
    extent,
    headline,
    panels,
    reference_line,
    show_image,
)
from cscl.plots.words import course, hottest, listing, means, number, shortened, titled
from cscl.scamnet.attribution import Matches
from cscl.scamnet.examples import Explanation
from cscl.scamnet.experiments.collapse import Collapse

HEAT = LinearSegmentedColormap.from_list("heat", [f"{AMBER}00", f"{AMBER}B0", "#B0006DC0"])


def heat_maps(
    matches: Matches,
    names: Sequence[str] | None = None,
    truth: int | None = None,
    heading: str = "",
    rescale: bool = False,
    captions: Sequence[str] | None = None,
) -> Picture:
    """Above, each class's example. Below, the query, tinted where its patches match that example.

    The panels share one colour scale, unless `rescale` gives each its own. `truth` is framed.
    """
    count, names = len(matches.support), names or LETTERS
    side = min(2.3, 7.9 / count)
    width, small = side * count + 1.1, 0.6 * side
    figure, page = canvas(width, 1.6 * side + 0.85 + 0.3 * bool(heading))
    shares = 100 * matches.shares / (matches.shares.amax((1, 2), keepdim=True) if rescale else 1)
    query = matches.query
    if len(query) > 1:  # a photograph is paled, so that the only colour in the panel is the heat
        query = 0.35 + 0.65 * to_unit_range(query).mean(0, True)
    for n in range(count):
        name, frame = fitted(names[n], round(9 * side)), GREEN if n == truth else GREY
        above = (0.1 + side * (n + 0.47) - small / 2, side + 0.4, small, small)
        below = (0.1 + side * n, 0.1, 0.94 * side, 0.94 * side)
        show_image(page, above, matches.support[n], name + " (right answer)" * (n == truth), frame)
        caption = captions[n] if captions else f"p = {matches.probabilities[n]:.2f}"
        show_image(page, below, query, caption, frame)
        heat = page.imshow(
            shares[n].numpy(), HEAT, vmin=0, vmax=float(shares.max()), extent=extent(below)
        )
    scale = add_panel(figure, (width - 0.88, 0.2, 0.12, 1.6 * side))
    label = "Match (% of the panel's best)" if rescale else "Patch's share of the heat (%)"
    figure.colorbar(heat, scale, label=label, ticks=MaxNLocator(4))
    headline(figure, shortened(legible(heading), round(9 * width)))
    chances = captions or [f"p = {number(chance)}" for chance in matches.probabilities]
    order = range(count) if captions else matches.probabilities.argsort(descending=True).tolist()
    said = [
        f"{shortened(names[n], 30)}: {chances[n]}, hottest at {hottest(shares[n])}" for n in order
    ]
    return figure.described(
        titled("Heat maps of a query against each class", heading),
        listing(said, 5),
        f"The hottest patch holds {number(100 * matches.shares.max(), 1, '%')} of all the heat",
        "" if truth is None else f"The right answer is {shortened(names[truth], 30)}",
    )


def explanation(result: Explanation, heading: str = "") -> Picture:
    """The likeliest classes' nearest examples, and where the image matches each."""
    names = [str(label) for label in result.classes]
    captions = [f"p = {chance:.2f}" for chance in result.probabilities]
    return heat_maps(result.matches, names, heading=heading, captions=captions)


def collapse_curves(collapse: Collapse) -> Picture:
    figure, (ax,) = panels(size=(7, 3.4))
    band(
        ax,
        collapse.steps,
        collapse.captured("trained"),
        PURPLE,
        "Distractor from a training class",
        "o-",
    )
    band(
        ax,
        collapse.steps,
        collapse.captured("new"),
        GREEN,
        "Distractor from a new class (control)",
        "s-",
    )
    reference_line(ax, 50, "")
    ax.set(xlabel="Training steps", ylabel="Distractor decides (% of trials)", ylim=(0, 100))
    ax.set_title("A familiar distractor takes over (bands: 95% intervals)", fontsize=11)
    ax.legend(frameon=False, loc="lower right")
    trained, new = (course(means(collapse.captured(kind)), 0, "%") for kind in ("trained", "new"))
    return figure.described(
        f"Curves of how often a distractor decides, over {collapse.steps[-1]:,} training steps",
        f"For one from a training class the share {trained}, and from a new class it {new}",
    )


def collapse_trial(collapse: Collapse, kind: str, step: int, trial: int) -> Picture:
    """One trial's three pages, and where every trial's two distances lie."""
    moment = collapse.steps.index(step)
    pages, distances = collapse.trials[kind][trial], collapse.distances[kind][moment]
    nearer = int(distances[trial].argmin())
    figure, page = canvas(9, 3.2)
    for index, title in enumerate(("Query", "Same new character", "Same distractor")):
        left, chosen = 0.13 + 1.8 * index, index - 1 == nearer
        show_image(page, (left, 0.75, 1.62, 1.62), pages[index], title, AMBER if chosen else GREY)
        if index:
            note = f"distance {distances[trial, index - 1]:.3g}" + "\nchosen" * chosen
            page.text(left + 0.81, 0.62, note, ha="center", va="top")
    ax = add_panel(figure, (6.4, 0.55, 2.4, 2.25))
    (x, y), top = distances.T.numpy(), 1.05 * float(distances.max())
    ax.scatter(x, y, s=7, color=PURPLE if kind == "trained" else GREEN, alpha=0.6, linewidths=0)
    ax.scatter(x[trial], y[trial], s=70, facecolors="none", edgecolors=INK, linewidths=1.5)
    ax.plot([0, top], [0, top], color=GREY, linewidth=1)
    ax.locator_params(nbins=3)
    ax.set(
        xlim=(0, top),
        ylim=(0, top),
        xlabel="Distance to same character",
        ylabel="Distance to same distractor",
    )
    ax.set_title(f"Below the line: {collapse.captured(kind)[moment]:.0f}%", fontsize=10)
    return figure.described(
        f"One trial's pages after {step} training steps, and a scatter plot of {len(x)} trials",
        f"The query is {x[trial]:.3g} from the page with its new character and {y[trial]:.3g} from "
        f"the page with its distractor, so the {('character', 'distractor')[nearer]} decides",
        f"A distractor from a {'training' if kind == 'trained' else 'new'} class decides "
        f"{collapse.captured(kind)[moment].mean:.0f}% of the trials",
    )
