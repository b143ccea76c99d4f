"""Pictures of characters and of episodes."""

from collections.abc import Sequence

from matplotlib.patches import Rectangle
from torch import Tensor

from cscl.data import Episode, ImageSet
from cscl.data.images import to_unit_range
from cscl.plots.lettering import fitted
from cscl.plots.style import INK, PURPLE, Picture, canvas, headline, panels, show_image
from cscl.plots.words import counted, listing, shortened, titled

LETTERS = "ABCDEFGHIJKLMNOPQRST"


def image_row(
    images: Sequence[Tensor] | Tensor, titles: Sequence[str], heading: str = ""
) -> Picture:
    figure, page = canvas(width := max(5, 1.15 * len(titles)), 1.85)
    for place, (image, title) in enumerate(zip(images, titles, strict=True)):
        left = width * (place + 0.5) / len(titles) - 0.5
        show_image(page, (left, 0.12, 1, 1), image, fitted(title, 12))
    headline(figure, heading)
    return figure.described(
        titled(f"A row of {counted(len(titles), 'image')}", heading),
        f"Labelled {listing(map(shortened, titles), 8, ', ')}",
    )


def episode_grid(
    images: ImageSet, episode: Episode, answers: Tensor | None = None, heading: str = ""
) -> Picture:
    """One row a class: support, then queries. Wrong `answers` (Q,) are boxed and spelt out."""
    ways, shots = episode.support.shape
    query = episode.query.view(ways, -1)
    columns = shots + 0.6 + query.shape[1]
    cell = min(0.62, 7.6 / columns)
    figure, (ax,) = panels(size=(8.2, cell * ways + 0.85), margins=(0.45, 0.1, 0.15, 0.75))
    for left, indices, name in ((0, episode.support, "Support"), (shots + 0.6, query, "Queries")):
        mosaic = to_unit_range(images[indices]).permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
        count = indices.shape[1]
        ax.imshow(
            mosaic.expand(-1, -1, 3).numpy(),
            extent=(left, left + count, ways, 0),
            interpolation="bilinear",
        )
        ax.add_artist(
            Rectangle((left, 0), count, ways, fill=False, color=INK, lw=0.8, clip_on=False)
        )
        ax.text(left + count / 2, -0.12, name, ha="center")
    for row in range(ways):
        ax.text(-0.15, row + 0.5, LETTERS[row], ha="right", va="center", weight="bold")
    if answers is not None:
        for index in (answers != episode.targets).nonzero().flatten().tolist():
            row, column = divmod(index, query.shape[1])
            x = shots + 0.6 + column
            ax.add_artist(
                Rectangle((x + 0.05, row + 0.05), 0.9, 0.9, fill=False, color=PURPLE, lw=2)
            )
            ax.text(
                x + 0.1,
                row + 0.1,
                LETTERS[int(answers[index])],
                color="#8E3B6B",
                va="top",
                weight="bold",
            )
    ax.set(xlim=(0, columns), ylim=(ways, 0))
    ax.set_axis_off()
    headline(figure, heading)
    return figure.described(
        titled("A grid of images", heading),
        f"Each of {counted(ways, 'row')} is a class, with {counted(shots, 'example')} "
        f"and {counted(query.shape[1], 'query', 'queries')}",
        "" if answers is None else _marks(answers.view(ways, -1), episode.targets.view(ways, -1)),
    )


def _marks(answers: Tensor, targets: Tensor) -> str:
    """Both are (classes, queries)."""
    right, wrong = (answers == targets).sum(1), answers[answers != targets].bincount()
    rows = [f"{letter} {int(count)}" for letter, count in zip(LETTERS, right, strict=False)]
    marks = f"Right answers by row: {listing(rows, 10, ', ')}."
    if not len(wrong):
        return marks
    commonest = LETTERS[wrong.argmax()]
    return f"{marks} Of {int(wrong.sum())} wrong ones, {int(wrong.max())} say {commonest}"
