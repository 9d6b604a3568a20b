"""Figures that compare where the settings of a study ended."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from .drawing import (
    LARGEST,
    Plate,
    colour_scale,
    line_colours,
    literal,
    panels,
    shared_legend,
    wrapped_panels,
)
from .field_figures import draw_image
from .quantities import View, fields_of
from .result import Run, best_of
from .settings import Setting


def _outcomes(run: Run) -> dict[tuple[str, str], float]:
    """By the figure that shows them, and the label of their axis."""
    outcomes = {("cost", "relative residual"): run.residual, ("cost", "seconds"): run.seconds}
    for name, field in run.fields.items():
        if field.error is None:
            outcomes["errors", f"estimated error of {name}"] = field.estimated_error
        else:
            outcomes["errors", f"relative error of {name}"] = field.error
    return outcomes | {("unknowns", name): unknown.value for name, unknown in run.unknowns.items()}


def _boxes(settings: list[Setting], kind: str, labels: list[str]) -> Figure:
    settings = sorted(settings, key=lambda setting: [other.panel for other in settings].index(setting.panel))
    titles = [literal(setting.title) for setting in settings]
    lines = max(title.count("\n") + 1 for title in titles)
    figure, axes = panels(1, len(labels), (3.2, 0.6 + (0.14 + 0.14 * lines) * len(settings)), sharey=True)
    figure.set_figwidth(figure.get_figwidth() + 0.06 * min(44, max(map(len, titles))) + 0.6)
    colours = line_colours([setting.label for setting in settings])
    for panel, label in zip(axes.flat, labels, strict=True):
        samples = [
            np.array([_outcomes(run).get((kind, label), np.nan) for run in each.runs]) for each in settings
        ]
        samples = [values[abs(values) < LARGEST] for values in samples]
        pooled = np.concatenate(samples)
        if kind != "unknowns" and pooled.size and 0 < 10 * pooled.min() < pooled.max():
            # Over whole decades, or matplotlib labels the ticks between them, and those labels collide.
            low, high = np.log10([0.9 * pooled.min(), 1.1 * pooled.max()])
            panel.set(xscale="log", xlim=(10 ** np.floor(low), 10 ** np.ceil(high)))
        else:
            panel.locator_params("x", nbins=4)
        for row, (setting, values) in enumerate(zip(settings, samples, strict=True)):
            panel.boxplot(
                values,
                positions=[row],
                widths=0.6,
                whis=(0, 100),
                orientation="horizontal",
                patch_artist=True,
                boxprops={"facecolor": (colours[setting.label], 0.4)},
                medianprops={"color": "black"},
            )
            panel.plot(values, np.full(values.size, row), ".", color=colours[setting.label], zorder=3)
            unknown = setting.runs[0].unknowns.get(label) if kind == "unknowns" else None
            if unknown and unknown.truth is not None:
                panel.vlines(unknown.truth, row - 0.5, row + 0.5, "black", "dotted", label="truth")
        panel.set_xlabel(literal(label))
        panel.grid(axis="x", alpha=0.3)
    axes[0, 0].set_yticks(range(len(settings)), titles)
    axes[0, 0].invert_yaxis()
    shared_legend(figure)
    return figure


def box_plots(settings: list[Setting]) -> Iterator[Plate]:
    keys = dict.fromkeys(key for setting in settings for key in _outcomes(setting.runs[0]))
    for kind, subject in {
        "errors": "final errors",
        "unknowns": "unknowns",
        "cost": "residual and the time",
    }.items():
        if labels := [label for figure, label in keys if figure == kind]:
            caption = (
                f"The {subject} of each run. Boxes show the median and quartiles, and whiskers the range."
            )
            yield Plate(f"study-boxes-{kind}", caption, _boxes(settings, kind, labels))


def _profiles(name: str, views: dict[str, View]) -> Plate:
    figure, axes = panels(1, 1, (5, 3.4))
    colours = line_colours(list(views))
    for title, view in views.items():
        along = (view.others or [view.leading])[0]
        section = view.section([along])
        points = section.learned[along]
        axes[0, 0].plot(points, section.learned, color=colours[title], label=literal(title))
        if section.exact is not None:
            axes[0, 0].plot(points, section.exact, color="black", linestyle=":", label="exact", zorder=3)
    axes[0, 0].set(xlabel=along, ylabel=view.quantity.label)
    shared_legend(figure)
    caption = f"{view.quantity.label}{view.where(section, along)}, from the best repeat of each setting."
    return Plate(f"study-profiles-{name}", caption, figure)


def _error_maps(name: str, views: dict[str, View]) -> Iterator[Plate]:
    errors = {}
    for title, view in views.items():
        plane = [*view.others, view.leading][:2]
        if len(plane) == 2 and (section := view.section(plane)).error is not None:
            errors[title] = (section.error, plane, view.where(section, *plane))
    if not errors:
        return
    figure, axes = wrapped_panels(len(errors))
    for panel, (title, (error, plane, _)) in zip(axes, errors.items(), strict=True):
        figure.colorbar(draw_image(panel, error, plane, colour_scale([error], magnitude=True)), ax=panel)
        panel.set_title(literal(title, 34))
    where = errors[title][2]
    caption = (
        f"The absolute error of {name}{where}, in the best repeat of each setting. Each has its own scale."
    )
    yield Plate(f"study-maps-{name}", caption, figure)


def field_comparisons(
    settings: list[Setting], chosen: Mapping[str, list[float]], part: str
) -> Iterator[Plate]:
    views: dict[str, dict[str, View]] = {}
    for setting in settings:
        for quantity in fields_of(best_of(setting.runs), part):
            views.setdefault(quantity.name, {})[setting.title] = View(quantity, chosen)
    for name, by_setting in views.items():
        # Every setting is cut where the first one is.
        first = next(iter(by_setting.values()))
        places = {axis: [first.place(axis)] for axis in first.others[1:] + [first.leading]}
        by_setting = {title: View(view.quantity, places) for title, view in by_setting.items()}
        yield _profiles(name, by_setting)
        yield from _error_maps(name, by_setting)
