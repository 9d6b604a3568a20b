"""Figures of quantities over the iterations: a line for one run, and a band over repeats."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .drawing import Plate, line_colours, literal, positive, shared_legend, wrapped_panels
from .result import Run
from .settings import MOST_PANELS, Setting

BAND_NOTE = (
    " Lines are means over the repeats, and bands their range; a run that has ended keeps its last value."
)
_BAND_POINTS = 600

Curve = tuple[np.ndarray, np.ndarray]


@dataclass
class Panel:
    """`curves` holds, by label, the curve of each repeat."""

    title: str
    ylabel: str
    curves: dict[str, list[Curve]]
    logarithmic: bool = True
    truths: set[float] = field(default_factory=set)


def _curves(histories: list[xr.Dataset], column: str) -> list[Curve]:
    recorded = [
        (history["iteration"].values, history[column].values) for history in histories if column in history
    ]
    return [(steps[kept], values[kept]) for steps, values in recorded if (kept := np.isfinite(values)).any()]


def _family(histories: list[xr.Dataset], prefix: str) -> dict[str, list[Curve]]:
    """The columns such as 'loss.TERM', by term."""
    columns = dict.fromkeys(str(name) for history in histories for name in history)
    family = {
        name.removeprefix(prefix): _curves(histories, name) for name in columns if name.startswith(prefix)
    }
    return {name: curves for name, curves in family.items() if curves}


def band(curves: list[Curve]) -> tuple[np.ndarray, np.ndarray]:
    """Iterations, and the values [repeat, iteration]: repeats may record at different iterations."""
    steps = np.unique(np.concatenate([steps for steps, _ in curves]))
    steps = steps[np.linspace(0, steps.size - 1, min(steps.size, _BAND_POINTS)).round().astype(int)]
    latest = [values[np.maximum(np.searchsorted(own, steps, side="right") - 1, 0)] for own, values in curves]
    return steps, np.array(latest)


def _draw(axes: Axes, panel: Panel, colours: dict[str, Any]) -> None:
    shown = positive if panel.logarithmic else np.asarray
    for label, curves in panel.curves.items():
        # Such as the loss of a condition that is built into the network, which is 0 throughout.
        if not any(np.isfinite(shown(values)).any() for _, values in curves):
            continue
        steps, values = band(curves)
        marker = "o" if steps.size == 1 else ""
        axes.plot(steps, shown(values.mean(0)), color=colours[label], marker=marker, label=literal(label))
        if len(curves) > 1:
            low, high = shown(values.min(0)), shown(values.max(0))
            axes.fill_between(steps, low, high, color=colours[label], alpha=0.2, linewidth=0)
    for truth in panel.truths:
        axes.axhline(truth, color="black", linestyle=":", label="truth")
    if panel.logarithmic and any(np.isfinite(line.get_ydata()).any() for line in axes.lines):
        axes.set_yscale("log")
    axes.set(title=literal(panel.title), xlabel="iteration", ylabel=literal(panel.ylabel, 30))
    axes.locator_params("x", nbins=5, integer=True)


def _figure(panels: list[Panel]) -> Figure:
    """Panels of the same quantity share its scale."""
    figure, axes = wrapped_panels(len(panels), (4.6, 3.1) if len(panels) == 1 else (3.3, 2.6))
    colours = line_colours([label for panel in panels for label in panel.curves])
    first: dict[str, Axes] = {}
    for place, panel in zip(axes, panels, strict=True):
        if first.setdefault(panel.ylabel, place) is not place:
            place.sharey(first[panel.ylabel])
        _draw(place, panel, colours)
    shared_legend(figure)
    return figure


def _plates(name: str, caption: str, panels: list[Panel]) -> Iterator[Plate]:
    """One, unless nothing was recorded."""
    if panels := [panel for panel in panels if any(panel.curves.values())]:
        has_bands = any(len(curves) > 1 for panel in panels for curves in panel.curves.values())
        yield Plate(name, caption + (BAND_NOTE if has_bands else ""), _figure(panels))


def _truths(runs: list[Run], name: str) -> set[float]:
    return {truth for run in runs if name in run.unknowns and (truth := run.unknowns[name].truth) is not None}


def figures_of_run(run: Run) -> Iterator[Plate]:
    history = [run.history]
    errors = {f"error of {name}": curves for name, curves in _family(history, "error.").items()}
    terms = {"weighted total": _curves(history, "loss")} | _family(history, "loss.")
    panels = [
        Panel("loss terms, before weighting", "mean square", terms),
        Panel("weights of the terms", "weight", _family(history, "weight.")),
        Panel(
            "accuracy", "relative size", {"residual on fresh points": _curves(history, "residual")} | errors
        ),
    ]
    yield from _plates("training", f"The training of run {run.index}.", panels)
    panels = [
        Panel("", name, {"estimate": curves}, False, _truths([run], name))
        for name, curves in _family(history, "unknown.").items()
    ]
    yield from _plates("unknowns", f"The unknowns of run {run.index}.", panels)


def figures_of_study(settings: list[Setting]) -> Iterator[Plate]:
    histories = {setting.title: [run.history for run in setting.runs] for setting in settings}
    runs = [run for setting in settings for run in setting.runs]

    def compared(column: str, ylabel: str, **options: Any) -> list[Panel]:
        panels: dict[str, Panel] = {}
        for setting in settings:
            panel = panels.setdefault(setting.panel, Panel(setting.panel, ylabel, {}, **options))
            panel.curves[setting.label] = _curves(histories[setting.title], column)
        return list(panels.values())

    for name in dict.fromkeys(name for run in runs for name in run.fields):
        panels = compared(f"error.{name}", f"relative error of {name}")
        yield from _plates(f"study-error-of-{name}", f"The error of {name} during training.", panels)
    yield from _plates(
        "study-residual", "The residual on fresh points.", compared("residual", "relative residual")
    )
    yield from _plates("study-loss", "The total loss.", compared("loss", "loss"))
    for name in dict.fromkeys(name for run in runs for name in run.unknowns):
        panels = compared(f"unknown.{name}", name, logarithmic=False, truths=_truths(runs, name))
        yield from _plates(f"study-unknown-{name}", f"The unknown {name} during training.", panels)
    if len(settings) <= MOST_PANELS:
        panels = [Panel(title, "mean square", _family(each, "loss.")) for title, each in histories.items()]
        yield from _plates("study-loss-terms", "The terms of the loss, before weighting.", panels)
