"""What all figures share."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.formatter.limits": (-3, 4),
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "savefig.dpi": 160,
    "text.usetex": False,
}

LARGEST = 1e100  # A diverged run can reach numbers for which matplotlib finds no ticks.


@dataclass(frozen=True)
class Plate:
    """A figure, with the stem of its files and its caption."""

    name: str
    caption: str
    figure: Figure


def literal(text: str, width: int = 44) -> str:
    """The user's text, wrapped, in a form that matplotlib neither reads as mathematics nor hides."""
    text = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    wrapped = textwrap.fill(text, width, max_lines=4, break_on_hyphens=False).replace("$", r"\$")
    return " " + wrapped if wrapped.startswith("_") else wrapped


def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.3, 2.6), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes [row, column], each of about `size` inches."""
    figure = Figure(figsize=(size[0] * columns + 0.6, size[1] * rows + 0.3), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def wrapped_panels(
    count: int, size: tuple[float, float] = (3.3, 2.6), **options: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels, in rows of at most three."""
    columns = 2 if count == 4 else min(count, 3)
    figure, axes = panels(math.ceil(count / columns), columns, size, **options)
    for unused in axes.flat[count:]:
        unused.remove()
    return figure, list(axes.flat[:count])


def shared_legend(figure: Figure) -> None:
    """One legend below all panels, with each label once. The figure grows to hold it."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        longest = max(len(line) for label in entries for line in label.split("\n"))
        columns = max(1, int(figure.get_figwidth() / (0.6 + 0.07 * longest)))
        legend = figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


def line_colours(names: list[str]) -> dict[str, Any]:
    """A colour for each distinct name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= 20:
        # tab20 holds the ten usual colours, each followed by a lighter form.
        return {name: mpl.colormaps["tab20"](2 * (k % 10) + k // 10) for k, name in enumerate(distinct)}
    return dict(zip(distinct, mpl.colormaps["viridis"](np.linspace(0, 0.95, len(distinct))), strict=True))


def positive(values: Any) -> np.ndarray:
    """NaN in place of what a logarithmic axis cannot show."""
    values = np.asarray(values, dtype=float)
    return np.where((values > 0) & (values < LARGEST), values, np.nan)


def colour_scale(arrays: list[Any], *, magnitude: bool = False) -> dict[str, Any]:
    """One perceptually uniform scale for all the arrays, centred on zero where they take both signs."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    if magnitude:
        return {"cmap": "inferno", "norm": Normalize(0, high or 1)}
    # A solution that only grazes zero, by its own error, is not signed.
    if min(-low, high) > 0.02 * (reach := max(-low, high)):
        return {"cmap": "coolwarm", "norm": Normalize(-reach, reach)}
    return {"cmap": "viridis", "norm": Normalize(low, high)}
